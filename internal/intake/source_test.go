package intake

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/intake/source"
)

func TestEveryRouteTellsTheSamePod(t *testing.T) {
	const file = kilnPod + "_pottery_manager"
	id := "-" + strings.Repeat("0a", 32)
	want := post(t, shipped("a"), Limits{}).records[0].Source
	for route, got := range map[string]*collector{
		"tag":        post(t, `{"log":"a"}`, Limits{}, "X-Fluent-Tag", "kube.var.log.containers."+file+id+".log"),
		"short tag":  post(t, `{"log":"a"}`, Limits{}, "X-Fluent-Tag", "kube."+file+id+".log"),
		"path field": post(t, `{"log":"a","file":"/var/log/containers/`+file+id+`.log"}`, Limits{}, "X-Fluent-Tag", "tail.0"),
		"file":       readNamed(t, "saved/"+file+".log.gz"),
		"pod folder": readNamed(t, "/var/log/pods/pottery_"+kilnPod+"_11111111-2222-3333-4444-555555555555/manager/0.log"),
	} {
		if source := got.records[0].Source; source.ID() != want.ID() || source.Operator != "kiln-operator" {
			t.Errorf("%s: got %+v", route, source)
		}
	}
	if readNamed(t, "a/x.log").records[0].Source.ID() == readNamed(t, "b/x.log").records[0].Source.ID() {
		t.Error("two files are one source")
	}
}

func readNamed(t *testing.T, path string) *collector {
	t.Helper()
	var got collector
	if err := ReadFile(strings.NewReader("a"), path, Limits{}, &got); err != nil {
		t.Fatal(err)
	}
	return &got
}

func TestSourcesAreSafeToStore(t *testing.T) {
	pod := post(t, `{"log":"a","kubernetes":{"pod_name":"a\u0000b`+"\xff"+strings.Repeat("é", 900)+`"}}`, Limits{}).records[0].Source.Pod
	if !strings.HasPrefix(pod, "abé") || !utf8.ValidString(pod) || len(pod) > source.MaxField {
		t.Errorf("got %q", pod)
	}
}

func TestPodsWhoseBlocksStartAlikeStayApart(t *testing.T) {
	record := func(pod string) string {
		return `{"log":"a","kubernetes":{"host":"` + strings.Repeat("h", source.MaxField) + `","pod_name":"` + pod + `"}}`
	}
	var pods string
	for _, r := range post(t, record("x")+record("y")+record("x"), Limits{}).records {
		pods += r.Source.Pod
	}
	if pods != "xyx" {
		t.Errorf("got %s", pods)
	}
}
