package harness

import (
	"encoding/json"
	"fmt"
	"net/url"
)

// ObjectRef names an object. These types repeat the API's fields rather than
// import them, so that renaming one fails a test.
type ObjectRef struct {
	Cluster   string `json:"cluster"`
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Object is an item of /api/v1/objects.
type Object struct {
	ObjectRef
	Reconciles int `json:"reconciles"`
	Conflicts  int `json:"conflicts"`
	Failures   int `json:"failures"`
}

// Incident is an item of /api/v1/incidents.
type Incident struct {
	ID       string    `json:"id"`
	Problem  string    `json:"problem"`
	Type     string    `json:"type"`
	Severity string    `json:"severity"`
	State    string    `json:"state"`
	Object   ObjectRef `json:"object"`

	Cause   string    `json:"cause"`
	Writers []string  `json:"writers"`
	Field   string    `json:"field"`
	Site    string    `json:"site"`
	Related ObjectRef `json:"related"`
	Summary string    `json:"summary"`
}

// Objects lists every object.
func (s *Server) Objects() ([]Object, error) { return list[Object](s, "/api/v1/objects") }

// Incidents lists every incident.
func (s *Server) Incidents() ([]Incident, error) { return list[Incident](s, "/api/v1/incidents") }

func list[T any](s *Server, path string) ([]T, error) {
	var items []T
	query := url.Values{"limit": {"1000"}}
	for {
		body, err := s.Get(path + "?" + query.Encode())
		if err != nil {
			return nil, err
		}
		var page struct {
			Items []T    `json:"items"`
			Next  string `json:"next"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, fmt.Errorf("decode %s: %w", path, err)
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		query.Set("cursor", page.Next)
	}
}
