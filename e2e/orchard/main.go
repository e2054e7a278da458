// Command orchard is an operator with bugs on purpose, for loopwatch to find.
// It runs as "orchard-operator", as its rival "energy-saver", or as "frost-guard", which crashes.
// As "sprinkler" and "sprinkler-fixed" it is two releases of an operator that elects a leader.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

// maxBackOff is short, so that a recording of two minutes holds several retries.
const maxBackOff = 10 * time.Second

func main() {
	flags := flag.NewFlagSet("orchard", flag.ExitOnError)
	name := flags.String("as", "orchard-operator", "orchard-operator, energy-saver, frost-guard, sprinkler or sprinkler-fixed")
	kubeconfig := flags.String("kubeconfig", "", "the test cluster's kubeconfig (required)")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	ctrl.SetLogger(zap.New(func(o *zap.Options) { o.TimeEncoder = zapcore.ISO8601TimeEncoder }))
	if err := run(ctrl.SetupSignalHandler(), *name, *kubeconfig); err != nil {
		ctrl.Log.Error(err, "Could not run the manager")
		os.Exit(1)
	}
}

func run(ctx context.Context, name, kubeconfig string) error {
	if kubeconfig == "" {
		return errors.New("--kubeconfig is required: this operator must not find a cluster by itself")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	// The API server takes the field manager's name from the user agent.
	config.UserAgent, config.QPS = name+"/v1.4.0", -1
	scheme, _ := api.Types()
	m, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"},
		LeaderElection: strings.HasPrefix(name, "sprinkler"), LeaderElectionID: "sprinkler", LeaderElectionNamespace: "valley",
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	o := operator{m.GetClient()}
	switch name {
	case "orchard-operator":
		err = errors.Join(
			control(m, o.irrigate), control(m, o.heat), control(m, o.connectStation), control(m, o.storeHarvest),
			control(m, o.weighHive), control(m, o.spray), control(m, o.tendTree), control(m, o.pressurise),
			controlSilently(m, o.stockCellar), controlSilently(m, o.sampleSoil))
	case "energy-saver":
		err = errors.Join(control(m, o.saveEnergy), control(m, o.easePump))
	case "frost-guard":
		err = control(m, o.lightHeater)
	case "sprinkler":
		err = control(m, o.irrigate)
	case "sprinkler-fixed":
		err = control(m, func(context.Context, *api.Object[api.Irrigator]) (ctrl.Result, error) { return ctrl.Result{}, nil })
	default:
		err = fmt.Errorf("no operator is called %q", name)
	}
	if err != nil {
		return err
	}
	return m.Start(ctx)
}

type passFunc[K any] func(context.Context, *api.Object[K]) (ctrl.Result, error)

// control runs a controller for the kind that pass takes, and logs the start of each pass.
func control[K any](m ctrl.Manager, pass passFunc[K]) error {
	return controlSilently(m, func(ctx context.Context, object *api.Object[K]) (ctrl.Result, error) {
		ctrl.LoggerFrom(ctx).Info("Reconciling " + api.KindOf[K]())
		return pass(ctx, object)
	})
}

func controlSilently[K any](m ctrl.Manager, pass passFunc[K]) error {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, maxBackOff)
	return ctrl.NewControllerManagedBy(m).
		For(&api.Object[K]{}).
		WithOptions(controller.Options{RateLimiter: backOff}).
		Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			var object api.Object[K]
			if err := m.GetClient().Get(ctx, request.NamespacedName, &object); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			return pass(ctx, &object)
		}))
}
