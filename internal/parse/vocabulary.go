package parse

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Role is the meaning of the value under a key.
type Role uint8

// The roles. The Request roles name the reconciled object, and win over the generic ones.
const (
	roleNone Role = iota
	// RoleRequest holds the reconciled object, as "namespace/name" or as an object.
	RoleRequest
	RoleRequestName
	RoleRequestNamespace
	// RoleReference is like RoleRequest, under a key that may hold other things too.
	RoleReference
	RoleName
	// RoleBareName holds the object's name. It is used only if nothing else names the object.
	RoleBareName
	RoleNamespace
	// RoleControllerKind and RoleControllerGroup are the reconciled object's type.
	RoleControllerKind
	RoleControllerGroup
	// RoleKind, RoleAPIVersion and RoleGVK are the type of whatever RoleName names.
	RoleKind
	RoleAPIVersion
	RoleGVK
	RoleController
	// RolePassID is unique to a pass, and RolePassNumber only within one process.
	RolePassID
	RolePassNumber
	RoleError
	// RoleNoise never holds the object, whatever its value looks like.
	RoleNoise
	roleCount
)

// Vocabulary is the key spellings and the phrases that a [Parser] understands.
// Case matters in keys, and not in phrases.
type Vocabulary struct {
	Keys map[Role][]string
	// Phrases begin a message, and the longest match wins. The words after a phrase decide
	// whether it is about the whole pass: "Reconciling Service" in a Widget's pass is only a
	// step.
	Phrases map[model.Action][]string
	// Short phrases are everyday words. They count only in a controller's line, and with
	// nothing after them but the object's kind or name.
	Short map[model.Action][]string
	// Naming phrases count only where "namespace/name" follows at once.
	Naming map[model.Action][]string
	// Outcomes are words that turn a start into an end: "Reconciling Widget finished".
	Outcomes map[model.Action][]string
	// Retry and Terminal phrases say that a failure will or will not be retried. They may
	// stand anywhere in a message.
	Retry, Terminal []string
	// StartUp phrases begin the lines that a controller logs before its first pass.
	StartUp []string
}

// DefaultVocabulary returns a new copy of the built-in tables, for the caller to extend.
func DefaultVocabulary() *Vocabulary {
	return &Vocabulary{
		Keys:    defaultKeys(),
		Phrases: defaultPhrases(),
		Short: map[model.Action][]string{
			model.ActionMaybeStart: {"start", "begin", "processing", "handling", "reconcile", "reconciliation"},
			model.ActionEnd:        {"done", "end", "finished", "finished processing", "done processing"},
			model.ActionFailure:    {"error processing", "failed to process", "error handling"},
		},
		Naming: map[model.Action][]string{
			model.ActionStart:   {"updating"},
			model.ActionFailure: {"error updating"},
		},
		Outcomes: map[model.Action][]string{
			model.ActionStart:   {"started", "starting", "start", "begins", "called"},
			model.ActionEnd:     {"finished", "complete", "completed", "done", "ended", "end"},
			model.ActionSuccess: {"succeeded", "successful", "success"},
			model.ActionFailure: {"failed", "error"},
		},
		Retry: []string{"will retry", "retrying", "requeuing", "requeueing", "re-queuing", "requeue needed after error"},
		Terminal: []string{
			"giving up", "will not be requeued", "will not retry", "not retrying", "in terminal condition",
			"out of the queue", "out of queue", "reconciliation stalled", "reconcile stalled",
		},
		StartUp: []string{
			"starting eventsource", "starting controller", startingWorkers, "starting manager",
			awaitingLease, "waiting for informer caches", "waiting for caches to sync",
		},
	}
}

func defaultKeys() map[Role][]string {
	return map[Role][]string{
		RoleRequest:          {"request", "Request", "req", "NamespacedName", "namespacedName", "knative.dev/key"},
		RoleRequestName:      {"Request.Name", "request.name", "request_name", "req.Name"},
		RoleRequestNamespace: {"Request.Namespace", "request.namespace", "request_namespace", "req.Namespace"},
		RoleReference: {
			"object", "obj", "resource", "key", "Key", "item", "objectName", "objectRef", "objectReference",
			"resourceName", "selflink", "selfLink",
		},
		RoleName: {"name", "Name"},
		RoleBareName: {
			"instance", "cr", "CR", "rollout", "workflow", "application", "isvc", "cluster name", "cluster-name",
			"resource_name", "resource-name", "resource.name", "object_name", "object.name", "cr_name", "crName",
		},
		RoleNamespace:       {"namespace", "Namespace", "ns"},
		RoleControllerKind:  {"controllerKind", "reconciler kind", "reconcilerKind", "knative.dev/kind"},
		RoleControllerGroup: {"controllerGroup", "reconciler group", "reconcilerGroup"},
		RoleKind:            {"kind", "Kind"},
		RoleAPIVersion:      {"apiVersion", "APIVersion"},
		RoleGVK:             {"gvk", "GVK"},
		RoleController:      {"controller", "Controller", "knative.dev/controller"},
		RolePassID:          {"reconcileID", "reconcileId", "reconcile_id", "reconcile-id", "knative.dev/traceid"},
		RolePassNumber:      {"iteration", "job"},
		RoleError:           {"error", "err", "Error", "error.message", "panic"},
		RoleNoise: {
			"component", "queue", "module", "subsys", "subcontroller", "pkg", "func", "file", "source", "path", "url",
			"image", "platform", "lock", "version", "commit", "uid", "id", "worker", "phase", "status", "state", "reason", "type",
			"message", "action", "event", "duration", "took", "requeue", "revision", "branch", "repo", "knative.dev/pod",
		},
	}
}

