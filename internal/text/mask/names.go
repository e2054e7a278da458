package mask

import "bytes"

// maxName bounds how much of a name is read.
const maxName = 64

// class says how likely a name is to have a secret as its value.
type class uint8

const (
	harmless class = iota
	// secretData is the data of a Kubernetes Secret.
	secretData
	// A key is usually a map's or a queue's key, and a secret is usually the name of a Secret.
	// Their values are hidden only if they do not look like names.
	key
	secret
	// short is an abbreviation with other meanings too, such as "pass".
	short
	// The rest are credentials.
	token
	header
	password
)

// IsCredential reports whether a field's name stands for a password, a token or the like.
func IsCredential(name []byte) bool { return classOf(name, len(name)) >= token }

// classAt classifies the name that ends with the word text[start:end].
func (s *scanner) classAt(start, end int) class {
	word := s.text[start:end]
	if is(word, "code") {
		return when(start > 0 && (s.text[start-1] == '?' || s.text[start-1] == '&'), key)
	}
	if !is(word, "value") && !is(word, "val") && !is(word, "parametervalue") {
		if class := classOf(s.text[:end], end-start); class != harmless {
			return class
		}
		return classOfAbbreviation(word)
	}
	// For the key "value", the name before it counts, as in an environment variable or in
	// "password":{"value":…}.
	before := s.text[max(0, start-2*maxName):start]
	before = bytes.TrimSuffix(bytes.TrimRight(before, " \t\n\\\"',:{"), []byte(`\n`))
	if class := classOfLabel(before); class >= token {
		return class
	}
	return s.classOfNextName(end)
}

// classOfNextName classifies a value by the name that follows it in the same object, as in
// {"value":"x","name":"DB_PASSWORD"}. The word "value" ends at end.
func (s *scanner) classOfNextName(end int) class {
	p, text := pair{class: token}, s.text[:min(len(s.text), end+maxElement)]
	at, found := p.readLink(text, end)
	if !found || p.link == space {
		return harmless
	}
	if quote := skip(text, at, isBackslash); quote == len(text) || !isQuote(text[quote]) {
		text = text[:min(len(text), at+maxPeek)] // Only a quoted value is likely to be long.
	}
	_, at = p.extent(text, at)
	nextName := func() []byte {
		for at < len(text) && (lineBreak(text[at:]) > 0 || bytes.IndexByte([]byte(" \\\"',:="), text[at]) >= 0) {
			at += max(1, lineBreak(text[at:]))
		}
		start := at
		at = skip(text, at, isNameByte)
		return text[start:at]
	}
	if label := nextName(); !is(label, "name") && !is(label, "key") {
		return harmless
	}
	class := classOfLabel(nextName())
	return when(class >= token, class)
}

// classOfLabel classifies the name of a name and value pair, which text ends with.
func classOfLabel(text []byte) class {
	start := len(text)
	for start > 0 && isAlphanumeric(text[start-1]) {
		start--
	}
	return max(classOf(text, 0), classOfAbbreviation(text[start:]))
}

// classOfAbbreviation classifies a word that stands for a secret only as a whole.
func classOfAbbreviation(word []byte) class {
	var lower [len("passcode")]byte
	if len(word) > len(lower) {
		return harmless
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch string(lower[:len(word)]) {
	case "pw", "pswd", "passw", "dbpass", "passcode":
		return password
	case "pass", "psk", "tok", "tkn", "cred", "creds", "otp", "pat", "sas", "sk", "hmac":
		return short
	}
	return harmless
}

// classOf classifies the name that text ends with. length is that of its last word, or zero if
// that is not known.
func classOf(text []byte, length int) class {
	if len(text) < 3 {
		return harmless
	}
	ends := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if endsWith(text, suffix) {
				return true
			}
		}
		return false
	}
	word := text[len(text)-length:]
	switch text[len(text)-1] | 0x20 {
	case 'a':
		if is(word, "data") || ends("stringdata", "binarydata", "secretdata") {
			return secretData
		}
		return when(ends("keydata"), token)
	case 'd':
		return max(when(ends("password", "passwd", "pwd"), password), when(ends("secretid"), token))
	case 'e':
		return max(when(ends("passphrase"), password), when(ends("cookie"), header), when(ends("signature"), key))
	case 'g':
		return when(is(word, "sig"), key)
	case 'h':
		return when(is(word, "auth") || ends("basicauth"), secret)
	case 'l':
		return when(ends("credential"), secret)
	case 'n':
		return max(when(ends("token", "dockerconfigjson"), token), when(ends("authorization"), header))
	case 's':
		// On its own, "pass" means a reconcile pass.
		compound := ends("pass") && len(text) > 4 && (text[len(text)-5] == '_' || text[len(text)-4] == 'P' && isLower(text[len(text)-5]))
		return max(when(compound || ends("pgpass"), password), when(ends("credentials"), secret))
	case 't':
		if ends("secret") {
			// A camel-case key such as "tlsSecret" usually holds the name of a Secret.
			snake := len(text) > 6 && text[len(text)-7] == '_'
			return max(secret, when(snake || ends("clientsecret", "apisecret", "appsecret", "sharedsecret"), token))
		}
		return when(ends("jwt"), token)
	case 'y':
		if ends("key") {
			return max(key, when(ends("apikey", "accesskey", "secretkey", "privatekey", "accountkey", "signingkey",
				"encryptionkey", "licensekey", "masterkey", "authkey", "appkey", "sharedkey", "unsealkey"), token))
		}
	}
	return harmless
}

func when(holds bool, c class) class {
	if holds {
		return c
	}
	return harmless
}

// endsWith reports whether text ends with lower, ignoring case and the separators in a name.
func endsWith(text []byte, lower string) bool {
	at := len(text) - 1
	for i := len(lower) - 1; i >= 0; i, at = i-1, at-1 {
		if at > 0 && (text[at] == '_' || text[at] == '-' || text[at] == '.') {
			at--
		}
		if at < 0 || text[at]|0x20 != lower[i] {
			return false
		}
	}
	return true
}
