package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// The search for an object in a message reads at most this many bytes and words.
const (
	maxMention      = 1024
	maxMentionWords = 8
)

// inMessage finds the object that a pass's start, end or failure names in its text.
// Other messages mention too many objects that are not being reconciled.
func (l *line) inMessage() (reference, bool) {
	ending := (l.retries && l.reportsTrouble() || l.givesUp) && (l.Format.IsKlog() || l.fromController())
	switch {
	case l.IsEvent || l.opening.action == model.ActionPanic:
		return reference{}, false
	case l.number != nil:
		ref := referenceInWord(l.numbered)
		return ref, ref.name != nil
	case l.opening.form == formNaming:
		token, rest, _ := bytes.Cut(bytes.TrimLeft(l.subject, " "), []byte(" "))
		ref := referenceInWord(token)
		return ref, ref.namespace != nil && (len(rest) == 0 || isClauseEnd(token[len(token)-1]))
	case l.describesPass() || ending:
	case l.opening.form == formShort && l.opening.action.Fails() && (l.retries || l.givesUp) && isPath(bytes.TrimLeft(l.subject, " ")):
	case l.opening.form != formShort || !l.Format.IsKlog() && !l.fromController():
		return reference{}, false
	}
	if ref := referenceInWord(bytes.TrimSpace(l.tag)); len(ref.namespace) > 0 && !isCaller(ref.name) && !isControllerLogger(l.tag) {
		return ref, true
	}
	ref, before := l.mention(l.subject)
	if ref.name == nil && l.givesUp && ending {
		ref = l.abandonedObject()
	}
	if ref.name == nil {
		return ref, false
	}
	if ending && verbsOfQueue.opens(appendLower(nil, before)) {
		before = nil
	}
	if len(ref.namespace) == 0 && !ending && !l.fromController() && l.opening.action != model.ActionFailure {
		return ref, false
	}
	ref.key = before
	builtin, isBuiltin := kube.BuiltinNamed(string(before))
	switch {
	case ref.kind != nil:
	case isBuiltin && l.controllerNamedFor(before):
		ref.kind = []byte(builtin.Kind)
	case isBuiltin && !ending && (l.opening.action == model.ActionMaybeStart || !bytes.Contains(l.opening.text, []byte(syncVerb))):
		return ref, false // This is a child. Kubernetes' own controllers say "started syncing".
	default:
		ref.kind = asKind(before)
	}
	return ref, true
}

// mention returns the first reference in text's first clause, and the noun before it.
func (l *line) mention(text []byte) (ref reference, noun []byte) {
	text = text[:min(len(text), maxMention)]
	if cause, found := bytes.CutPrefix(text, []byte(": ")); found && l.opening.action.Fails() && !isPath(cause) {
		return reference{}, nil
	}
	text = bytes.TrimLeft(text, " :")
	for range maxMentionWords {
		var token []byte
		if token, text, _ = bytes.Cut(text, []byte(" ")); len(token) == 0 {
			break
		}
		ref = referenceInWord(token)
		if bare := bytes.TrimRight(token, ",:"); ref.name == nil && isObjectName(bare) && classOfWord(bare) == wordNoun {
			// An unquoted word is a name only if two of these three signs say so.
			afterKind, scoped, hasDigitOrHyphen := asKind(noun) != nil, namespaceAfter(text) != nil, bytes.ContainsAny(bare, "-0123456789")
			if afterKind && (scoped || hasDigitOrHyphen) || scoped && hasDigitOrHyphen {
				ref = reference{name: bare, inMessage: true}
			}
		}
		if ref.name != nil {
			if ref.namespace == nil {
				ref.namespace = namespaceAfter(text)
			}
			return ref, noun
		}
		word := leadingWord(token)
		if token[0] == '(' || classOfWord(word) == wordBreak && string(word) != "named" {
			break
		}
		if classOfWord(word) == wordNoun && len(word) > 0 {
			noun = joinedIfBuiltin(noun, word)
		}
		// "Reconciling Widget: shop/cart" goes on, and "error syncing: ..." does not.
		if last := token[len(token)-1]; isClauseEnd(last) && (last != ':' || l.opening.action.Fails() && !isPath(text)) {
			break
		}
	}
	return reference{}, nil
}

