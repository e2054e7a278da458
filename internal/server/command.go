package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
	"github.com/loopwatch/loopwatch/internal/server/metrics"
	"github.com/loopwatch/loopwatch/internal/text/duration"
	"github.com/loopwatch/loopwatch/internal/worker"
	"github.com/loopwatch/loopwatch/web"
)

const program = "loopwatch-server"

const (
	exitOK = iota
	exitFailed
	exitUsage
)

type flags struct {
	Listen          string   `default:"127.0.0.1:9470" placeholder:"HOST:PORT" help:"Address to serve on (default: ${default})."`
	ExternalURL     string   `placeholder:"URL" help:"Address that people reach the pages at, for the links in alerts."`
	PageAtObjects   uint32   `placeholder:"N" help:"Make a problem's alert critical once it affects N objects or more (default: off)."`
	AlertLabels     []string `placeholder:"KEY" help:"Labels of an operator's pods to put on its alerts, such as team."`
	DatabaseURL     string   `placeholder:"URL" help:"Postgres to use and migrate. Without it, a private one runs under --data-dir."`
	DatabaseURLFile string   `placeholder:"FILE" help:"File that holds the database URL."`
	DataDir         string   `placeholder:"DIR" help:"Folder of the private Postgres (default: the user's data folder)."`
	Config          string   `placeholder:"FILE" help:"YAML file of thresholds and ignore rules."`
	LogsURL         string   `name:"logs-url" placeholder:"TEMPLATE" help:"Link from an object to your log store, with {cluster}, {namespace}, {name}, {kind}, {operator}, {from}, {to}, {from_ms} or {to_ms}."`
	Demo            bool     `help:"Replay sample logs into the cluster \"demo\"."`
	MetricsListen   string   `placeholder:"HOST:PORT" help:"Serve /metrics here instead, with the probes, over plain HTTP and with no credentials."`
	LogLevel        string   `default:"info" enum:"debug,info,warn,error" help:"One of ${enum}. Requests are logged at debug."`
	LogFormat       string   `default:"auto" enum:"auto,json,console" help:"One of ${enum}. Auto is console on a terminal, else JSON."`

	Access accessFlags `embed:"" group:"Access:"`
	Limits limitFlags  `embed:"" group:"Limits:"`

	// Images and charts often set LOOPWATCH_VERSION, which must not stop the server.
	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`
}

// Main runs the command until ctx ends, and returns its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	fail := func(code int, err error) int {
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", program, printable(err))
		return code
	}
	options, err := parseOptions(args, stdout, stderr)
	if errors.Is(err, errHelpShown) {
		return exitOK
	}
	if err != nil {
		return fail(exitUsage, err)
	}
	defer runtime.KeepAlive(limitMemory(options.Limits))
	ctx, stop := surviveTerminal(ctx)
	defer stop()
	server, err := Start(ctx, options)
	if err != nil && ctx.Err() != nil {
		return exitOK
	}
	if err != nil {
		return fail(exitFailed, err)
	}
	_, _ = fmt.Fprintf(stdout, "\nloopwatch is ready\n  Open          %[1]s/\n  Send logs to  %[1]s/api/v1/logs\n\n", server.URL())
	if err := server.Wait(); err != nil {
		return fail(exitFailed, err)
	}
	return exitOK
}

// errHelpShown means that --help or --version has been printed.
var errHelpShown = errors.New("nothing to run")

func parseOptions(args []string, stdout, stderr io.Writer) (Options, error) {
	var f flags
	answered := false
	parser, err := kong.New(&f,
		kong.Name(program),
		kong.Description("Finds conflicts and reconcile loops in Kubernetes operators' logs."),
		kong.DefaultEnvars("LOOPWATCH"),
		duration.Flags(),
		kong.Vars{"version": program + " " + buildinfo.Version()},
		limitDefaults(),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { answered = true }),
	)
	if err != nil {
		return Options{}, err
	}
	_, err = parser.Parse(args)
	if answered {
		return Options{}, errHelpShown
	}
	if err != nil {
		return Options{}, fmt.Errorf("%s (see --help)", urlCredentials.ReplaceAllString(err.Error(), "://…@"))
	}
	databaseURL, err := secret("database-url", f.DatabaseURL, f.DatabaseURLFile)
	if err != nil {
		return Options{}, err
	}
	if err := checkDatabaseURL(databaseURL); err != nil {
		return Options{}, err
	}
	externalURL, err := parseExternalURL(f.ExternalURL)
	if err != nil {
		return Options{}, err
	}
	logsURL, err := web.ParseLogsURL(f.LogsURL)
	if err != nil {
		return Options{}, fmt.Errorf("--logs-url: %w", err)
	}
	if err := metrics.CheckPodLabels(f.AlertLabels); err != nil {
		return Options{}, fmt.Errorf("--alert-labels: %w", err)
	}
	credentials, err := f.Access.options()
	if err = cmp.Or(err, f.Limits.check()); err != nil {
		return Options{}, err
	}
	logger, err := newLogger(f.LogLevel, f.LogFormat, stderr)
	return Options{
		Listen: f.Listen, ExternalURL: externalURL, PageAtObjects: f.PageAtObjects, AlertLabels: f.AlertLabels,
		DatabaseURL: databaseURL, DataDir: f.DataDir, ConfigFile: f.Config, Demo: f.Demo, LogsURL: logsURL, Logger: logger,
		MetricsListen: f.MetricsListen, Access: credentials, Limits: f.Limits.ingest(), RequestTimeout: f.Limits.RequestTimeout,
		MaxObjects: f.Limits.MaxObjects, Retention: worker.Retention{Detail: f.Limits.RetentionDetail, History: f.Limits.RetentionHistory},
	}, err
}

// secret returns the value of a flag that can also be given as --<flag>-file.
func secret(flag, value, path string) (string, error) {
	if path == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("give --%[1]s or --%[1]s-file, not both", flag)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("--%s-file: %w", flag, err)
	}
	if value = strings.TrimSpace(string(content)); value == "" {
		return "", fmt.Errorf("--%s-file: %s is empty", flag, path)
	}
	return value, nil
}

func newLogger(levelName, format string, out io.Writer) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(levelName)
	if err != nil {
		return nil, fmt.Errorf("--log-level: %w", err)
	}
	layout := zap.NewProductionEncoderConfig()
	layout.EncodeTime, layout.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(layout)
	if format == "console" || format == "auto" && isTerminal(out) {
		encoder = zapcore.NewConsoleEncoder(layout)
	}
	core := newMaskedCore(encoder, out, level)
	if level > zapcore.DebugLevel {
		// In an outage, every retry of every shipper is refused and logged. Ten such lines a second
		// are enough.
		core = zapcore.NewSamplerWithOptions(core, time.Second, 10, 100)
	}
	return zap.New(core), nil
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
