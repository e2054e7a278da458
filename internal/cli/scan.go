package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/loopwatch/loopwatch/internal/cli/evidence"
	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/collect"
	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// scan reads a cluster until --for has passed or ctx ends, and reports on it.
func (c *command) scan(ctx context.Context) int {
	settings, err := config.Load(c.Config)
	if err != nil {
		return c.fail(err)
	}
	if err := checkWritable(c.Save); err != nil {
		return c.fail(fmt.Errorf("--save: %w", err))
	}
	missed := new(unseen.List)
	kept := evidence.NewBuffer(parse.Options{Vocabulary: settings.Vocabulary}, evidence.DefaultBudget, missed)
	scan, err := c.newScan(ctx, missed, kept)
	if err != nil {
		return c.fail(err)
	}
	analyse := func() report.Report { return c.analyseEvidence(kept, settings) }

	showing, stopShowing := context.WithCancel(ctx)
	var view sync.WaitGroup
	if canRedraw(c.stderr) {
		view.Go(func() { liveView{c.stderr, c.For, scan.Progress, analyse}.run(showing) })
	}
	failure := scan.Run(ctx, kept.Add)
	stopShowing()
	view.Wait()
	if failure != nil {
		return c.fail(failure)
	}

	if names := kept.LeftOut(); len(names) > 0 {
		c.say("read and left out the log of %s that did not prove to be an operator: %s", format.Plural(len(names), "workload"), format.List(names, 5))
	}
	// The file comes first, since a closed pipe on standard output ends the process.
	saveErr := save(c.Save, kept.Reader())
	code := c.conclude(analyse())
	if saveErr != nil {
		return c.fail(fmt.Errorf("--save: %w", saveErr))
	} else if c.Save != "" {
		c.say("saved the evidence in %s; read it before you share it", c.Save)
	}
	return code
}

// newScan connects to the cluster, and says what will be read. A collector keeps nothing, and passes nil.
func (c *command) newScan(ctx context.Context, missed *unseen.List, kept *evidence.Buffer) (*collect.Scan, error) {
	client, err := apiserver.Connect(ctx, apiserver.Options{Kubeconfig: c.Kubeconfig, Context: c.Context})
	if err != nil && ctx.Err() != nil {
		return nil, errInterrupted
	} else if err != nil {
		return nil, err
	}
	what, until := client.Host(), "until stopped"
	if c.Namespace != "" {
		what = "namespace " + c.Namespace + " at " + what
	}
	if c.For > 0 {
		until = "for " + format.Duration(c.For)
	}
	c.say("scanning %s %s", what, until)
	options := collect.Options{
		Namespace: c.Namespace, Operators: c.Operator, Resources: c.Watch, For: c.For, Since: c.Since, Logs: true, Unseen: missed,
	}
	if kept != nil {
		options.OnContainers, options.ProvedByLog = kept.Expect, kept.Proved
	}
	if c.Server != "" {
		options.Logs, options.Collector = c.Logs, c.For == 0
		options.OnUnseen = func(sentence string) { c.say("%s", sentence) }
	}
	return collect.NewScan(client, options), nil
}

// analyseEvidence reads the evidence just as a saved file is read.
func (c *command) analyseEvidence(kept *evidence.Buffer, settings config.Config) report.Report {
	parser := parse.New(parse.Options{Vocabulary: settings.Vocabulary})
	const name = "the scan"
	err := intake.ReadFile(kept.Reader(), name, intake.DefaultLimits(), parser)
	return analyse(c.Cluster, []parsed{{file: file{path: name}, records: parser.Outcomes(), err: err}}, detect.EvidenceOf(parser.Batch()), settings.Rules, 0)
}
