package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
	"github.com/loopwatch/loopwatch/internal/model"
)

const description = `Find the objects that Kubernetes operators fight over or reconcile in a loop, from the operators' logs. A report needs no server and no database.`

const examples = `
Examples:
  kubectl logs deploy/my-operator | ` + program + `
  ` + program + ` /var/log/containers old.log.gz
  ` + program + ` --output json operator.log | jq '.incidents[].summary'
  ` + program + ` --fail-on warning e2e-logs/
  ` + program + ` --server http://127.0.0.1:9470 --cluster staging logs/
  ` + program + ` --server http://127.0.0.1:9470 --watch deployments,certificates

Exit codes:
  0  a report was made, the server acknowledged everything, or a watch was stopped
  1  an incident reached the severity given to --fail-on, or --fail-on-unknown could not tell
  2  wrong usage, input that cannot be read, or a failed send
`

const shortUsage = `Usage: ` + program + ` [flags] FILE|FOLDER|- ...
       kubectl logs deploy/my-operator | ` + program + `
Run "` + program + ` --help" for the flags and more examples.`

// The values of --output.
const (
	outputText     = "text"
	outputJSON     = "json"
	outputMarkdown = "markdown"
)

type flags struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Log files (compressed too), folders of them, or - for standard input, which is the default."`

	Cluster string           `default:"default" placeholder:"NAME" help:"Cluster that the logs come from; unless set, the token's, or \"default\"."`
	Output  string           `short:"o" default:"text" enum:"text,json,markdown" placeholder:"FORMAT" help:"Write text (the default), json, or markdown for a bug report."`
	AsOf    string           `placeholder:"now|TIME" help:"When the snapshots were taken (RFC 3339); unless set, the latest time in the other inputs, or now."`
	Version kong.VersionFlag `env:"-" help:"Show the version."`

	FailOn        string `group:"Reporting:" placeholder:"SEVERITY" help:"Exit 1 if an incident reached info, warning or critical."`
	FailOnUnknown bool   `group:"Reporting:" help:"Exit 1 if the verdict is \"cannot tell\"."`
	Explain       bool   `group:"Reporting:" help:"Show how each line is read, instead of the report."`
	Config        string `group:"Reporting:" placeholder:"FILE" help:"YAML file of thresholds, ignore rules and vocabulary."`

	Server    string `group:"Sending:" placeholder:"URL" help:"Send the logs to this loopwatch server instead of reporting."`
	Token     string `group:"Sending:" placeholder:"TOKEN" help:"Bearer token for the server."`
	TokenFile string `group:"Sending:" placeholder:"FILE" help:"File that holds the token, which keeps it out of the process list."`
	CAFile    string `group:"Sending:" name:"ca-file" placeholder:"FILE" help:"PEM certificates to trust for an https server, instead of the system's."`

	Watch      []string `group:"Watching:" placeholder:"RESOURCE" help:"Watch these Kubernetes resources and send their changes to --server, until stopped."`
	Kubeconfig string   `group:"Watching:" placeholder:"FILE" help:"Kubeconfig to use; else kubectl's, else the pod's service account."`
	Context    string   `group:"Watching:" placeholder:"NAME" help:"Context of the kubeconfig; its current one unless set."`
	Namespace  string   `group:"Watching:" short:"n" placeholder:"NAME" help:"Watch only this namespace; all unless set."`

	// failOn is FailOn parsed, or none.
	failOn model.Severity
	// asOf is AsOf parsed, or zero.
	asOf model.Time
	// clusterGiven is set if the user chose Cluster, even as "default".
	clusterGiven bool
}

// errHelpShown means that --help or --version has been printed, and nothing is left to do.
var errHelpShown = errors.New("answered")

func (c *command) parseFlags(args []string) error {
	helpShown := false
	parser, err := kong.New(&c.flags,
		kong.Name(program),
		kong.Description(description),
		kong.DefaultEnvars("LOOPWATCH"),
		kong.Vars{"version": program + " " + buildinfo.Version()},
		kong.Writers(c.stdout, c.stderr),
		kong.Exit(func(int) { helpShown = true }),
		kong.ConfigureHelp(kong.HelpOptions{WrapUpperBound: 100}),
		kong.Help(printHelp),
	)
	if err != nil {
		return fmt.Errorf("define the flags: %w", err)
	}
	parsed, err := parser.Parse(args)
	if helpShown {
		return errHelpShown
	} else if err != nil {
		return err
	}
	c.clusterGiven = os.Getenv("LOOPWATCH_CLUSTER") != "" ||
		slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "cluster" })
	if err := c.check(); err != nil {
		return err
	}
	if len(c.Paths) == 0 && len(c.Watch) == 0 {
		if isTerminal(c.stdin) {
			return errors.New("no input: name a file or a folder, or pipe a log in")
		}
		c.Paths = []string{stdinPath}
	}
	return nil
}

func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	_, err := fmt.Fprint(ctx.Stdout, examples)
	return err
}

func (f *flags) check() (err error) {
	if f.asOf, err = parseAsOf(f.AsOf); err != nil {
		return err
	}
	switch {
	case f.AsOf != "" && len(f.Watch) > 0:
		return errors.New("--as-of dates saved snapshots: it cannot be used with --watch")
	case f.Cluster == "":
		return errors.New("--cluster must not be empty")
	case f.Output == outputMarkdown && (f.Server != "" || f.Explain):
		return errors.New("--output markdown writes a bug report: it cannot be used with --server or --explain")
	case f.Token != "" && f.TokenFile != "":
		return errors.New("--token and --token-file cannot be used together")
	case f.Explain && (f.Server != "" || f.FailOn != ""):
		return errors.New("--explain only shows how lines are read: it cannot be used with --server or --fail-on")
	case len(f.Watch) > 0 && f.Server == "":
		return errors.New("--watch needs --server, which evaluates what the watch sees")
	case len(f.Watch) > 0 && len(f.Paths) > 0:
		return errors.New("--watch reads no files: separate resources with commas, and send logs with another command")
	case len(f.Watch) == 0 && f.Kubeconfig+f.Context+f.Namespace != "":
		return errors.New("--kubeconfig, --context and --namespace are only for --watch")
	case f.FailOnUnknown && (f.Server != "" || f.Explain):
		return errors.New("--fail-on-unknown needs a report: it cannot be used with --server or --explain")
	case f.FailOn == "":
		return nil
	case f.Server != "":
		return errors.New("--fail-on cannot be used with --server: the server evaluates the logs after this command has ended")
	}
	if f.failOn, err = model.ParseSeverity(f.FailOn); err != nil {
		return fmt.Errorf("--fail-on: %w", err)
	}
	return nil
}

// token is the bearer token from either flag, or nothing.
func (f *flags) token() (string, error) {
	if f.TokenFile == "" {
		return f.Token, nil
	}
	content, err := os.ReadFile(f.TokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	// Windows editors start a file with a byte-order mark.
	text := strings.TrimPrefix(string(content), "\ufeff")
	words := strings.Fields(text)
	if len(words) != 1 {
		return f.pickToken(text)
	}
	return words[0], nil
}
