package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each capture in testdata must give the output that is saved beside it. Those named made-up are of package
// hosttree's hosts, not of real ones.
func TestCaptures(t *testing.T) {
	archives, err := filepath.Glob("testdata/captures/*.tar.gz")
	if err != nil || len(archives) == 0 {
		t.Fatal("no captures", err)
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			const script = `tar -xzf "$0" -C "$1" && for flag in '' --topology -i; do gc-info --root "$1" $flag; done`
			got, err := exec.Command("sh", "-ec", script, archive, t.TempDir()).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, got)
			}
			saved := strings.TrimSuffix(archive, ".tar.gz") + ".txt"
			if os.Getenv("UPDATE") != "" {
				err = os.WriteFile(saved, got, 0o644)
			}
			if want, readErr := os.ReadFile(saved); err != nil || readErr != nil || string(got) != string(want) {
				t.Errorf("the output differs from %s (%v, %v):\n%s", saved, err, readErr, got)
			}
		})
	}
}
