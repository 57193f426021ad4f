// Package e2e tests the commands as users run them. Each folder of testdata holds one command's testscript files.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/commands/gcexporter"
	"example.com/gctools/internal/commands/gcinfo"
	"example.com/gctools/internal/commands/gcmonitor"
	"example.com/gctools/internal/commands/gcreset"
	"example.com/gctools/internal/commands/gcrun"
	"example.com/gctools/internal/commands/gcsim"
)

// TestMain puts the commands on PATH, for scripts and for Go tests that start them with os/exec.
func TestMain(m *testing.M) {
	if err := os.Setenv("GORACE", noExitPause); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){
		"gc-exporter": func() { cli.Main(gcexporter.App()) },
		"gc-info":     func() { cli.Main(gcinfo.App()) },
		"gc-monitor":  func() { cli.Main(gcmonitor.App()) },
		"gc-run":      func() { cli.Main(gcrun.App()) },
		"gc-reset":    func() { cli.Main(gcreset.App()) },
		"gc-sim":      func() { cli.Main(gcsim.App()) },
	})
}

// noExitPause spares each command the second that the race detector waits before it exits.
const noExitPause = "atexit_sleep_ms=0"

func TestScripts(t *testing.T) {
	dirs, err := filepath.Glob("testdata/gc-*")
	if err != nil {
		t.Fatal(err)
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir: dir, Cmds: scriptCommands, RequireExplicitExec: true, UpdateScripts: os.Getenv("UPDATE") != "",
				Setup: func(env *testscript.Env) error {
					env.Setenv("GORACE", noExitPause)
					env.Setenv("CHECKOUT", checkout)
					env.Setenv("GC_SIM_DIR", filepath.Join(env.WorkDir, "sim"))
					return nil
				},
			})
		})
	}
}
