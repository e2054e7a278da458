package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// Bounds on what a record holds.
const (
	maxConditions = 16
	maxFlags      = 16
	maxManagers   = 8
	maxRefs       = 4
	maxFinalizers = 8
)

// An Event's line has a key of its own, so that an older server does not take it for an empty snapshot.
const (
	linePrefix  = `{"loopwatchSnapshot":`
	eventPrefix = `{"loopwatchEvent":`
)

// Line gives the record as one line of JSON, the form in which it is sent to a server
// and shown as evidence.
func (r Record) Line() []byte {
	text, _ := json.Marshal(r) // Strings, numbers and booleans always encode.
	if r.Event != nil {
		return slices.Concat([]byte(eventPrefix), text, []byte("}"))
	}
	return slices.Concat([]byte(linePrefix), text, []byte("}"))
}

// IsLine reports whether text begins as [Record.Line] does.
func IsLine(text []byte) bool {
	return bytes.HasPrefix(text, []byte(linePrefix)) || bytes.HasPrefix(text, []byte(eventPrefix))
}

// ReadLine reads what [Record.Line] wrote.
func ReadLine(text []byte) (Record, error) {
	var line struct {
		Record Record `json:"loopwatchSnapshot"`
		Event  Record `json:"loopwatchEvent"`
	}
	if err := json.Unmarshal(text, &line); err != nil {
		return Record{}, fmt.Errorf("read a snapshot: %w", err)
	}
	if line.Event.Event != nil {
		line.Record = line.Event
	}
	if r := line.Record; !r.Type.Named() && len(r.Snapshot.Conditions) == 0 || r.Key.Name == "" {
		return Record{}, ErrNotAnObject
	}
	line.Record.sanitise()
	return line.Record, nil
}

// sanitise masks a record and cuts it to its limits, so that it is safe to store whoever wrote it.
func (r *Record) sanitise() {
	if r.Event != nil {
		sanitiseEvent(r.Event)
	}
	s := &r.Snapshot
	if kube.IsSecret(r.Type) {
		*s = model.Snapshot{Live: s.Live}
	}
	slices.SortStableFunc(s.Managers, func(a, b model.Manager) int { return cmp.Compare(b.Time, a.Time) })
	s.Conditions, s.Flags = first(s.Conditions, maxConditions), first(s.Flags, maxFlags)
	s.Managers, s.SecretRefs = first(s.Managers, maxManagers), first(s.SecretRefs, maxRefs)
	for i := range s.Conditions {
		c := &s.Conditions[i]
		sanitiseText(model.MaxName, &c.Type, &c.Status, &c.Reason)
		sanitiseText(model.MaxError, &c.Message)
	}
	s.Finalizers = first(s.Finalizers, maxFinalizers)
	for i := range s.Finalizers {
		sanitiseText(model.MaxName, &s.Finalizers[i])
	}
	for i := range s.Flags {
		sanitiseText(model.MaxName, &s.Flags[i].Name)
	}
	for i := range s.Managers {
		sanitiseText(model.MaxName, &s.Managers[i].Name)
	}
	for i := range s.SecretRefs {
		sanitiseText(model.MaxName, &s.SecretRefs[i].Namespace, &s.SecretRefs[i].Name)
	}
	s.Rewrites, s.Reverts = sanitiseChurn(s.Rewrites), sanitiseChurn(s.Reverts)
	if by := s.RequestedBy; by != nil {
		sanitiseText(model.MaxName, &by.Name, &by.Type.Group.Value, (*string)(&by.Type.Kind), (*string)(&by.Type.Resource))
	}
	if s.Owner != nil {
		sanitiseOwner(s.Owner)
	}
	if s.Writes != nil {
		s.Writes.Count = min(max(s.Writes.Count, 0), maxEventCount)
		sanitiseText(model.MaxName, &s.Writes.Writer, &s.Writes.OtherWriter, &s.Writes.Field)
		s.Writes.Run = sanitiseChurn(s.Writes.Run)
	}
	if s.Flip != nil {
		sanitiseText(model.MaxName, &s.Flip.Field, &s.Flip.Managers[0], &s.Flip.Managers[1])
	}
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

func sanitiseText(most int, texts ...*string) {
	for _, text := range texts {
		masked := mask.String(strings.ReplaceAll(*text, "\x00", ""))
		*text = strings.ToValidUTF8(masked[:min(len(masked), most)], "")
	}
}

// Describe gives the record as an engineer would read it in evidence.
func (r Record) Describe() string {
	parts := []string{model.Object{Type: r.Type, Key: r.Key}.String() + ":"}
	if r.Event != nil {
		parts = append(parts, describeEvent(r.Event))
	}
	if r.Deleted {
		parts = append(parts, "deleted")
	}
	s := r.Snapshot
	if s.DeletionTime != 0 {
		parts = append(parts, fmt.Sprintf("deletionTimestamp=%s finalizers=%s", s.DeletionTime.UTC().Format(time.RFC3339), strings.Join(s.Finalizers, ",")))
	}
	if s.ObservedGeneration != 0 {
		parts = append(parts, fmt.Sprintf("generation=%d observedGeneration=%d", s.Generation, s.ObservedGeneration))
	}
	for _, flag := range s.Flags {
		parts = append(parts, fmt.Sprintf("%s=%t", flag.Name, flag.Value))
	}
	if s.Flip != nil {
		parts = append(parts, fmt.Sprintf("%s flipped by %s and %s", s.Flip.Field, s.Flip.Managers[0], s.Flip.Managers[1]))
	}
	if s.Rewrites != nil {
		parts = append(parts, fmt.Sprintf("%s changed %d times", s.Rewrites.Field, s.Rewrites.Count))
	}
	if s.Reverts != nil {
		parts = append(parts, fmt.Sprintf("%s changed back %d times", s.Reverts.Field, s.Reverts.Count))
	}
	for _, c := range s.Conditions {
		parts = append(parts, c.String())
		if why := strings.Trim(c.Reason+": "+c.Message, ": "); why != "" {
			parts = append(parts, "("+why+")")
		}
	}
	return strings.Join(parts, " ")
}
