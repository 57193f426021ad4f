// Package filelock sets and examines the fcntl locks that belong to an open file. Unlike flock, they can cover single
// bytes, and can be examined without being taken. Unlike a process's fcntl locks, they name no owner, and closing
// another descriptor does not drop them.
package filelock

import (
	"os"

	"golang.org/x/sys/unix"
)

// Set takes or drops a lock without waiting. A lock without a start and a length covers the whole file.
func Set(file *os.File, lock unix.Flock_t) error { return control(file, setLock, &lock) }

// Find returns one of the others' locks that would be in the way of this one. Its type is F_UNLCK if there is none.
func Find(file *os.File, lock unix.Flock_t) (unix.Flock_t, error) {
	err := control(file, getLock, &lock)
	return lock, err
}

// Close drops the file's locks and closes it. Closing alone would leave them while a child process that is being
// started shares the descriptor. If unlocking fails, they end when that child's program starts.
func Close(file *os.File) {
	_ = Set(file, unix.Flock_t{Type: unix.F_UNLCK})
	file.Close()
}

func control(file *os.File, command int, lock *unix.Flock_t) error {
	if err := unix.FcntlFlock(file.Fd(), command, lock); err != nil {
		return &os.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return nil
}
