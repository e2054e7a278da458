package cli_test

import "testing"

func TestMarkdownOutput(t *testing.T) {
	run(t, "GET /index.html 200\n", "-o", "markdown").want(t, 0, "# No bug to report", "nothing recognised")
	run(t, "", "-o", "markdown", "--explain").want(t, 2, "", "cannot be used with --server or --explain")
}
