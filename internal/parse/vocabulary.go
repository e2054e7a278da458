package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Role is what the value under a key tells.
type Role uint8

// The roles. The reconciled object's own keys outrank those that any line might use.
const (
	roleNone Role = iota
	// RoleRequest holds the reconciled object, as "namespace/name" or as an object.
	RoleRequest
	RoleRequestName
	RoleRequestNamespace
	// RoleReference is like RoleRequest, under a key that may hold other things too.
	RoleReference
	RoleName
	RoleNamespace
	// RoleControllerKind and RoleControllerGroup are the reconciled object's type.
	RoleControllerKind
	RoleControllerGroup
	// RoleKind and RoleAPIVersion are the type of whatever RoleName names.
	RoleKind
	RoleAPIVersion
	RoleController
	// RolePassID is unique to a pass, and RolePassNumber only within one process.
	RolePassID
	RolePassNumber
	RoleError
	roleCount
)

// Vocabulary is the key spellings and the phrases that a [Parser] understands.
type Vocabulary struct {
	Keys map[Role][]string
	// Phrases begin a message. Case does not matter, and the longest match is taken.
	// Each may be followed by what it is about, which decides whether it tells of the
	// whole pass: "Reconciling Service" in a Widget's pass is a step.
	Phrases map[model.Event][]string
	// Terminal phrases stand anywhere in a message.
	Terminal []string
}

// DefaultVocabulary returns a new copy of the built-in tables, for the caller to extend.
func DefaultVocabulary() *Vocabulary {
	return &Vocabulary{
		Keys: map[Role][]string{
			RoleRequest:          {"request", "Request", "req", "NamespacedName", "namespacedName", "knative.dev/key"},
			RoleRequestName:      {"Request.Name", "request.name", "request_name"},
			RoleRequestNamespace: {"Request.Namespace", "request.namespace", "request_namespace"},
			RoleReference:        {"object", "resource", "key"},
			RoleName:             {"name", "Name"},
			RoleNamespace:        {"namespace", "Namespace", "ns"},
			RoleControllerKind:   {"controllerKind", "reconciler kind", "reconcilerKind"},
			RoleControllerGroup:  {"controllerGroup", "reconciler group", "reconcilerGroup"},
			RoleKind:             {"kind", "Kind"},
			RoleAPIVersion:       {"apiVersion", "APIVersion"},
			RoleController:       {"controller", "Controller", "knative.dev/controller"},
			RolePassID:           {"reconcileID", "reconcileId", "reconcile_id", "knative.dev/traceid"},
			RolePassNumber:       {"iteration"},
			RoleError:            {"error", "err", "Error", "panic"},
		},
		Phrases: map[model.Event][]string{
			model.EventStep:       {"reconciling due to"},
			model.EventMaybeStart: {"reconciling", "syncing"},
			model.EventStart: {
				"start reconcile", "start reconciling", "start reconciliation", "started reconciling",
				"starting reconcile", "starting reconciling", "starting reconciliation", "starting to reconcile",
				"begin reconcile", "begin reconciling", "beginning reconciliation",
				"reconcile started", "reconciling started", "reconciliation started", "reconciliation loop started",
				"started syncing", "starting sync", "syncing item",
			},
			model.EventEnd: {
				"finished reconcile", "finished reconciling", "finished reconciliation", "done reconciling",
				"end reconcile", "ending reconciliation", "finished syncing", "finished processing work item",
				"reconcile finished", "reconcile complete", "reconcile completed", "reconcile done",
				"reconciliation finished", "reconciliation complete", "reconciliation completed",
				"reconcilation finished", //nolint:misspell // Operators do spell it so.
			},
			model.EventSuccess: {
				"successfully reconciled", "successfully synced", "reconciled",
				"successfully finished reconcile", "successfully finished reconciling",
				"reconcile succeeded", "reconcile successful", "reconcile completed successfully",
				"reconciliation succeeded", "reconciliation successful", "reconciliation completed successfully",
			},
			model.EventAchieved: {"successfully"},
			model.EventFailure: {
				"reconciler error", "reconcile error", "reconciliation error", "reconcile failed", "reconciliation failed",
				"failed to reconcile", "unable to reconcile", "error reconciling", "error syncing",
			},
			model.EventPanic: {"observed a panic"},
		},
		Terminal: []string{"giving up", "will not be requeued", "in terminal condition"},
	}
}

type phrase struct {
	text  []byte
	event model.Event
}

type spelling struct {
	key  string
	role Role
}

// lexicon is a Vocabulary arranged for looking up bytes.
type lexicon struct {
	// keys are grouped by length, which leaves so few that comparing beats hashing.
	keys [][]spelling
	// phrases are grouped by first byte, longest first.
	phrases  [256][]phrase
	terminal [][]byte
	// nameEndings are how the keys for a name end, closing quote included.
	nameEndings [][]byte
}

func newLexicon(v *Vocabulary) *lexicon {
	l := &lexicon{}
	for role := range roleCount {
		for _, key := range v.Keys[role] {
			for len(l.keys) <= len(key) {
				l.keys = append(l.keys, nil)
			}
			l.keys[len(key)] = append(l.keys[len(key)], spelling{key, role})
		}
	}
	const usualEnding = "ame"
	l.nameEndings = [][]byte{[]byte(usualEnding + `"`)}
	for _, key := range slices.Concat(v.Keys[RoleName], v.Keys[RoleRequestName]) {
		if !strings.HasSuffix(key, usualEnding) {
			l.nameEndings = append(l.nameEndings, []byte(key+`"`))
		}
	}
	for event, texts := range v.Phrases {
		for _, text := range texts {
			if lower := []byte(strings.ToLower(text)); len(lower) > 0 {
				l.phrases[lower[0]] = append(l.phrases[lower[0]], phrase{lower, event})
			}
		}
	}
	for _, group := range l.phrases {
		slices.SortFunc(group, func(a, b phrase) int {
			return cmp.Or(cmp.Compare(len(b.text), len(a.text)), cmp.Compare(a.event, b.event))
		})
	}
	for _, text := range v.Terminal {
		if text != "" {
			l.terminal = append(l.terminal, []byte(strings.ToLower(text)))
		}
	}
	return l
}

func (l *lexicon) role(key []byte) Role {
	if len(key) == 0 || len(key) >= len(l.keys) {
		return roleNone
	}
	for _, known := range l.keys[len(key)] {
		if known.key[0] == key[0] && known.key == string(key) {
			return known.role
		}
	}
	return roleNone
}

// opening returns the phrase that a lower-cased message begins with, or the zero phrase.
func (l *lexicon) opening(message []byte) phrase {
	if len(message) == 0 {
		return phrase{}
	}
	for _, known := range l.phrases[message[0]] {
		n := len(known.text)
		if len(message) >= n && string(message[:n]) == string(known.text) && (len(message) == n || !isAlphanumeric(message[n])) {
			return known
		}
	}
	return phrase{}
}
