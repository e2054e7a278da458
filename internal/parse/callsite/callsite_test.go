package callsite_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/parse/callsite"
)

func TestInStack(t *testing.T) {
	const framework = "sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller).Reconcile\n\t/mod/cr/controller.go:1\n"
	for stack, want := range map[string]string{
		framework: "",
		framework + "runtime.goexit\n\t/opt/go/src/runtime/asm_amd64.s:1700":                 "",
		framework + "sky.test/k/internal/fly.Up\n\t/workspace/internal/fly/up.go:31 +0x1d":   "internal/fly/up.go:31",
		"sky.test/k/internal/fly.Up\n\tsky.test/k/internal/fly/up.go:31":                     "internal/fly/up.go:31",
		"sky.test/k/pkg/a/b.Up\n\t/go/pkg/mod/sky.test/k@v1.2.0/pkg/a/b/up.go:4":             "pkg/a/b/up.go:4",
		"runtime.gopanic\n\t/opt/go/src/runtime/panic.go:7\nk/fly.Up\n\t/home/k/fly/up.go:2": "fly/up.go:2",
		"sky.test/k/vendor/other.test/lib.F\n\t/k/vendor/other.test/lib/f.go:3":              "",
	} {
		if got := string(callsite.InStack([]byte(stack))); got != want {
			t.Errorf("%q: got %q, want %q", stack, got, want)
		}
	}
}

func TestOfCaller(t *testing.T) {
	for caller, want := range map[string]string{
		"controller/kite.go:12":        "controller/kite.go:12",
		"controller/controller.go:329": "",
		"zapr@v1.3.0/zapr.go:9":        "",
		"kite.go":                      "",
	} {
		if got := string(callsite.OfCaller([]byte(caller))); got != want {
			t.Errorf("%q: got %q, want %q", caller, got, want)
		}
	}
}
