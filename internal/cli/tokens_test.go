package cli

import (
	"strings"
	"testing"
)

func TestATokenIsPickedFromTheServersFile(t *testing.T) {
	const two = "# shippers\neast old\nwest other # since May\r\n\neast new\n"
	for _, test := range []struct{ content, cluster, token, fault string }{
		{content: "east old\neast new", token: "new"},
		{content: two, cluster: "east", token: "new"},
		{content: two, cluster: "west", token: "other"},
		{content: two, fault: "name this one with --cluster"},
		{content: two, cluster: "north", fault: `no token for the cluster "north"`},
		{content: "one\ntwo\n", fault: "must hold one token"},
		{content: "east old\nthree odd words\n", fault: "must hold one token"},
	} {
		f := flags{Cluster: test.cluster, clusterGiven: test.cluster != ""}
		token, err := f.pickToken(test.content)
		if token != test.token || (err == nil) != (test.fault == "") || err != nil && !strings.Contains(err.Error(), test.fault) {
			t.Errorf("%+v: got %q, %v", test, token, err)
		}
	}
}
