package sigaction

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Action is the kernel's struct sigaction.
type Action struct {
	handler uintptr
	_       [3]uint64 // the flags, the restorer and the mask
}

// Default and Ignore are SIG_DFL and SIG_IGN.
var (
	Default = Action{handler: 0}
	Ignore  = Action{handler: 1}
)

// Set gives a signal an action, and returns the one that it had.
func Set(sig unix.Signal, action Action) (old Action) { return swap(sig, &action) }

// IsIgnored reports whether this process ignores the signal.
func IsIgnored(sig unix.Signal) bool { return swap(sig, nil).handler == Ignore.handler }

func swap(sig unix.Signal, to *Action) (old Action) {
	const maskSize = 8
	// This fails only for SIGKILL and SIGSTOP, whose action is always the default.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(&old)), maskSize, 0, 0)
	return old
}
