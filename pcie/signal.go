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
	"example.com/gctools/internal/holders"
)

// Signal goes through the holder's open folder in ROOT/proc, never by pid. The pid can belong to another process
// under a root, in a container, or once the holder has ended.
func (b *Backend) Signal(holder driver.Holder, signal syscall.Signal) error {
	if holder.Foreign || holder.PID <= 0 {
		return fmt.Errorf("%w: it is not a process of this host", driver.ErrUnsupported)
	}
	path := b.path("proc/" + strconv.Itoa(holder.PID))
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return explainSignal(path, err)
	}
	defer dir.Close()
	// The process is checked after the folder is open, which proves that the folder is the holder's.
	ctx := context.Background()
	process, running := b.finder.Process(ctx, holder.PID)
	if !running || !process.Same(holder) {
		return nil
	}
	// The SDK's word makes a card busy, but may be stale, so it is not enough to end a process.
	unverified := !b.holdsRemoteIPU(holder) && b.finder.FilesHidden(ctx, holder.PID)
	if unverified {
		signal = 0 // the kernel's refusal, if there is one, is the plainer reason
	}
	err = signalThrough(dir, signal)
	if errors.Is(err, unix.ENOSYS) && b.root == "/" && holders.PIDsAreOurs(b.root) { // before Linux 5.1
		err = unix.Kill(holder.PID, signal)
	}
	if err == nil && unverified {
		return fmt.Errorf("%w: its open files are hidden, so only the SDK says that it has the IPU; "+
			"run as root, with CAP_SYS_PTRACE", driver.ErrNotPermitted)
	}
	return explainSignal(path, err)
}

// holdsRemoteIPU reports whether the SDK names the process for an IPU of an IPU-POD, which has no node to check.
func (b *Backend) holdsRemoteIPU(holder driver.Holder) bool {
	for address, c := range b.currentClaims() {
		if address.Remote() && c.candidate != nil && c.candidate.Same(holder) {
			return true
		}
	}
	return false
}

func explainSignal(path string, err error) error {
	switch {
	case err == nil, errors.Is(err, unix.ESRCH):
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: it belongs to another user; use sudo", driver.ErrNotPermitted)
	case errors.Is(err, unix.EBADF), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w: no signal can be sent through %s", driver.ErrUnsupported, path)
	case errors.Is(err, unix.EINVAL):
		return fmt.Errorf("%w: it is outside this container; share the host's pid namespace", driver.ErrNotPermitted)
	}
	return err
}
