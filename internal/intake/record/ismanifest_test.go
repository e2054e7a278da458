package record

import "testing"

func TestIsManifest(t *testing.T) {
	for text, want := range map[string]bool{
		`{"kind":"EventList","apiVersion":"v1","metadata":{},"items":[]}`:             true,
		`{"apiVersion":"v1","items":[],"kind":"List","metadata":{}}`:                  true,
		`{"apiVersion":"v1","count":2,"kind":"Event","message":"hot","metadata":{}}`:  true,
		`{"level":"info","apiVersion":"v1","kind":"Kiln","metadata":{},"msg":"hot"}`:  false,
		`{"apiVersion":"v1","kind":"Kiln","level":"info","msg":"hot","name":"k"}`:     false,
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","verb":1}`: false,
		"apiVersion: v1": false,
	} {
		if got := (&Record{Text: []byte(text)}).IsManifest(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
