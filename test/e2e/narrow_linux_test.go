package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// These lines stay whole, since they may hold a command that the reader will copy.
var noteOrFinding = regexp.MustCompile(`^(gc-[a-z]+: |IPU \d|    remedy: )`)

// The tables of every day, and the help, have no line that a terminal of 80 columns would break in the middle of a word.
func TestOutputFitsANarrowTerminal(t *testing.T) {
	for line, want := range map[string]string{
		"gc-info --sim c600x8": "No room for SERIAL:",
		"gc-info --sim demo":   "No room for SERIAL, LINK",
		"gc-jobs --sim demo":   "No room for",
		"gc-card --help":       "--expect N",
		"gc-info --help":       "--expect N",
		"gc-monitor --help":    "--expect N",
		`sh -c 'gc-card drain 3 --reason "its fan rattles, ticket 4711" && gc-card'`:  "No room for SERIAL:",
		"sh -c 'gc-sim fault 3 wedged && gc-reset --unhealthy && gc-reset --history'": "prompted by",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			session := atPrompt(t, line, "GC_SIM=c600x8")
			if err := session.Wait(); err != nil {
				t.Fatal(err)
			}
			output := string(session.Take())
			if !strings.Contains(output, want) {
				t.Errorf("no %q in:\n%s", want, output)
			}
			for row := range strings.SplitSeq(output, "\r\n") {
				if len(row) > 80 && !noteOrFinding.MatchString(row) {
					t.Errorf("too wide: %s", row)
				}
			}
		})
	}
}
