package snapshot

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/loopwatch/loopwatch/internal/kube/event"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxEventCount keeps a sum of counts from overflowing.
const maxEventCount = 1 << 31

type reference struct {
	APIVersion, Kind, Namespace, Name string
}

// eventManifest has the fields of both the core Event and that of events.k8s.io.
type eventManifest struct {
	APIVersion, Kind string
	Metadata         struct{ Name, CreationTimestamp string }

	InvolvedObject, Regarding, Related      reference
	Type, Reason, Message, Note             string
	ReportingComponent, ReportingController string
	Source, DeprecatedSource                struct{ Component string }

	Count, DeprecatedCount                            number
	EventTime, FirstTimestamp, LastTimestamp          string
	DeprecatedFirstTimestamp, DeprecatedLastTimestamp string
	Series                                            struct {
		Count            number
		LastObservedTime string
	}
}

// IsEvent reports whether an object of this type is a Kubernetes Event.
func IsEvent(apiVersion, kind string) bool {
	group := typeOf(apiVersion, kind).Group.Value
	return kind == "Event" && (group == "" || group == "events.k8s.io")
}

// ReduceEvent reads an Event in JSON into a record of the object that it is about.
func ReduceEvent(object []byte) (Record, error) {
	var m eventManifest
	if err := decodeLeniently(object, &m); err != nil {
		return Record{}, fmt.Errorf("read an Event: %w", err)
	}
	about := cmp.Or(m.InvolvedObject, m.Regarding)
	first := timeOf(cmp.Or(m.FirstTimestamp, m.DeprecatedFirstTimestamp, m.EventTime, m.Metadata.CreationTimestamp))
	last := max(first, timeOf(m.LastTimestamp), timeOf(m.DeprecatedLastTimestamp), timeOf(m.Series.LastObservedTime))
	if about.Kind == "" || about.Name == "" {
		return Record{}, ErrNotAnObject
	}
	if last == 0 {
		return Record{}, errors.New("the Event has no time in RFC 3339")
	}
	return OfEvent(typeOf(about.APIVersion, about.Kind), model.Key{Namespace: model.Stated(about.Namespace), Name: about.Name}, model.Event{
		ID: model.NewID(m.Metadata.Name), Warning: m.Type == "Warning", Reason: m.Reason, Message: cmp.Or(m.Message, m.Note),
		Reporter: cmp.Or(m.Source.Component, m.DeprecatedSource.Component, m.ReportingComponent, m.ReportingController),
		Count:    int64(max(m.Count, m.DeprecatedCount, m.Series.Count)), Last: last, Span: last.Sub(cmp.Or(first, last)), Series: m.Series.Count > 0,
	}), nil
}

// OfEvent returns the record of an Event about an object.
func OfEvent(t model.Type, key model.Key, e model.Event) Record {
	e.Success = !e.Warning && event.TellsOfSuccess(e.Reason, e.Message)
	e.Step = !e.Warning && !e.Success && event.TellsOfStep(e.Reason, e.Message)
	if !e.Warning || !event.Matters(&e, t) {
		e.Warning, e.Message = false, "" // Only its time is of use.
	}
	sanitiseEvent(&e)
	return Record{Type: t, Key: key, Event: &e}
}

func sanitiseEvent(e *model.Event) {
	e.Count, e.Age, e.Span = min(max(e.Count, 1), maxEventCount), max(e.Age, 0), max(e.Span, 0)
	sanitiseText(model.MaxName, &e.Reason, &e.Reporter)
	sanitiseText(model.MaxError, &e.Message)
}

func describeEvent(e *model.Event) string {
	if e.Warning {
		return fmt.Sprintf("Event Warning %s (x%d): %s", e.Reason, e.Count, e.Message)
	}
	return fmt.Sprintf("Event %s (x%d)", e.Reason, e.Count)
}
