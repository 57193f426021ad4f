package lock

import "golang.org/x/sys/unix"

// These locks belong to an open file, not to its process, so that closing another descriptor does not drop them.
const (
	getLock = unix.F_OFD_GETLK
	setLock = unix.F_OFD_SETLK
)
