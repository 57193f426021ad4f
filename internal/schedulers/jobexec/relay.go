package jobexec

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tidyLimit is how long this process may take to tidy up, after a signal that should end it.
	tidyLimit = 2 * time.Second
	// signalDelay is how long after the command's end a signal is still taken to have been meant for the command.
	signalDelay = 100 * time.Millisecond
)

// A Relay makes this process behave towards its caller as the command itself would. While the command runs, it gets
// the signals. Before and after, a signal that would have ended the command ends this process.
type Relay struct {
	caught  chan os.Signal
	ignored []syscall.Signal // by the caller
	cancel  context.CancelFunc

	mu          sync.Mutex
	fatal       syscall.Signal // came while no command was running
	command     *Command       // nil unless it is running
	witness     *groupWitness
	ended       time.Time
	interrupted bool
	stopRequest syscall.Signal // such as Ctrl-Z, until this process has stopped
	isStopped   bool           // the command is
}

// NewRelay takes over this process's signals. The context ends at a signal that should end the process, and the caller
// should then tidy up and call Finish.
func NewRelay() (*Relay, context.Context) {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Relay{caught: make(chan os.Signal, 64), ignored: ignoredByCaller(), cancel: cancel}
	for _, sig := range passedOn() {
		switch {
		case slices.Contains(r.ignored, sig):
			signal.Ignore(sig)
		case isFatal(sig) && !isBlocked(sig): // a blocked one stays pending, for the command
			signal.Notify(r.caught, sig)
		}
	}
	// A closed stderr must not replace the command's exit code.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for sig := range r.caught {
			r.handle(sig.(syscall.Signal))
		}
	}()
	return r, ctx
}

// Start starts the command. It fails with a syscall.Errno, or with context.Canceled if a signal came first.
func (r *Relay) Start(args []string) (*Command, error) {
	// The witness must hear the signals that the command inherits as ignored. So must this process, since the
	// command may set a handler of its own.
	r.catch(passedOn())
	witness := startGroupWitness(passedOn())
	for _, sig := range r.ignored {
		signal.Ignore(sig)
	}
	defer r.catch(r.ignored)

	r.mu.Lock()
	defer r.mu.Unlock()
	err := context.Canceled
	if r.fatal == 0 {
		r.command, err = startCommand(args, r.commandChanged)
	}
	if err != nil {
		witness.stop()
		return nil, err
	}
	r.witness = witness
	ignoreUncaught()
	return r.command, nil
}

// Interrupted reports whether somebody has asked the command to end, as with Ctrl-C.
func (r *Relay) Interrupted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.interrupted
}

// Finish ends this process by the signal that came while no command was running, or else by the one that killed the
// command. A shell stops a loop at Ctrl-C only if its child dies in that way. Finish returns if both are 0.
func (r *Relay) Finish(killedBy syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sig := cmp.Or(r.fatal, killedBy); sig != 0 {
		dieBy(sig)
		os.Exit(128 + int(sig)) // a container's first process cannot kill itself
	}
}

func (r *Relay) catch(signals []syscall.Signal) {
	for _, sig := range signals {
		signal.Notify(r.caught, sig)
	}
}

func (r *Relay) handle(sig syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.command != nil:
		r.passOn(sig)
	case time.Since(r.ended) < signalDelay:
		r.interrupted = r.interrupted || isInterrupt(sig)
	case r.fatal == 0 && isFatal(sig) && !slices.Contains(r.ignored, sig):
		r.fatal = sig
		r.cancel()
		time.AfterFunc(tidyLimit, func() { r.Finish(0) })
	}
}

// passOn sends a signal to the command, unless it went to the whole process group. Many programs take a second Ctrl-C
// as an order to skip their cleanup.
func (r *Relay) passOn(sig syscall.Signal) {
	if !r.witness.alsoGot(sig) || !r.command.inOurGroup() {
		_ = r.command.process.Signal(sig) // it may just have ended
	}
	switch {
	case isInterrupt(sig):
		r.interrupted = true
	case isStop(sig):
		r.stopRequest = sig
	case sig == syscall.SIGCONT:
		r.stopRequest = 0
	}
	r.stopWithCommand()
}

func (r *Relay) commandChanged(status syscall.WaitStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isStopped = status.Stopped()
	// The terminal's own signals come to this process too, though perhaps only after the command has stopped.
	if status.Stopped() && status.StopSignal() == syscall.SIGSTOP && r.stopRequest == 0 && leadsTheForeground() {
		r.stopRequest = syscall.SIGSTOP // The command has suspended itself, and a person is waiting for the prompt.
	}
	if status.Stopped() || status.Continued() {
		r.stopWithCommand()
		return
	}
	r.command = nil
	r.ended = time.Now()
	r.witness.stop()
	for _, sig := range passedOn() {
		switch {
		case slices.Contains(r.ignored, sig):
			signal.Ignore(sig)
		case isStop(sig):
			restoreDefault(sig)
		}
	}
}

// stopWithCommand stops this process once it was asked to and the command has stopped, so that the shell takes the
// terminal back only after the command has restored it. If the command alone was stopped, nobody would continue us.
func (r *Relay) stopWithCommand() {
	if r.stopRequest == 0 || !r.isStopped || len(r.caught) > 0 { // the next signal may be SIGCONT
		return
	}
	raise(r.stopRequest)
	r.stopRequest = 0
}

// leadsTheForeground reports whether a shell with job control has given this process its terminal.
func leadsTheForeground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && group == os.Getpid()
}

func isInterrupt(sig syscall.Signal) bool {
	return sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGQUIT || sig == syscall.SIGTERM
}

func isStop(sig syscall.Signal) bool {
	return sig == syscall.SIGTSTP || sig == syscall.SIGTTIN || sig == syscall.SIGTTOU
}

// isFatal reports whether one of the signals that are passed on ends a process by default.
func isFatal(sig syscall.Signal) bool {
	return !isStop(sig) && sig != syscall.SIGCONT && sig != syscall.SIGWINCH
}

// startedInBackground is read before anything catches SIGINT. A shell without job control starts a background job with
// SIGINT and SIGQUIT ignored.
var startedInBackground = signal.Ignored(syscall.SIGINT)

// ignoredByCaller returns the signals that this process was started to ignore, as far as they can be known. Go's
// runtime has put its own handler in place of all others, among them SIGQUIT.
func ignoredByCaller() []syscall.Signal {
	ignored := slices.DeleteFunc(passedOn(), func(sig syscall.Signal) bool { return !isIgnored(sig) })
	if startedInBackground {
		ignored = append(ignored, syscall.SIGINT, syscall.SIGQUIT)
	}
	return ignored
}
