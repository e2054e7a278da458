package kube

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestIsResourceOf(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"kites", "Kite"}: true, {"boxes", "Box"}: true, {"sentries", "Sentry"}: true, {"relays", "Relay"}: true,
		{"sheep", "Sheep"}: true, {"searchindices", "SearchIndex"}: true, {"analyses", "Analysis"}: true,
		{"shelves", "Shelf"}: true, {"kitestrings", "Kite"}: false, {"kites", "KiteString"}: false,
		{"", ""}: false, {"s", ""}: false, {"", "Kite"}: false,
	} {
		if got := IsResourceOf(pair[0], pair[1]); got != want {
			t.Errorf("IsResourceOf(%q, %q) = %t", pair[0], pair[1], got)
		}
	}
}

func TestBuiltinsAreFoundByKindAndResource(t *testing.T) {
	for _, want := range builtins {
		byKind, _ := BuiltinNamed(want.Kind)
		byResource, _ := BuiltinNamed(want.Resource)
		if byKind != want || byResource != want || !IsResourceOf(want.Resource, want.Kind) {
			t.Errorf("%+v: found %+v and %+v", want, byKind, byResource)
		}
	}
}

func TestBuiltinOf(t *testing.T) {
	for given, want := range map[model.Type]bool{
		{Kind: "Node"}: true,
		{Resource: "nodes", Group: model.Stated("")}:     true,
		{Kind: "Node", Group: model.Stated("disk.test")}: false,
		{Kind: "Kite"}: false,
		{}:             false,
	} {
		if _, got := BuiltinOf(given); got != want {
			t.Errorf("BuiltinOf(%+v) found = %t", given, got)
		}
	}
}
