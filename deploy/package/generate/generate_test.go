package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// Each file is given to the program that reads it, where that is installed.
func TestTheRealReaders(t *testing.T) {
	share := t.TempDir()
	if err := generate(share); err != nil {
		t.Fatal(err)
	}
	bash := func(words string) string {
		return `. bash-completion/completions/gc-sim; COMP_WORDS=(gc-sim ` + words + `)
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gc_sim; echo "${COMPREPLY[@]}"`
	}
	// zsh completes only at a terminal, so it gets one, and the completed line is echoed.
	const zsh = `zmodload zsh/zpty; zpty shell zsh -f
		zpty -w shell 'fpath=($PWD/zsh/site-functions $fpath); autoload compinit; compinit -u -D; echo SET"UP"'
		zpty -r shell line '*SETUP*'
		zpty -w shell $'gc-sim hold --lo\t\C-aecho RE"SULT" '
		zpty -r shell line '*RESULT*'$'\n'; print -r -- $line`
	for _, c := range []struct{ reader, script, want string }{
		{"bash", bash("hold --lo"), "--load\n"},
		{"bash", bash("cl"), "clear\n"},
		{"bash", bash("--sim c6"), "c600x8\n"},
		{"zsh", zsh, "RESULT gc-sim hold --load"},
		{"fish", `source fish/vendor_completions.d/gc-info.fish; complete -C 'gc-info --heal'`, "--health\tprint each finding"},
		{"fish", `source fish/vendor_completions.d/gc-sim.fish; complete -C 'gc-sim hold --lo'`, "--load\t"},
		{"man", `for page in man/man1/*; do man --warnings -l "$page"; done`, "\n         gc-sim fault 3 hot\n"},
	} {
		t.Run(c.reader, func(t *testing.T) {
			if _, err := exec.LookPath(c.reader); err != nil || c.reader == "man" && runtime.GOOS != "linux" {
				t.Skip(c.reader, "is not installed")
			}
			shell := strings.Replace(c.reader, "man", "sh", 1)
			cmd := exec.CommandContext(t.Context(), shell, "-c", c.script)
			cmd.Dir = share
			cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "MANWIDTH=200", "LC_ALL=C", "TERM=dumb")
			output, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(output), c.want) || strings.Contains(string(output), "troff:") {
				t.Errorf("got %v and %q, want %q", err, output, c.want)
			}
		})
	}
}
