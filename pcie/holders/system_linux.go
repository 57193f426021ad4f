package holders

import (
	"errors"

	"golang.org/x/sys/unix"
)

// identify takes what the kernel has cached, so that a file on a dead NFS server cannot hang the search.
func identify(dir int, path string) (identity, error) {
	var status unix.Statx_t
	err := unix.Statx(dir, path, unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO, &status)
	if errors.Is(err, unix.ENOSYS) { // before Linux 4.11
		return identifyByStat(dir, path)
	}
	if status.Mode&unix.S_IFMT == unix.S_IFCHR {
		return identity{isDevice: true, device: unix.Mkdev(status.Rdev_major, status.Rdev_minor)}, err
	}
	return identity{device: unix.Mkdev(status.Dev_major, status.Dev_minor), inode: status.Ino}, err
}

// A watcher learns from inotify that a node was opened, closed, made or removed. It is only ever a hint to
// search sooner, so its errors are of no consequence.
type watcher struct{ fd int }

func newWatcher() *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &watcher{fd}
}

func (w *watcher) watch(dir string, nodes []string) {
	_, _ = unix.InotifyAddWatch(w.fd, dir, unix.IN_CREATE|unix.IN_DELETE)
	for _, node := range nodes {
		_, _ = unix.InotifyAddWatch(w.fd, node, unix.IN_OPEN|unix.IN_CLOSE)
	}
}

// fired reports whether anything has happened since it was last asked.
func (w *watcher) fired() (fired bool) {
	var events [4096]byte
	for {
		if n, _ := unix.Read(w.fd, events[:]); n <= 0 {
			return fired
		}
		fired = true
	}
}

func (w *watcher) close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}
