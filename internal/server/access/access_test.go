package access

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"golang.org/x/crypto/bcrypt"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func htpasswd(t *testing.T, name, password string) string {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return name + ":" + strings.Replace(string(hash), "$2a$", "$2y$", 1) + "\n" // As htpasswd writes it.
}

func TestABadFileIsNamedButNotQuoted(t *testing.T) {
	user := htpasswd(t, "ada", "x")
	for _, test := range []struct{ tokens, users, says string }{
		{tokens: "# none\n", says: "no token"},
		{tokens: "east one\nsesame\n", says: "line 2"},
		{tokens: "east open sesame\n", says: "line 1"},
		{tokens: "east sesame\nwest sesame\n", says: "same token"},
		{users: "\n", says: "no user"},
		{users: "ada:sesame\n", says: "bcrypt"},
		{users: user + user, says: "same name"},
		{users: strings.Replace(user, "$04$", "$15$", 1), says: "cost"},
	} {
		path := write(t, filepath.Join(t.TempDir(), "file"), test.tokens+test.users)
		options := Options{TokensFile: path}
		if test.users != "" {
			options = Options{BasicAuthFile: path}
		}
		if _, err := New(options, "", zap.NewNop()); err == nil || !strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAChangedPasswordIsForgottenButABrokenFileChangesNothing(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "users"), htpasswd(t, "ada", "old"))
	core, logs := observer.New(zap.ErrorLevel)
	guard, err := New(Options{BasicAuthFile: path}, "", zap.New(core))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(password string, status int) {
		t.Helper()
		guard.reload()
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		request.SetBasicAuth("ada", password)
		guard.People(false)(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(reply, request)
		if reply.Code != status {
			t.Errorf("%s: got %d, want %d", password, reply.Code, status)
		}
	}
	expect("old", 200)
	write(t, path, "half a li")
	expect("old", 200)
	expect("new", 401)
	if logs.Len() != 1 {
		t.Errorf("want the broken file logged once, got %v", logs.All())
	}
	write(t, path, htpasswd(t, "ada", "new"))
	expect("old", 401)
	expect("new", 200)
}
