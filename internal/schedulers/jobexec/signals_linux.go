package jobexec

import (
	"errors"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/sigaction"
)

const sigRTMin = syscall.Signal(34) // as glibc numbers it

// passedOn returns the signals that are sent on to the command.
func passedOn() []syscall.Signal {
	const lastSignal = 64
	left := []syscall.Signal{
		unix.SIGKILL, unix.SIGSTOP, // no process can catch these
		unix.SIGPROF, 32, 33, sigRTMin, // Go's runtime does not hand these over
		unix.SIGCHLD, unix.SIGPIPE, unix.SIGURG, // this process causes these itself
	}
	var signals []syscall.Signal
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		if !slices.Contains(left, sig) {
			signals = append(signals, sig)
		}
	}
	return signals
}

// ignoreUncaught keeps this process alive at SIGRTMIN, which it cannot catch. The command may well handle one that is
// sent to the group.
func ignoreUncaught() { sigaction.Set(sigRTMin, sigaction.Ignore) }

// endWithParent makes a SIGKILL for this process reach the command too.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL} }

func isIgnored(sig syscall.Signal) bool { return sigaction.IsIgnored(sig) }

func restoreDefault(sig syscall.Signal) { sigaction.Set(sig, sigaction.Default) }

// isBlocked reports whether this process was started with a signal blocked. Each thread of the runtime keeps that mask.
func isBlocked(sig syscall.Signal) bool {
	var mask unix.Sigset_t
	const wordBits = 8 * int(unsafe.Sizeof(mask.Val[0]))
	bit := int(sig) - 1
	return unix.PthreadSigmask(unix.SIG_BLOCK, nil, &mask) == nil && mask.Val[bit/wordBits]>>(bit%wordBits)&1 != 0
}

func withNoSignalBlocked(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var old unix.Sigset_t
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, &old); err != nil {
		return err
	}
	return errors.Join(work(), unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil))
}

// raise lets a signal have its default effect on this process. After a stop, it returns when the process is continued.
func raise(sig syscall.Signal) {
	old := sigaction.Set(sig, sigaction.Default)
	defer sigaction.Set(sig, old)
	// A thread may always signal itself.
	_ = withNoSignalBlocked(func() error { return unix.Tgkill(unix.Getpid(), unix.Gettid(), sig) })
}

// dieBy leaves no core dump, which would replace the command's.
func dieBy(sig syscall.Signal) {
	if unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) == nil {
		raise(sig)
	}
}
