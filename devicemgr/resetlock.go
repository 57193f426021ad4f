package devicemgr

import (
	"hash/fnv"
	"os"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// Resets keep apart, and show themselves to watchers, by locking bytes of a folder that all users can open and
// none need write, such as /sys. The kernel drops such a lock when its process ends, and a watcher can ask
// about it without taking anything.
//
// Each device has two bytes, at a place that its address gives. Every version of gctools must agree on them.
const (
	claimByte     = 0 // locked by the one reset that may touch the device
	resettingByte = 1 // locked from the reset itself until it has been verified
)

func lockOffset(address driver.Address, which int64) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(address))
	return int64(hash.Sum64()>>3)*2 + which
}

// lockFolders are the open folders that hold the locks.
type lockFolders []int

// openLockFolders opens those that it can. The state folder serves as a second one, for a container that has a
// /sys of its own.
func (m *Manager) openLockFolders() (folders lockFolders, err error) {
	for _, dir := range []string{m.options.LockDir, m.options.StateDir} {
		if dir == "" {
			continue
		}
		if fd, openErr := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); openErr == nil {
			folders = append(folders, fd)
		} else if err == nil {
			err = &os.PathError{Op: "open", Path: dir, Err: openErr}
		}
	}
	return folders, err
}

// lockedByOthers reports whether anyone else has a lock on these bytes. A length of 0 means all that follow.
func (folders lockFolders) lockedByOthers(offset, length int64) bool {
	for _, fd := range folders {
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: length}
		if unix.FcntlFlock(uintptr(fd), getLock, &lock) == nil && lock.Type != unix.F_UNLCK {
			return true
		}
	}
	return false
}

func (folders lockFolders) close() {
	for _, fd := range folders {
		_ = unix.Close(fd)
	}
}

// watchResets returns a test of whether any process is resetting a device, good until done is called.
func (m *Manager) watchResets() (resetting func(driver.Address) bool, done func()) {
	folders, _ := m.openLockFolders() // nobody has locked a folder that is not there
	anyAtAll := folders.lockedByOthers(0, 0)
	return func(address driver.Address) bool {
		return anyAtAll && folders.lockedByOthers(lockOffset(address, resettingByte), 1)
	}, folders.close
}
