//go:build cluster && linux

package guest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/gctools/test/kernel/vm"
)

// startDaemon runs a server until the test ends or stop is called, and shows the end of its log if the test fails.
// Like systemd, it starts the server again if that exits, as the API server does when a loaded machine delays its start.
func startDaemon(t *testing.T, name string, args ...string) (stop func()) {
	log, err := os.Create("/var/log/" + name + ".log")
	vm.Must(err)
	showOnFailure(t, log.Name())

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			cmd := exec.CommandContext(ctx, name, args...)
			cmd.Stdout = log
			cmd.Stderr = log
			err := cmd.Run()
			select {
			case <-ctx.Done():
				return
			case <-time.After(5 * time.Second):
				t.Logf("starting %s again after %v", name, err)
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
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
