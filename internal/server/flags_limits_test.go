package server

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]byteSize{
		"65536": 65536, "+7B": 7, "512KiB": 512 << 10, "64MiB": 64 << 20, "64Mi": 64 << 20, "2GiB": 2 << 30, "3KB": 3e3, "3MB": 3e6, "3GB": 3e9,
		"": 0, "0": 0, "-1": 0, "MiB": 0, "64 pages": 0, "9EiB": 0, "1,5MB": 0,
	} {
		var got byteSize
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
