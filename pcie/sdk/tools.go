// Package sdk runs the vendor's command-line tools and reads what they print. They can hang, crash, leave
// children behind and mix log lines into their output; none of that reaches the caller as more than an error.
package sdk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"example.com/gctools/driver"
)

// CalledMarker is set in the environment of every tool that we run. The SDK's tools share our names, so a
// command of ours that finds it set has been mistaken for one of them, and must stop.
const CalledMarker = "GCTOOLS_CALLED_AS_SDK"

const (
	maxOutput = 16 << 20
	// exitGrace is how long a tool may take to die, or its children to let go of its output.
	exitGrace = 300 * time.Millisecond
)

// Tools are the programs in an SDK's bin folder.
type Tools struct {
	Dir string
	Env []string // NAME=VALUE pairs, added to our own environment
	// SkipMonitor spares a caller that only lists a Pod the wait for gc-monitor. No IPU of it is then known to be idle.
	SkipMonitor bool

	turn chan struct{} // held from the start of a query until its process is reaped
}

// New returns the tools in dir.
func New(dir string, env []string) *Tools {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &Tools{Dir: dir, Env: env, turn: make(chan struct{}, 1)}
}

// DirOnPath returns the folder on PATH that holds gc-inventory, the one tool whose name we do not share, or "".
func DirOnPath() string {
	path, err := exec.LookPath("gc-inventory")
	if err != nil {
		return ""
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && filepath.Base(target) == filepath.Base(path) {
		path = target // a link in /usr/local/bin would otherwise lead to our own tools
	}
	return filepath.Dir(path)
}

// Command prepares a tool to run in a process group of its own, which is killed when the context ends.
// Run it with Run.
func (t *Tools) Command(ctx context.Context, tool string, args ...string) (*exec.Cmd, error) {
	path := filepath.Join(t.Dir, tool)
	if isOurs(path) {
		return nil, fmt.Errorf("%w: %s belongs to gctools, not the SDK; name the SDK's own bin folder with --sdk-bin",
			driver.ErrUnsupported, path)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(append(os.Environ(), t.Env...), CalledMarker+"=1")
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = exitGrace
	return cmd, nil
}

// Run runs a command from Command, and leaves none of its children behind.
func Run(cmd *exec.Cmd) error {
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nobody is left
		reapGroup(cmd.Process.Pid)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it succeeded, and only a child held its output open
	}
	return err
}

// reapGroup waits for a tool's orphans, which are ours when we are a container's init.
func reapGroup(leader int) {
	for {
		if _, err := syscall.Wait4(-leader, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Query runs a tool and returns its standard output. Queries take turns, and one whose process cannot be killed
// keeps its turn, so that a stuck driver collects one such process rather than one per query.
func (t *Tools) Query(ctx context.Context, tool string, args ...string) ([]byte, error) {
	cmd, err := t.Command(ctx, tool, args...)
	if err != nil {
		return nil, err
	}
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%s was not run, since an earlier call is stuck: %w", tool, ctx.Err())
	}
	var stdout, stderr boundedBuffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	done := make(chan error, 1)
	go func() {
		err := Run(cmd)
		<-t.turn
		done <- err
	}()

	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(exitGrace):
			err = ctx.Err()
		}
	}
	switch {
	case err == nil:
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer in time: %w", tool, ctx.Err())
	case stdout.full || stderr.full:
		return nil, fmt.Errorf("%s printed more than %d MiB", tool, maxOutput>>20)
	}
	// Which stream the tools complain on is not known. Their JSON and tables may hold a process's arguments.
	complaint := lastLine(stderr.data)
	if complaint == "" && !bytes.ContainsAny(stdout.data, "{|") {
		complaint = lastLine(stdout.data)
	}
	return nil, fmt.Errorf("%s failed: %w%s", tool, err, complaint)
}

// Version returns the SDK's "Poplar version: 3.1.0" line.
func (t *Tools) Version(ctx context.Context) (string, error) {
	output, err := t.Query(ctx, "gc-info", "--version")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(output)) {
		if strings.HasPrefix(line, "Poplar version:") {
			return driver.Printable(strings.TrimSpace(line)), nil
		}
	}
	return "", errors.New("the SDK's gc-info printed no Poplar version")
}

// isOurs reports whether path is this very program. Another copy of it stops at CalledMarker.
func isOurs(path string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	tool, toolErr := os.Stat(path)
	running, runningErr := os.Stat(self)
	return toolErr == nil && runningErr == nil && os.SameFile(tool, running)
}

func lastLine(output []byte) string {
	output = bytes.TrimSpace(output)
	if len(output) == 0 {
		return ""
	}
	return ": " + driver.Printable(string(output[bytes.LastIndexByte(output, '\n')+1:]))
}

type boundedBuffer struct {
	data []byte
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > maxOutput; b.full {
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
