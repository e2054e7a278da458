package record

import "testing"

func TestFrames(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"example.org/kiln/internal.(*Firing[...]).Reconcile.func2.1", "main.main()", "runtime.goexit",
			"example.org/kiln.(*Firing).Heat(0xc000123, {0x1a2b?, 0x0}, {{...}, _})", "panic({0x17c, 0x2a})",
			"\t/src/kiln/firing.go:41", "    example.org/kiln@v1.2.0/firing.go:41 +0x1d", "/mod/[hidden address]/a.go:7",
			"\tC:/src/a.go:3", "goroutine 71 [running]:", "created by example.org/kiln.Start in goroutine 1",
		},
		false: {
			"", "done.", "starting", "panic: too hot", `{"caller":"a.go:1"}`, "07:08:09 INFO a.go:1", "level=info caller=a.go:1",
			"I0506 07:08:09.1 1 a.go:1] fired", "failed at a.go:1", "goroutine leak found", "created by hand", "main.run\n\ta.go:1",
		},
	} {
		for _, line := range lines {
			if IsFrame([]byte(line)) != want {
				t.Errorf("isFrame(%q) = %t", line, !want)
			}
		}
	}
}
