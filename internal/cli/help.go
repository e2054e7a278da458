package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// usage is the help that differs between the program and the plugin.
type usage struct{ description, examples, short string }

var programUsage = usage{
	description: `Find the objects that Kubernetes operators fight over or reconcile in a loop, from the operators' logs or from a live cluster. A report needs no server and no database.`,
	examples: `
  ` + program + ` --scan      # the same as: ` + plugin + `
  kubectl logs deploy/my-operator | ` + program + `
  ` + program + ` /var/log/containers old.log.gz
  ` + program + ` --output json operator.log | jq '.incidents[].summary'
  ` + program + ` --fail-on warning e2e-logs/
  ` + program + ` --server http://127.0.0.1:9470 --cluster staging logs/
  ` + program + ` --server http://127.0.0.1:9470 --scan
  ` + program + ` --server http://127.0.0.1:9470 --watch deployments,certificates`,
	short: `Usage: ` + program + ` [flags] FILE|FOLDER|- ...
       kubectl logs deploy/my-operator | ` + program + `
       ` + program + ` --scan
Run "` + program + ` --help" for the flags and more examples.`,
}

var pluginUsage = usage{
	description: `Scan the cluster for operators that loop, fight, fail or are down, and say what to do. It only reads, and never asks for Secrets. Given files, it reports on those instead.`,
	examples: `
  ` + plugin + `
  ` + plugin + ` -n shop --for 5m --since 1h
  ` + plugin + ` --operator shop/cart-controller
  ` + plugin + ` --fail-on warning --output json
  ` + plugin + ` --save scan.jsonl.gz
  ` + plugin + ` scan.jsonl.gz`,
	short: `Usage: ` + plugin + ` [flags]
Run "` + plugin + ` --help" for the flags and examples.`,
}

const exitCodes = `Exit codes:
  0  a report was made, the server acknowledged everything, or a collector or watch was stopped
  1  an incident reached the severity given to --fail-on, or --fail-on-unknown could not tell
  2  wrong usage, input or a cluster that cannot be read, or a failed send`

func (c *command) usage() usage {
	if c.name == plugin {
		return pluginUsage
	}
	return programUsage
}

func (c *command) printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	_, err := fmt.Fprintf(ctx.Stdout, "\nExamples:%s\n\n%s\n", c.usage().examples, exitCodes)
	return err
}
