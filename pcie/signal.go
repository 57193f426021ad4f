package pcie

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// Signal goes through the holder's open folder in ROOT/proc, never by number: under a root or in a container the
// number can be another process's, and so it can anywhere once the holder has ended.
func (b *Backend) Signal(holder driver.Holder, signal syscall.Signal) error {
	if holder.Foreign || holder.PID <= 0 {
		return fmt.Errorf("%w: it is not a process of this host", driver.ErrUnsupported)
	}
	path := b.path("proc/" + strconv.Itoa(holder.PID))
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return explainSignal(path, err)
	}
	defer dir.Close()
	// Only now is it checked, so that the folder is known to be that of the very process.
	if process, running := b.finder.Process(context.Background(), holder.PID); !running || !process.Same(holder) {
		return nil
	}
	err = signalThrough(dir, signal)
	if errors.Is(err, unix.ENOSYS) && b.numbersAreOurs() { // before Linux 5.1
		err = unix.Kill(holder.PID, signal)
	}
	return explainSignal(path, err)
}

// numbersAreOurs reports whether a pid in /proc means the same process to kill(2).
func (b *Backend) numbersAreOurs() bool {
	self, _ := os.Readlink("/proc/self")
	return b.root == "/" && self == strconv.Itoa(os.Getpid())
}

func explainSignal(path string, err error) error {
	switch {
	case err == nil, errors.Is(err, unix.ESRCH):
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: it is another user's; use sudo", driver.ErrNotPermitted)
	case errors.Is(err, unix.EBADF), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w: no signal can be sent through %s", driver.ErrUnsupported, path)
	case errors.Is(err, unix.EINVAL):
		return fmt.Errorf("%w: it is outside this container; share the host's pid namespace", driver.ErrNotPermitted)
	}
	return err
}
