package jobexec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/schedulers"
)

// Command is a running command, which has this process's open files and process group.
type Command struct {
	PID int
	// Ended is closed when the command has ended.
	Ended chan struct{}

	process *os.Process
	status  *syscall.WaitStatus // set before Ended is closed; nil if it is unknown
}

// startCommand starts a command with GCDA_MONITOR=1, unless that variable is set. It calls onChange whenever the
// command is stopped or continued, and when it has ended.
func startCommand(args []string, onChange func(status syscall.WaitStatus)) (*Command, error) {
	env := os.Environ()
	if _, isSet := os.LookupEnv(schedulers.MonitorVariable); !isSet {
		env = append(env, schedulers.MonitorVariable+"=1")
	}
	adoptOrphans()
	c := &Command{Ended: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel would take the end of the thread that started the command for the end of its parent.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		c.process, err = startProgram(args, env)
		started <- err
		if err == nil {
			c.wait(onChange)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.PID = c.process.Pid
	go reapOrphans(c.PID, c.Ended)
	return c, nil
}

func (c *Command) wait(onChange func(status syscall.WaitStatus)) {
	defer close(c.Ended)
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(c.process.Pid, &status, syscall.WUNTRACED|syscall.WCONTINUED, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		onChange(status)
		if err != nil {
			return
		}
		if status.Exited() || status.Signaled() {
			c.status = &status
			return
		}
	}
}

func (c *Command) inOurGroup() bool {
	group, err := syscall.Getpgid(c.PID)
	return err == nil && group == syscall.Getpgrp()
}

// KilledBy returns the signal that killed a command that has ended, or 0.
func (c *Command) KilledBy() syscall.Signal {
	if c.status == nil || !c.status.Signaled() {
		return 0
	}
	return c.status.Signal()
}

// Result returns the exit code of a command that has ended, and says how it ended. For a signal, the code is 128 plus
// the signal's number, as in a shell.
func (c *Command) Result() (code int, how string) {
	if c.status == nil {
		return 1, "ended, and its exit code is unknown"
	}
	if sig := c.KilledBy(); sig != 0 {
		return 128 + int(sig), "was killed by " + cmp.Or(unix.SignalName(sig), sig.String())
	}
	return c.status.ExitStatus(), fmt.Sprintf("exited with code %d", c.status.ExitStatus())
}
