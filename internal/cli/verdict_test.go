package cli_test

import (
	"strings"
	"testing"
)

func TestFailOnUnknown(t *testing.T) {
	failed := calm("east") + strings.Replace(passes("east", 9, 1, 0), `"info"`, `"error","error":"the door is open"`, 1)
	run(t, failed).want(t, 0, "UNKNOWN", "")
	run(t, failed, "--fail-on-unknown").want(t, 1, "door is open", "")
	run(t, failed, "--output", "json").want(t, 0, `"state": "unknown"`, "")
	run(t, failed, "--output", "markdown").want(t, 0, "door is open", "")
	run(t, "hello\n", "--fail-on-unknown").want(t, 1, "UNKNOWN", "nothing recognised")
	run(t, calm("east"), "--fail-on-unknown").want(t, 0, "OK", "")
	run(t, looping(), "--fail-on-unknown").want(t, 0, "WARNING", "")
	run(t, "", "--fail-on-unknown", "--explain").want(t, 2, "", "needs a report")
}
