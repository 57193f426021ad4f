package devicemgr

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"time"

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

// set takes or drops a shared lock, the only kind that needs no permission to write.
func (folders lockFolders) set(kind int16, offset, length int64) error {
	var errs []error
	for _, fd := range folders {
		lock := unix.Flock_t{Type: kind, Start: offset, Len: length}
		if err := unix.FcntlFlock(uintptr(fd), setLock, &lock); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) < len(folders) {
		return nil // one file system that cannot lock is no reason to do without a reset
	}
	return errors.Join(errs...)
}

// claim makes the devices this reset's alone, or returns the one that another reset has. Shared locks keep nobody
// out, so each takes its own and then looks for another's. Two that see each other both step back and try again.
func (folders lockFolders) claim(addresses []driver.Address) (taken driver.Address, err error) {
	const tries, longestPause = 6, 10 * time.Millisecond
	for try := 1; ; try++ {
		for _, address := range addresses {
			if err := folders.set(unix.F_RDLCK, lockOffset(address, claimByte), 1); err != nil {
				return "", err
			}
		}
		i := slices.IndexFunc(addresses, func(address driver.Address) bool {
			return folders.lockedByOthers(lockOffset(address, claimByte), 1)
		})
		if i < 0 {
			return "", nil
		}
		if folders.unlock(); try == tries {
			return addresses[i], nil
		}
		time.Sleep(rand.N(longestPause))
	}
}

// showResetting tells watchers whether the devices are being reset. If it cannot, they only see them as they are.
func (folders lockFolders) showResetting(addresses []driver.Address, resetting bool) {
	kind := int16(unix.F_UNLCK)
	if resetting {
		kind = unix.F_RDLCK
	}
	for _, address := range addresses {
		_ = folders.set(kind, lockOffset(address, resettingByte), 1)
	}
}

// unlock drops all locks now. Closing would not, while a child that is being started shares the descriptors.
func (folders lockFolders) unlock() { _ = folders.set(unix.F_UNLCK, 0, 0) }

// watchResets returns a test of whether any process is resetting a device, good until done is called.
func (m *Manager) watchResets() (resetting func(driver.Address) bool, done func()) {
	folders, _ := m.openLockFolders() // nobody has locked a folder that is not there
	anyAtAll := folders.lockedByOthers(0, 0)
	return func(address driver.Address) bool {
		return anyAtAll && folders.lockedByOthers(lockOffset(address, resettingByte), 1)
	}, folders.close
}
