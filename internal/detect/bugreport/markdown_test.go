package bugreport

import "testing"

func TestPeoplesAddressesAreLeftOut(t *testing.T) {
	const machines = "git@git.test:a.git ci@shop.iam.gserviceaccount.com api@v0.1.0-rc.one/a.go tool@sha256:ab"
	for text, want := range map[string]string{
		`User "oidc:ann.lee+ops@mail.example.test" cannot`: `User "oidc:[e-mail]" cannot`,
		"GET /users/bo%40example.test.":                    "GET /users/[e-mail].",
		machines:                                           machines,
	} {
		if got := code(text); got != "`"+want+"`" {
			t.Errorf("in a span: got %s, want %s", got, want)
		}
		if got := fenced(text); got != "```text\n"+want+"\n```" {
			t.Errorf("in a block: got %s, want %s", got, want)
		}
	}
	if got, want := Prose("It lost to ann@example.test."), "It lost to `[e-mail]`."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
