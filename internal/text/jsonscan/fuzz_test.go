package jsonscan

import (
	"encoding/json"
	"testing"
)

// FuzzMembers checks that the walk ends on anything, and finds every member of valid JSON.
func FuzzMembers(f *testing.F) {
	f.Add([]byte(`{"a":"\\","b":[1,{"c":"}"}], "a" : null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		found := map[string]string{}
		members := Object(data)
		for last := 0; members.Next(); last = members.Offset() {
			if members.Offset() <= last {
				t.Fatalf("stuck at %d", last)
			}
			found[string([]rune(string(AppendUnescaped(nil, members.Key))))] = string(members.Value)
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil {
			return
		}
		for key, value := range want {
			if found[key] != string(value) || !members.Closed() {
				t.Errorf("%q is %q, want %q", key, found[key], value)
			}
		}
	})
}
