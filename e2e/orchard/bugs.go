package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

// irrigate loops: it writes the time to status, and that write starts the next pass.
func (o operator) irrigate(ctx context.Context, irrigator *api.Object[api.Irrigator]) (ctrl.Result, error) {
	callDevice(ctx, 140*time.Millisecond)
	before := irrigator.DeepCopy()
	irrigator.Status.LastChecked = time.Now().UTC().Format(time.RFC3339Nano)
	return ctrl.Result{}, o.Status().Patch(ctx, withReady(irrigator, nil), client.MergeFrom(before))
}

// sampleSoil loops as irrigate does, over a counter. It runs with no log.
func (o operator) sampleSoil(ctx context.Context, probe *api.Object[api.SoilProbe]) (ctrl.Result, error) {
	callDevice(ctx, 350*time.Millisecond)
	before := probe.DeepCopy()
	probe.Status.Samples++
	return ctrl.Result{}, o.Status().Patch(ctx, withReady(probe, nil), client.MergeFrom(before))
}

// heat fights with saveEnergy: each takes spec.celsius for its own.
func (o operator) heat(ctx context.Context, greenhouse *api.Object[api.Greenhouse]) (ctrl.Result, error) {
	return ctrl.Result{}, o.setThermostat(ctx, greenhouse, 24)
}

func (o operator) saveEnergy(ctx context.Context, greenhouse *api.Object[api.Greenhouse]) (ctrl.Result, error) {
	return ctrl.Result{}, o.setThermostat(ctx, greenhouse, 16)
}

func (o operator) setThermostat(ctx context.Context, greenhouse *api.Object[api.Greenhouse], celsius int) error {
	callDevice(ctx, wait.Jitter(500*time.Millisecond, 1))
	greenhouse.Spec.Celsius = celsius
	return o.Update(ctx, greenhouse)
}

// pressurise fights with easePump, too slowly for a hot loop. Both patch, so no write is rejected.
func (o operator) pressurise(ctx context.Context, pump *api.Object[api.Pump]) (ctrl.Result, error) {
	return ctrl.Result{}, o.setPressure(ctx, pump, 6)
}

func (o operator) easePump(ctx context.Context, pump *api.Object[api.Pump]) (ctrl.Result, error) {
	return ctrl.Result{}, o.setPressure(ctx, pump, 2)
}

func (o operator) setPressure(ctx context.Context, pump *api.Object[api.Pump], bar int) error {
	if pump.Spec.Pressure == bar {
		return nil
	}
	callDevice(ctx, 3*time.Second)
	before := pump.DeepCopy()
	pump.Spec.Pressure = bar
	return o.Patch(ctx, pump, client.MergeFrom(before))
}

// stockCellar blocks deletion: it adds a finalizer, and has no code to remove it. It runs with no log.
func (o operator) stockCellar(ctx context.Context, cellar *api.Object[api.Cellar]) (ctrl.Result, error) {
	before := cellar.DeepCopy()
	if !controllerutil.AddFinalizer(cellar, api.CellarFinalizer) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, o.Patch(ctx, cellar, client.MergeFrom(before))
}

// lightHeater crashes the whole operator on a heater with no burners, since controller-runtime
// cannot recover a panic in another goroutine.
func (o operator) lightHeater(ctx context.Context, heater *api.Object[api.Heater]) (ctrl.Result, error) {
	share := make(chan int)
	go func() { share <- 100 / heater.Spec.Burners }()
	ctrl.LoggerFrom(ctx).Info("Lit the burners", "percentEach", <-share)
	before := heater.DeepCopy()
	return ctrl.Result{}, o.Status().Patch(ctx, withReady(heater, nil), client.MergeFrom(before))
}

// connectStation stalls: it gives up on a missing Secret, and does not watch Secrets.
func (o operator) connectStation(ctx context.Context, station *api.Object[api.WeatherStation]) (ctrl.Result, error) {
	key := client.ObjectKey{Namespace: station.Namespace, Name: station.Spec.SecretName}
	if err := o.Get(ctx, key, &corev1.Secret{}); err != nil {
		return ctrl.Result{}, reconcile.TerminalError(fmt.Errorf("read the station's credentials: %w", err))
	}
	return ctrl.Result{}, o.Status().Update(ctx, withReady(station, nil))
}

// storeHarvest leaves status stale: its first pass fails, and it writes status only
// once for each generation.
func (o operator) storeHarvest(ctx context.Context, harvest *api.Object[api.Harvest]) (ctrl.Result, error) {
	if harvest.Status.ObservedGeneration != harvest.Generation {
		failure := errors.New("book the cold store: 503 Service Unavailable")
		return ctrl.Result{}, errors.Join(failure, o.Status().Update(ctx, withReady(harvest, failure)))
	}
	ctrl.LoggerFrom(ctx).Info("Successfully reconciled")
	return ctrl.Result{RequeueAfter: pollEvery}, nil
}

// weighHive fails on every pass.
func (operator) weighHive(context.Context, *api.Object[api.Beehive]) (ctrl.Result, error) {
	return ctrl.Result{}, errors.New("read the hive's scale: 401 Unauthorized")
}

// spray panics on a variety that is not "fruit/cultivar".
func (operator) spray(ctx context.Context, sprayer *api.Object[api.Sprayer]) (ctrl.Result, error) {
	cultivar := strings.Split(sprayer.Spec.Variety, "/")[1]
	ctrl.LoggerFrom(ctx).Info("Successfully reconciled", "cultivar", cultivar)
	return ctrl.Result{}, nil
}
