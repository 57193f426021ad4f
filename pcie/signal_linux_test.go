package pcie

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

// The made-up process has the pid of a child of ours, so a signal by number would show, and harm nobody.
func TestSignalGoesThroughProc(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	host, backend := newHost(t, hosttree.Options{IPUs: 1})
	describe := func() driver.Holder {
		process, _ := backend.finder.Process(t.Context(), pid)
		return process.Holder
	}

	host.Start(hosttree.Process{PID: pid})
	if err := backend.Signal(describe(), syscall.SIGKILL); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("to a made-up process: %v", err)
	}

	host.End(pid)
	if err := os.Symlink("/proc/"+strconv.Itoa(pid), host.Root+"/proc/"+strconv.Itoa(pid)); err != nil {
		t.Fatal(err)
	}
	holder := describe()
	if err := backend.Signal(holder, syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	waitErr := child.Wait()
	if child.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("the child ended with %v", waitErr)
	}
	if err := backend.Signal(holder, syscall.SIGTERM); err != nil {
		t.Errorf("to one that has ended: %v", err)
	}
}