func defaultPhrases() map[model.Action][]string {
	return map[model.Action][]string{
		model.ActionStep: {
			"reconciling due to", "reconcile due to", "processing object", "sync status", "sync operation", "sync period",
		},
		model.ActionMaybeStart: {"reconciling", "syncing", "sync", "synchronizing"},
		model.ActionStart: slices.Concat(
			verbFirst("start", "started", "starting", "begin", "beginning", "enter", "entering", "running", "performing", "attempting"),
			verbLast("started", "loop started", "request received"),
			[]string{
				"in reconcile", "reconciling started", "received reconcile request", "received request to reconcile",
				"start syncing", "started syncing", "starting sync", "syncing item",
				"start processing key", "starting processing key", "started processing", "refreshing app status", "> r.sync",
			}),
		model.ActionEnd: slices.Concat(
			verbFirst("finish", "finished", "done", "completed", "end", "ending", "exit", "exiting", "leaving"),
			verbLast("finished", "complete", "completed", "done", "ended"),
			[]string{
				"finished syncing", "finished sync", "done syncing", "finished processing work item", "ending processing key", "< r.sync",
				"reconcilation finished", //nolint:misspell // Operators do spell it so.
			}),
		model.ActionSuccess: slices.Concat(
			verbFirst("successfully finished", "successfully completed"),
			verbLast("succeeded", "successful", "completed successfully", "finished successfully"),
			[]string{"successfully reconciled", "successfully synced", "synced successfully", "reconciled"}),
		model.ActionAchieved: {"successfully"},
		model.ActionFailure: {
			"reconciler error", "reconcile error", "reconciliation error", "reconcile failed", "reconciliation failed",
			"failed to reconcile", "unable to reconcile", "error reconciling", "failed reconciling",
			"error during reconcile", "error during reconciliation", "error while reconciling",
			"error syncing", "failed to sync", "could not sync", "requeue needed after error",
		},
		model.ActionPanic: {"observed a panic", "recovered from panic"},
	}
}

// verbFirst spells out "starting reconcile", "starting the reconciliation" and so on for each verb.
func verbFirst(verbs ...string) (phrases []string) {
	for _, verb := range verbs {
		for _, pass := range [...]string{"reconcile", "reconciling", "reconciliation", "to reconcile", "the reconcile", "the reconciliation"} {
			phrases = append(phrases, verb+" "+pass)
		}
	}
	return phrases
}

// verbLast spells out "reconcile started" and "reconciliation started" for each verb.
// "Reconciling" is left to [Vocabulary.Outcomes], as a noun may follow it.
func verbLast(verbs ...string) (phrases []string) {
	for _, verb := range verbs {
		phrases = append(phrases, "reconcile "+verb, "reconciliation "+verb)
	}
	return phrases
}

// AddKey gives key a role, in place of any that it had.
func (v *Vocabulary) AddKey(role Role, key string) {
	for other, keys := range v.Keys {
		v.Keys[other] = slices.DeleteFunc(keys, func(known string) bool { return known == key })
	}
	v.Keys[role] = append(v.Keys[role], key)
}

// AddPhrase gives a phrase a meaning, in place of any that it had.
func (v *Vocabulary) AddPhrase(action model.Action, text string) {
	same := func(known string) bool { return strings.EqualFold(known, text) }
	for other, texts := range v.Phrases {
		v.Phrases[other] = slices.DeleteFunc(texts, same)
	}
	v.Terminal = slices.DeleteFunc(v.Terminal, same)
	v.Phrases[action] = append(v.Phrases[action], text)
	if action == model.ActionTerminal {
		v.Terminal = append(v.Terminal, text)
	}
}
