// Package e2e tests the commands as users run them. Each folder of testdata holds one command's testscript files.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/gctools/internal/commands"
	"example.com/gctools/internal/commands/cli"
)

// TestMain puts the commands on PATH, for scripts and for Go tests that start them with os/exec.
func TestMain(m *testing.M) {
	if err := os.Setenv("GORACE", noExitPause); err != nil {
		panic(err)
	}
	mains := map[string]func(){}
	for _, app := range commands.All() {
		mains[app.Name] = func() { cli.Main(app) }
	}
	testscript.Main(m, mains)
}

const checkout = "../.."

// noExitPause turns off the race detector's one-second wait at the exit of each command.
const noExitPause = "atexit_sleep_ms=0"

func TestScripts(t *testing.T) {
	dirs, err := filepath.Glob("testdata/gc-*")
	if err != nil {
		t.Fatal(err)
	}
	top, err := filepath.Abs(checkout)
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
					env.Setenv("CHECKOUT", top)
					env.Setenv("GC_SIM_DIR", filepath.Join(env.WorkDir, "sim"))
					return nil
				},
			})
		})
	}
}
