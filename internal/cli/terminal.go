package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/loopwatch/loopwatch/internal/cli/report"
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func canRedraw(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

// screenOf describes a terminal. For a file or a pipe, it returns no colour and no width.
func screenOf(w io.Writer) report.Screen {
	f, ok := w.(*os.File)
	if !ok {
		return report.Screen{}
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return report.Screen{}
	}
	return report.Screen{Width: width, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}
