package parse

import "bytes"

// minKeyWord is the shortest word that links a key to a controller's name or a message.
const minKeyWord = 3

// sharesWordWithController reports whether a key is named for what the line's controller works
// on, as "backupTarget" is for "backup-sync".
func (l *line) sharesWordWithController(key []byte) bool {
	return namesThing(key) && anyWord(key, func(word []byte) bool {
		return anyWord(l.value(RoleController), func(other []byte) bool {
			return bytes.EqualFold(word, other) || bytes.EqualFold(word, bytes.TrimSuffix(other, []byte("s")))
		})
	})
}

// isKindInMessage reports whether a key is spelled like a kind of several words, as in
// "backupTarget", and the message has one of them.
func (l *line) isKindInMessage(key []byte) bool {
	first, rest := cutNameWord(key)
	return len(first) > 0 && len(rest) > 0 && isUpper(rest[0]) && namesThing(key) &&
		anyWord(key, func(word []byte) bool { return l.wordInMessage(word) != nil })
}

// namesThing is false for a key that holds a built-in object, which is usually a child, or an
// attribute, as "backupMode" does.
func namesThing(key []byte) bool {
	var last []byte
	for rest := key; len(rest) > 0; {
		last, rest = cutNameWord(rest)
	}
	return len(key) <= maxSubject && !isBuiltin(key) && !isAttributeWord(last)
}

// anyWord reports whether test holds for one of the telling words in a name.
func anyWord(name []byte, test func(word []byte) bool) bool {
	for name = name[:min(len(name), maxSubject)]; len(name) > 0; {
		var word []byte
		if word, name = cutNameWord(name); len(word) >= minKeyWord && !hasDigit(word) && !isAttributeWord(word) && test(word) {
			return true
		}
	}
	return false
}

// cutNameWord returns the first word of "backupTarget", "backup-target" or "backup_target".
func cutNameWord(name []byte) (word, rest []byte) {
	for i, c := range name {
		switch {
		case !isAlphanumeric(c):
			return name[:i], name[i+1:]
		case i > 0 && isUpper(c) && !isUpper(name[i-1]):
			return name[:i], name[i:]
		}
	}
	return name, nil
}

// isAttributeWord reports whether a word in a key or a controller's name says nothing of a kind.
func isAttributeWord(word []byte) bool {
	var buffer [maxSubject]byte
	switch string(appendLower(buffer[:0], word)) {
	case "controller", "reconciler", "operator", "manager", "sync", "log", "mode", "type", "kind", "group", "phase", "state", "status",
		"reason", "result", "id", "uid", "version", "namespace", "ns", "host", "address", "addr", "url", "path", "region", "zone",
		"provider", "level", "interval", "period", "timeout", "method", "action", "operation", "step", "stage", "format", "strategy":
		return true
	}
	return false
}