// joinedIfBuiltin joins two words that spell a built-in type, such as "config map". Otherwise
// it returns the second word.
func joinedIfBuiltin(first, second []byte) []byte {
	if first == nil {
		return second
	}
	var buffer [maxSubject]byte
	if builtin, found := kube.BuiltinNamed(string(appendSquashed(appendSquashed(buffer[:0], first), second))); found {
		return []byte(builtin.Resource)
	}
	return second
}

func isPath(text []byte) bool {
	token, _, _ := bytes.Cut(text, []byte(" "))
	return referenceInWord(token).namespace != nil
}

// referenceInWord reads "shop/cart", "Widget(shop/cart)", "Widget/cart.shop", or a quoted
// name. Each may stand in brackets or quotes. The name is nil for any other word.
func referenceInWord(token []byte) reference {
	ref := reference{inMessage: true}
	token = bytes.TrimRight(token, ".,:;!")
	if word := leadingWord(token); len(word) < len(token) && (token[len(word)] == '(' || token[len(word)] == '[' || token[len(word)] == '=') {
		ref.kind, token = asKind(word), bytes.TrimPrefix(token[len(word):], []byte("="))
	}
	quoted := len(token) > 0 && (token[0] == '"' || token[0] == '\'' || token[0] == '[')
	token = bytes.Trim(token, `"'\[](){}`)
	ref.setPath(token)
	switch kind := asKind(ref.namespace); {
	case kind != nil:
		ref.kind, ref.namespace = kind, nil
		if dot := bytes.LastIndexByte(ref.name, '.'); dot > 0 {
			ref.name, ref.namespace = ref.name[:dot], ref.name[dot+1:]
		}
	case len(ref.namespace) == 0 && !quoted && (ref.namespace == nil || len(token) == 0):
		return reference{}
	case len(ref.namespace) > 0 && !isNamespacedName(&ref):
		return reference{}
	}
	if !ref.valid() || !isObjectName(ref.name) {
		return reference{}
	}
	return ref
}

// isNamespacedName reports whether ref looks like "namespace/name", and not like a media type,
// an API version or a fraction.
func isNamespacedName(ref *reference) bool {
	return !isCommonBeforeSlash(ref.namespace) && isNamespace(ref.namespace) && !isAPIVersion(ref.name) && !isCaller(ref.name) &&
		(!isCounter(ref.namespace) || !isCounter(ref.name))
}

// isObjectName reports whether text has the spelling that Kubernetes requires of most names.
func isObjectName(text []byte) bool {
	for _, c := range text {
		if !isNamespaceByte(c) && c != '.' && c != ':' {
			return false
		}
	}
	return len(text) > 0 && len(text) <= model.MaxName && isAlphanumeric(text[0]) && !isCounter(text)
}

// namespaceAfter reads the `in namespace "shop"` that text begins with, or gives nil.
func namespaceAfter(text []byte) []byte {
	for _, filler := range [...]string{"in ", "from ", "the "} {
		text = bytes.TrimPrefix(text, []byte(filler))
	}
	text, found := bytes.CutPrefix(text, []byte("namespace"))
	if !found || len(text) == 0 || isAlphanumeric(text[0]) {
		return nil
	}
	if namespace := leadingWord(bytes.TrimLeft(text, ` :="'\[`)); isNamespace(namespace) {
		return namespace
	}
	return nil
}

// mentionedNamespace returns the first namespace that a conflict's line mentions, or nil. It
// is presumed to be that of the object being reconciled.
func (l *line) mentionedNamespace() []byte {
	for _, text := range [...][]byte{l.Message, l.value(RoleError)} {
		for text = text[:min(len(text), maxMention)]; len(text) > 0; {
			if bytes.HasPrefix(text, []byte("in ")) && namespaceAfter(text) != nil {
				return namespaceAfter(text)
			}
			var token []byte
			token, text, _ = bytes.Cut(text, []byte(" "))
			if ref := referenceInWord(token); len(ref.namespace) > 0 && !isBuiltin(ref.namespace) && !isCaller(ref.name) {
				return ref.namespace
			}
		}
	}
	for _, field := range l.Fields {
		if prefix, found := cutKeySuffix(field.Key, "namespace"); found && !isUnrelatedPrefix(prefix) && field.Value[0] == '"' {
			if namespace := l.shortText(field.Value); isNamespace(namespace) {
				return namespace
			}
		}
	}
	return nil
}

func isCaller(name []byte) bool { return bytes.Contains(name, []byte(".go:")) }
