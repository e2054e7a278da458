package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
	"github.com/loopwatch/loopwatch/internal/collect/operators"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/duration"
)

// The values of --output.
const (
	outputText     = "text"
	outputJSON     = "json"
	outputMarkdown = "markdown"
)

type flags struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Log files (compressed too), folders of them, or - for standard input."`

	Cluster string           `default:"default" placeholder:"NAME" help:"Cluster that the logs come from; unless set, the token's, or \"default\"."`
	Output  string           `short:"o" default:"text" enum:"text,json,markdown" placeholder:"FORMAT" help:"Write text (the default), json, or markdown for a bug report."`
	AsOf    string           `placeholder:"now|TIME" help:"When the snapshots were taken (RFC 3339); unless set, the latest time in the other inputs, or now."`
	Version kong.VersionFlag `env:"-" help:"Show the version."`

	Completion string `env:"-" enum:",bash,zsh,fish" default:"" placeholder:"SHELL" help:"Print the completion script for bash, zsh or fish."`

	FailOn        string `group:"Reporting:" placeholder:"SEVERITY" help:"Exit 1 if an incident reached info, warning or critical."`
	FailOnUnknown bool   `group:"Reporting:" help:"Exit 1 if the verdict is \"cannot tell\"."`
	Explain       bool   `group:"Reporting:" help:"Show how each line is read, instead of the report."`
	Config        string `group:"Reporting:" placeholder:"FILE" help:"YAML file of thresholds, ignore rules and vocabulary."`

	Server    string `group:"Sending:" placeholder:"URL" help:"Send the logs to this loopwatch server instead of reporting."`
	Token     string `group:"Sending:" placeholder:"TOKEN" help:"Bearer token for the server."`
	TokenFile string `group:"Sending:" placeholder:"FILE" help:"File that holds the token, which keeps it out of the process list."`
	CAFile    string `group:"Sending:" name:"ca-file" placeholder:"FILE" help:"PEM certificates to trust for an https server, instead of the system's."`

	Scan     bool          `group:"Scanning:" help:"Read a live cluster's operators, logs and objects, and report. With --server, send them until stopped."`
	For      time.Duration `group:"Scanning:" default:"90s" placeholder:"DURATION" help:"How long to scan: 90s unless set, or 0 for until stopped."`
	Since    time.Duration `group:"Scanning:" default:"15m" placeholder:"DURATION" help:"How far back to read logs: 15m unless set."`
	Operator []string      `group:"Scanning:" placeholder:"[NAMESPACE/]NAME" help:"Also take these workloads or pods for operators."`
	Save     string        `group:"Scanning:" placeholder:"FILE" help:"Save the masked evidence, from which the same report can be made. A .gz file is compressed."`
	Logs     bool          `group:"Scanning:" env:"-" help:"With --server, read the operators' logs too, instead of leaving them to a shipper ($$LOOPWATCH_LOGS)."`

	Watch         []string `group:"Cluster:" placeholder:"RESOURCE" help:"Watch these resources and send their changes to --server, until stopped. With --scan, watch them too."`
	Kubeconfig    string   `group:"Cluster:" placeholder:"FILE" help:"Kubeconfig to use; else kubectl's, else the pod's service account."`
	Context       string   `group:"Cluster:" placeholder:"NAME" help:"Context of the kubeconfig; its current one unless set."`
	Namespace     string   `group:"Cluster:" short:"n" placeholder:"NAME" help:"Read only this namespace."`
	AllNamespaces bool     `group:"Cluster:" short:"A" help:"Read all namespaces, which is the default. It overrides --namespace."`

	// failOn is FailOn parsed, or none.
	failOn model.Severity
	// asOf is AsOf parsed, or zero.
	asOf model.Time
	// clusterGiven is set if the user chose Cluster, even as "default".
	clusterGiven bool
}

// errHelpShown means that --help, --version or --completion has been printed, and nothing is left to do.
var errHelpShown = errors.New("answered")

