package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkeleton(t *testing.T) {
	t.Setenv("GC_SIM_DIR", t.TempDir())
	var out strings.Builder
	report := t.TempDir()
	if err := run(t.Context(), &out, report); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Attached to simulated IPU 0", "All 200000 elements came back 10 higher", "loopBody"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if _, err := os.Stat(filepath.Join(report, "report.html")); err != nil {
		t.Error(err)
	}
}
