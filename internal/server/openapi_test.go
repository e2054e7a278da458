package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/server/metrics"
	"github.com/loopwatch/loopwatch/internal/server/receive"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func startWithOpenAPI(t *testing.T) (*service, *openapi3.T) {
	t.Helper()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	spec, err := openapi3.NewLoader().LoadFromData([]byte(s.expect("GET /api/v1/openapi.yaml", "", 200)))
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, spec
}

func TestOpenAPIHasEveryRouteAndFilter(t *testing.T) {
	t.Parallel()
	s, spec := startWithOpenAPI(t)
	router, err := s.routes(&receive.Ingester{}, metrics.New(s.store, "", metrics.Alerting{}, s.options.Logger))
	if err != nil {
		t.Fatal(err)
	}
	var served, described []string
	_ = chi.Walk(router.(chi.Routes), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if strings.Contains(path, "/v1/") {
			served = append(served, method+" "+strings.Replace(path, "*", "{cluster}", 1))
		}
		return nil
	})
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(served)
	slices.Sort(described)
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("routes (-served +described):\n%s", diff)
	}
	for _, name := range query.FilterNames() {
		if spec.Paths.Value("/api/v1/incidents").Get.Parameters.GetByInAndName("query", name) == nil {
			t.Errorf("the filter %s is not described", name)
		}
	}
}

func TestAnswersFitOpenAPI(t *testing.T) {
	t.Parallel()
	s, spec := startWithOpenAPI(t)
	check := func(method, path, id, body string) {
		var answer any
		if err := json.Unmarshal([]byte(s.expect(method+" "+strings.Replace(path, "{id}", id, 1), body, 200)), &answer); err != nil {
			t.Fatal(err)
		}
		schema := spec.Paths.Value(path).GetOperation(method).Responses.Status(200).Value.Content.Get("application/json").Schema.Value
		if err := schema.VisitJSON(answer); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		checkFieldsDescribed(t, path, answer, schema)
	}
	check("POST", "/api/v1/logs", "", passes("bell", 400))
	s.settle()
	firstID := func(of string) string { return list[struct{ ID string }](s, of).Items[0].ID }
	check("POST", "/api/v1/problems/{id}/mute", firstID("problems"), `{"reason": "known", "for": "2d"}`)
	check("GET", "/api/v1/verdict", "", "")
	check("GET", "/api/v1/sources", "", "")
	check("GET", "/api/v1/clusters", "", "")
	for _, of := range []string{"objects", "incidents", "problems"} {
		check("GET", "/api/v1/"+of, "", "")
		check("GET", "/api/v1/"+of+"/{id}", firstID(of), "")
	}
}

// checkFieldsDescribed is needed because the schemas are open, so that clients accept later fields.
func checkFieldsDescribed(t *testing.T, path string, value any, schema *openapi3.Schema) {
	t.Helper()
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			checkFieldsDescribed(t, path, item, schema.Items.Value)
		}
	case map[string]any:
		for name, field := range value {
			owner := schema
			for owner.Properties[name] == nil && len(owner.AllOf) > 0 {
				owner = owner.AllOf[0].Value
			}
			if described := owner.Properties[name]; described != nil {
				checkFieldsDescribed(t, path+"."+name, field, described.Value)
			} else if len(schema.Properties) > 0 {
				t.Errorf("%s.%s is not described", path, name)
			}
		}
	}
}
