//go:build cluster && linux

package guest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

// startDaemon runs a server as a unit until the test ends or stop is called, and shows the end of its log if the test
// fails. systemd starts it again if it exits, as the API server does when a loaded machine delays its start.
func startDaemon(t *testing.T, name string, args ...string) (stop func()) {
	return startNamedDaemon(t, name, name, args...)
}

// startNamedDaemon gives the unit and its log another name than the command's.
func startNamedDaemon(t *testing.T, name, command string, args ...string) (stop func()) {
	log := "/var/log/" + name + ".log"
	showOnFailure(t, log)
	unit := "test-" + name
	signal := "SIGKILL"
	if command == "slurmctld" { // It must save its state for the next boot.
		signal = "SIGTERM"
	}
	run := []string{
		"--quiet", "--collect", "--unit=" + unit, "--setenv=GOGC", "--property=StandardOutput=append:" + log,
		"--property=Restart=always", "--property=RestartSec=5", "--property=KillSignal=" + signal,
		"--property=Delegate=yes", // as in the units of slurmd and containerd
	}
	vm.Run(t, "systemd-run", slices.Concat(run, []string{command}, args)...)
	stop = sync.OnceFunc(func() { vm.Run(t, "systemctl", "stop", unit) })
	t.Cleanup(stop)
	return stop
}

// showJournalOnFailure prints what our units have logged in this boot, if the test fails.
func showJournalOnFailure(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(outputOf("journalctl", "--boot", "--lines=100", "--no-pager", "--unit=gc-*")())
		}
	})
}

// showOnFailure prints the last lines of each log that matches a pattern, if the test fails.
func showOnFailure(t *testing.T, pattern string) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		const shown = 40
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			lines := strings.Split(read(path), "\n")
			t.Logf("the end of %s:\n%s", path, strings.Join(lines[max(0, len(lines)-shown):], "\n"))
		}
	})
}

// outputOf returns a function for vm.Await, which runs a command that may fail at first.
func outputOf(name string, args ...string) func() string {
	return func() string {
		output, _ := exec.Command(name, args...).CombinedOutput()
		return string(output)
	}
}
