package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"k8s.io/client-go/tools/clientcmd"
)

// completeCommand is the hidden first argument by which a shell asks for candidates.
const completeCommand = "__complete"

// The last line of an answer tells kubectl, or a script below, whether to offer files.
const (
	offerFiles   = ":0"
	offerNoFiles = ":4"
)

// completionScripts are for the program. kubectl's own script completes the plugin.
var completionScripts = map[string]string{
	"bash": `_loopwatch_ingest() {
	local answer
	answer=$(` + program + ` ` + completeCommand + ` "${COMP_WORDS[@]:1:COMP_CWORD}")
	COMPREPLY=($(grep -v '^:' <<<"$answer"))
	[[ $answer == *` + offerFiles + ` ]] || compopt +o default 2>/dev/null
}
complete -o default -F _loopwatch_ingest ` + program + "\n",
	"zsh": `_loopwatch_ingest() {
	local -a answer=("${(@f)$(` + program + ` ` + completeCommand + ` "${(@)words[2,CURRENT]}")}")
	if [[ $answer[-1] == ` + offerFiles + ` ]]; then _files; else compadd -- "${(@)answer[1,-2]}"; fi
}
compdef _loopwatch_ingest ` + program + "\n",
	"fish": `function __loopwatch_ingest
	set -l word (commandline -ct)
	set -l answer (` + program + ` ` + completeCommand + ` (commandline -opc)[2..] "$word")
	if test $answer[-1] = ` + offerFiles + `
		__fish_complete_path "$word"
	else
		string match -v ':*' -- $answer
	end
end
complete -c ` + program + ` -f -a '(__loopwatch_ingest)'` + "\n",
}

// complete prints the candidates for the last of the words typed, in kubectl's protocol for plugins.
func (c *command) complete(words []string) int {
	parser, err := c.newParser(func(int) {})
	if err != nil {
		return c.fail(err)
	}
	words = append([]string{"", ""}, words...)
	previous, word := words[len(words)-2], words[len(words)-1]
	switch name, value, joined := strings.Cut(word, "="); {
	case word == "=": // bash makes a word of the sign.
		word = ""
	case previous == "=":
		previous = words[len(words)-3]
	case joined && strings.HasPrefix(name, "-"):
		previous, word = name, value
	}
	candidates, directive := candidatesFor(parser.Model.Flags, previous, word)
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, word) {
			fmt.Fprintln(c.stdout, candidate)
		}
	}
	fmt.Fprintln(c.stdout, directive)
	return exitOK
}

func candidatesFor(flags []*kong.Flag, previous, word string) (candidates []string, directive string) {
	for _, flag := range flags {
		if !flag.IsBool() && (previous == "--"+flag.Name || previous == "-"+string(flag.Short)) {
			return valuesOf(flag)
		}
		candidates = append(candidates, "--"+flag.Name)
	}
	if !strings.HasPrefix(word, "-") {
		return nil, offerFiles
	}
	return candidates, offerNoFiles
}

func valuesOf(flag *kong.Flag) (values []string, directive string) {
	switch {
	case flag.PlaceHolder == "FILE":
		return nil, offerFiles
	case flag.Name == "fail-on":
		values = []string{"info", "warning", "critical"}
	case flag.Name == "context":
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.MigrationRules = nil // Migrating writes files.
		if config, err := rules.Load(); err == nil {
			values = slices.Sorted(maps.Keys(config.Contexts))
		}
	default:
		values = strings.FieldsFunc(flag.Enum, func(r rune) bool { return r == ',' })
	}
	return values, offerNoFiles
}
