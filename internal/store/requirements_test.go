package store

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestAMissingRightIsNamedAndTheAdviceWorks(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer func() { _ = admin.Close(t.Context()) }()
	role := admin.Config().Database + "_user"
	after := func(sql string) string {
		t.Helper()
		_, err := admin.Exec(t.Context(), sql)
		must(t, err)
		s, err := Open(t.Context(), Options{URL: url + "&role=" + role})
		if err != nil {
			return err.Error()
		}
		s.Close()
		return "started"
	}
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	expect(after(`CREATE ROLE `+role+`; REVOKE CREATE ON SCHEMA public FROM PUBLIC`), `lacks CREATE on the schema "public"`)
	refusal := after(`REVOKE USAGE ON SCHEMA public FROM PUBLIC`)
	expect(refusal, "no schema in its search_path")
	_, advice, _ := strings.Cut(refusal, "run: ")
	expect(after(advice), "started")
	expect(after(`REASSIGN OWNED BY `+role+` TO CURRENT_USER`), "must own loopwatch's tables")
	url += "&dbname=missing"
	expect(after(`SELECT`), "was refused by Postgres")
}
