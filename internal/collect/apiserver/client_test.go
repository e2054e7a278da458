package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var configMaps = Query{Resource: schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}}

// connect starts a server that wants a token that ends in ".c", and connects as a kubeconfig's user.
func connect(t *testing.T, user string, serve http.HandlerFunc) (*Client, error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.Header.Get("Authorization"), ".c"):
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/api":
			fmt.Fprint(w, `{"versions":["v1"]}`)
		default:
			serve(w, r)
		}
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c","user":"u","namespace":"yard"}}],
		"clusters":[{"name":"c","cluster":{"server":%q,"insecure-skip-tls-verify":true}}],"users":[{"name":"u","user":%s}]}`, server.URL, user)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Connect(t.Context(), Options{Kubeconfig: path})
}

// answering returns a client whose requests get the answers in turn. An answer is the part of the
// query that is expected, a space, and a body or a status code.
func answering(t *testing.T, answers ...string) *Client {
	var next atomic.Int32
	client, err := connect(t, `{"token":"a.b.c"}`, func(w http.ResponseWriter, r *http.Request) {
		query, answer, _ := strings.Cut(answers[next.Add(1)-1], " ")
		if !strings.Contains(r.URL.RawQuery, query) {
			t.Errorf("got %s, want %s", r.URL, query)
		}
		var code int
		if _, err := fmt.Sscan(answer, &code); err == nil {
			if code == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "0")
			}
			w.WriteHeader(code)
		}
		fmt.Fprint(w, answer)
	})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestEachKindOfLoginWorks(t *testing.T) {
	const credential = `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"a.b.c"}}`
	for _, user := range []string{
		fmt.Sprintf(`{"exec":{"apiVersion":"client.authentication.k8s.io/v1","interactiveMode":"Never","command":"echo","args":[%q]}}`, credential),
		// The token's middle is {"exp":99999999999}, so it needs no renewal.
		`{"auth-provider":{"name":"oidc","config":{"client-id":"me","idp-issuer-url":"https://127.0.0.1","id-token":"a.eyJleHAiOjk5OTk5OTk5OTk5fQ.c"}}}`,
	} {
		if client, err := connect(t, user, nil); err != nil || client.DefaultNamespace() != "yard" {
			t.Errorf("%s: %v", user, err)
		}
	}
	if _, err := connect(t, `{"token":"old"}`, nil); err == nil || !strings.Contains(err.Error(), "log in again") {
		t.Errorf("got %v", err)
	}
}

func TestAListIsPagedAndOutlastsThrottling(t *testing.T) {
	client := answering(t,
		`limit=500 {"kind":"ConfigMapList","apiVersion":"v1","metadata":{"continue":"more"},"items":[{"metadata":{"name":"a"}}]}`,
		`continue=more 429`,
		`continue=more {"items":[{"kind":"Kiln"}],"metadata":{}}`,
		`limit=500 {"items":[]`)
	var got []string
	err := client.List(t.Context(), configMaps, func(object []byte) error {
		got = append(got, string(object))
		return nil
	})
	if want := []string{`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`, `{"kind":"Kiln"}`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if client.List(t.Context(), configMaps, nil) == nil {
		t.Error("a list that was cut short passed for a whole one")
	}
}

func TestSecretsAreNeverAskedFor(t *testing.T) {
	client, secrets := answering(t), Query{Resource: schema.GroupVersionResource{Version: "v1", Resource: "secrets"}}
	for _, err := range []error{client.List(t.Context(), secrets, nil), client.Follow(t.Context(), secrets, nil), client.Check(t.Context(), secrets)} {
		if !errors.Is(err, ErrSecrets) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := client.Logs(t.Context(), "yard", "a/b", nil); err == nil {
		t.Error("a name with a slash was taken")
	}
}

type calls []string

func (c *calls) Put([]byte)          { *c = append(*c, "put") }
func (c *calls) Delete([]byte)       { *c = append(*c, "delete") }
func (c *calls) BeginList()          { *c = append(*c, "begin") }
func (c *calls) EndList()            { *c = append(*c, "end") }
func (c *calls) SetOutage(err error) { *c = append(*c, fmt.Sprint("outage=", err != nil)) }

func TestFollowResumesAndListsAgain(t *testing.T) {
	client := answering(t,
		`limit {"metadata":{"resourceVersion":"1"},"items":[{}]}`,
		`resourceVersion=1 {"type":"DELETED","object":{}}{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"2"}}}{"type":"ADD`,
		`resourceVersion=2 503`,
		`resourceVersion=2 {"type":"ERROR","object":{"code":410,"reason":"Expired"}}`,
		`limit {"metadata":{"resourceVersion":"9"},"items":null}`,
		`resourceVersion=9 403`)
	var got calls
	err := client.Follow(t.Context(), configMaps, &got)
	if want := "begin put end outage=false delete outage=true outage=false begin end"; strings.Join(got, " ") != want || !apierrors.IsForbidden(err) || Verb(err) != "watch" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheClockMovesOnlyIfItDisagrees(t *testing.T) {
	local := time.Date(2026, 3, 2, 9, 0, 0, 5e8, time.UTC)
	for ahead, want := range map[time.Duration]time.Duration{0: 0, time.Hour: time.Hour - time.Second/2, -time.Hour: -time.Hour + time.Second/2} {
		var clock serverClock
		if clock.adjust(local.Add(ahead).Truncate(time.Second), local, local); clock.offset != want {
			t.Errorf("%s ahead: the offset is %s", ahead, clock.offset)
		}
	}
}
