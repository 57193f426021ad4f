package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"example.com/gctools/driver"
)

// Cmd is a tool that is ready for Run.
type Cmd struct {
	Path           string
	Stdout, Stderr io.Writer

	ctx        context.Context
	tools      *Tools
	args       []string
	env        []string    // added after that of the tools
	restricted restriction // set by Run
}

// Command prepares a tool to run in a process group of its own, which is killed when the context ends.
//
// A tool that anyone but root can change never gets our privileges. If we are root, it runs as the one user who can
// change it; if there are more, the error wraps driver.ErrNotPermitted. If we hold capabilities, it runs with none.
func (t *Tools) Command(ctx context.Context, tool string, args ...string) (*Cmd, error) {
	cmd, err := t.newCmd(ctx, tool, args)
	if err != nil {
		return nil, err
	}
	_, err = t.restrictionFor(ctx, cmd.Path)
	if err != nil {
		return nil, err
	}
	return cmd, nil
}

func (t *Tools) newCmd(ctx context.Context, tool string, args []string) (*Cmd, error) {
	path := filepath.Join(t.Dir, tool)
	if isOurs(path) {
		return nil, notSDKToolError(path)
	}
	return &Cmd{Path: path, ctx: ctx, tools: t, args: args}, nil
}

func notSDKToolError(path string) error {
	return driver.NameSDK.Errorf("%w: %s belongs to gctools, not the SDK", driver.ErrUnsupported, path)
}

// Run runs a command from Command, and leaves none of its children behind. It checks again who can change the tool.
// A tool that exited with 0 has succeeded, even if the context had ended by the time we noticed.
func Run(cmd *Cmd) error {
	var err error
	cmd.restricted, err = cmd.tools.restrictionFor(cmd.ctx, cmd.Path)
	if err != nil {
		return err
	}
	process := cmd.process()
	if cmd.restricted.reason != "" && cmd.restricted.account == nil {
		err = runWithoutCapabilities(process)
	} else {
		err = process.Run()
	}
	if process.Process == nil {
		// EINVAL means that the owner has no uid in our user namespace.
		denied := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL)
		if denied && cmd.restricted.reason != "" {
			return cmd.restricted.explain(fmt.Errorf("%w: %w", driver.ErrNotPermitted, err))
		}
		return err
	}
	_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) // Usually nobody is left.
	reap(-process.Process.Pid)
	if state := process.ProcessState; state != nil {
		cmd.tools.used.Add(int64(state.UserTime() + state.SystemTime()))
	}

	if process.ProcessState.ExitCode() == CalledExitCode {
		return notSDKToolError(cmd.Path)
	}
	// ErrWaitDelay means that only a child held the output open.
	onlyLate := errors.Is(err, exec.ErrWaitDelay) || cmd.ctx.Err() != nil
	if onlyLate && process.ProcessState != nil && process.ProcessState.Success() {
		return nil
	}
	return err
}

func (c *Cmd) process() *exec.Cmd {
	process := exec.CommandContext(c.ctx, c.Path, c.args...)
	process.Stdout = c.Stdout
	process.Stderr = c.Stderr
	process.SysProcAttr = ownGroup()
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.WaitDelay = exitGrace

	env := os.Environ()
	if c.restricted.account != nil {
		env = c.restricted.account.environment()
		process.SysProcAttr.Credential = &c.restricted.account.credential
	}
	process.Env = slices.Concat(env, c.tools.Env, c.env, []string{CalledMarker + "=1"})

	if c.restricted.reason != "" {
		// With our terminal, the tool could read what is typed there, or type commands of its own.
		process.SysProcAttr.Setpgid = false
		process.SysProcAttr.Setsid = true
		process.Stdout = throughPipe(c.Stdout)
		process.Stderr = throughPipe(c.Stderr)
	}
	return process
}

// throughPipe hides from os/exec that a writer is a file, so that the tool does not get its descriptor.
func throughPipe(w io.Writer) io.Writer {
	file, isFile := w.(*os.File)
	if !isFile {
		return w
	}
	return struct{ io.Writer }{file}
}

// reap waits for a child, or with a negative pid for a process group. A tool's orphans are our children when we have
// adopted them, or are a container's init.
func reap(pid int) {
	for {
		_, err := syscall.Wait4(pid, nil, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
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
