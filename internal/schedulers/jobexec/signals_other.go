//go:build !linux

package jobexec

import (
	"os/signal"
	"syscall"
	"time"
)

// Without cgo, other systems offer only what package signal does. Ctrl-Z stops this process by its default action.
func passedOn() []syscall.Signal {
	return []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGWINCH,
	}
}

func endWithParent() *syscall.SysProcAttr         { return nil }
func ignoreUncaught()                             {}
func isIgnored(sig syscall.Signal) bool           { return signal.Ignored(sig) }
func isBlocked(syscall.Signal) bool               { return false }
func withNoSignalBlocked(work func() error) error { return work() }
func restoreDefault(sig syscall.Signal)           { signal.Reset(sig) }

func raise(sig syscall.Signal) {
	restoreDefault(sig)
	if syscall.Kill(syscall.Getpid(), sig) == nil {
		time.Sleep(signalDelay) // another thread may get it
	}
}

// dieBy returns for a signal that Go's runtime would ignore, or answer with a stack trace.
func dieBy(sig syscall.Signal) {
	if sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGKILL {
		raise(sig)
	}
}
