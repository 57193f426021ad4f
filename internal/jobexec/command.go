package jobexec

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// passedOn are the signals that are sent on to the command. The terminal sends the others, such as SIGTSTP and
// SIGWINCH, to the whole process group, which the command stays in.
var passedOn = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// Command is a running command, which has this process's stdin, stdout and stderr.
type Command struct {
	// Ended is closed when the command has ended.
	Ended chan struct{}

	cmd *exec.Cmd
}

// Start starts a command with GCDA_MONITOR=1, unless that variable is set. From now on signals do not end this
// process. They go to the command instead.
func Start(args []string) (*Command, error) {
	cmd := exec.Command(args[0], args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // as a shell does, follow a PATH that has the current folder in it
	}
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if _, isSet := os.LookupEnv("GCDA_MONITOR"); !isSet {
		cmd.Env = append(os.Environ(), "GCDA_MONITOR=1")
	}

	signals := make(chan os.Signal, 16)
	for _, sig := range passedOn {
		if !signal.Ignored(sig) { // under nohup, the command must ignore SIGHUP too
			signal.Notify(signals, sig)
		}
	}
	// A closed stderr must not replace the command's exit code when the report is written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	adoptOrphans()
	group := startGroupWitness()
	if err := cmd.Start(); err != nil {
		group.stop()
		return nil, err
	}
	c := &Command{Ended: make(chan struct{}), cmd: cmd}
	go func() {
		_ = cmd.Wait() // the result is in ProcessState
		close(c.Ended)
	}()
	go c.passOn(signals, group)
	go reapOrphans(cmd.Process.Pid, c.Ended)
	return c, nil
}

// passOn sends each signal to the command, unless it went to the whole process group. Many programs take a second
// Ctrl-C as an order to skip their cleanup.
func (c *Command) passOn(signals <-chan os.Signal, group *groupWitness) {
	for {
		select {
		case sig := <-signals:
			if !group.wasSignalled() || !c.inOurGroup() {
				_ = c.cmd.Process.Signal(sig) // it may just have ended
			}
		case <-c.Ended:
			group.stop()
			return
		}
	}
}

func (c *Command) inOurGroup() bool {
	group, err := syscall.Getpgid(c.cmd.Process.Pid)
	return err == nil && group == syscall.Getpgrp()
}

// Result returns the exit code of a command that has ended, and says how it ended. For a signal, the code is 128 plus
// the signal's number, as in a shell.
func (c *Command) Result() (code int, how string) {
	state := c.cmd.ProcessState
	if state == nil {
		return 1, "ended, and its exit code is unknown"
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), "was killed by " + unix.SignalName(status.Signal())
	}
	return state.ExitCode(), fmt.Sprintf("exited with code %d", state.ExitCode())
}