func (c *command) newParser(onExit func(int)) (*kong.Kong, error) {
	return kong.New(&c.flags,
		kong.Name(c.name),
		kong.Description(c.usage().description),
		kong.DefaultEnvars("LOOPWATCH"),
		duration.Flags(),
		kong.Vars{"version": c.name + " " + buildinfo.Version()},
		kong.Writers(c.stdout, c.stderr),
		kong.Exit(onExit),
		kong.ConfigureHelp(kong.HelpOptions{WrapUpperBound: 100}),
		kong.Help(c.printHelp),
	)
}

func (c *command) parseFlags(args []string) error {
	helpShown := false
	parser, err := c.newParser(func(int) { helpShown = true })
	if err != nil {
		return fmt.Errorf("define the flags: %w", err)
	}
	parsed, err := parser.Parse(args)
	if helpShown {
		return errHelpShown
	} else if err != nil {
		return err
	}
	if c.Completion != "" {
		fmt.Fprint(c.stdout, completionScripts[c.Completion])
		return errHelpShown
	}
	typed := func(name string) bool {
		return slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
	}
	c.clusterGiven = os.Getenv("LOOPWATCH_CLUSTER") != "" || typed("cluster")
	if c.name == plugin && len(c.Paths)+len(c.Watch) == 0 {
		c.Scan = true
	}
	if err := c.checkScan(typed); err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	if len(c.Paths) == 0 && len(c.Watch) == 0 && !c.Scan {
		if isTerminal(c.stdin) {
			return errors.New("no input: name a file or a folder, pipe a log in, or give --scan")
		}
		c.Paths = []string{stdinPath}
	}
	return nil
}

// checkScan checks the flags of a scan, and sets those whose defaults depend on others.
func (f *flags) checkScan(typed func(flag string) bool) error {
	if f.AllNamespaces {
		f.Namespace = ""
	}
	if !f.Scan {
		scanOnly := []string{"for", "since", "operator", "save", "logs"}
		if i := slices.IndexFunc(scanOnly, typed); i >= 0 {
			return fmt.Errorf("--%s is only for --scan", scanOnly[i])
		}
		return nil
	}
	if !typed("logs") {
		// The Compose stack names a folder in the same variable, which must not be an error here.
		f.Logs, _ = strconv.ParseBool(os.Getenv("LOOPWATCH_LOGS"))
	}
	if f.Server != "" && !typed("for") && os.Getenv("LOOPWATCH_FOR") == "" {
		f.For = 0
	}
	switch {
	case len(f.Paths) > 0:
		return fmt.Errorf("--scan reads no files, but %q is no flag. To use both, --save the scan and report on all the files", f.Paths[0])
	case f.For < 0 || f.Since < 0:
		return errors.New("--for and --since must not be negative")
	case f.AsOf != "":
		return errors.New("--as-of dates saved snapshots: it cannot be used with --scan")
	case f.Explain:
		return errors.New("--explain reads files: --save the scan, and explain that")
	case f.Save != "" && f.Server != "":
		return errors.New("--save cannot be used with --server, which keeps the evidence itself")
	case f.Save == stdinPath:
		return errors.New("--save needs a file, since the report goes to standard output")
	case f.Namespace != "" && len(validation.IsDNS1123Label(f.Namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not a namespace's name", f.Namespace)
	}
	for _, name := range f.Operator {
		if err := operators.CheckName(name); err != nil {
			return err
		}
	}
	return nil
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
	case len(f.Watch) > 0 && f.Server == "" && !f.Scan:
		return errors.New("--watch needs --server, which evaluates what the watch sees")
	case len(f.Watch) > 0 && len(f.Paths) > 0:
		return errors.New("--watch reads no files: separate resources with commas, and send logs with another command")
	case len(f.Watch) == 0 && !f.Scan && f.Kubeconfig+f.Context+f.Namespace != "":
		return errors.New("--kubeconfig, --context and --namespace are only for --watch and --scan")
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
