package holders

import (
	"encoding/binary"
	"errors"
	"strconv"
	"syscall"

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

// shareFiles reports whether two threads are known to have the same table of open files.
func shareFiles(thread, other string) bool {
	const kcmpFiles = 2
	first, firstErr := strconv.Atoi(thread)
	second, secondErr := strconv.Atoi(other)
	if firstErr != nil || secondErr != nil {
		return false
	}
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(first), uintptr(second), kcmpFiles, 0, 0, 0)
	return errno == 0 && order == 0
}

// endWithParent has the kernel kill a child that is still running when we exit.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// A watcher learns from inotify that a node was opened, closed, made or removed. It is only ever a hint to
// search sooner, so its errors are of no consequence.
type watcher struct{ fd int }

func newWatcher() *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &watcher{fd}
}

func (w *watcher) watch(dir string, nodes []string) {
	if w == nil { // An inventory is under way at the first search. The next reading of hints searches again.
		return
	}
	_, _ = unix.InotifyAddWatch(w.fd, dir, unix.IN_CREATE|unix.IN_DELETE)
	for _, node := range nodes {
		_, _ = unix.InotifyAddWatch(w.fd, node, unix.IN_OPEN|unix.IN_CLOSE)
	}
}

// fired returns to how many of the watched files something has happened since it was last asked.
func (w *watcher) fired() int {
	if w == nil {
		return 0
	}
	files := map[uint32]bool{}
	var buffer [4096]byte
	for {
		n, _ := unix.Read(w.fd, buffer[:])
		if n <= 0 {
			return len(files)
		}
		// An event starts with its watch, and ends with the length of the name that follows it.
		for events := buffer[:n]; len(events) > 0; {
			files[binary.NativeEndian.Uint32(events)] = true
			events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[unix.SizeofInotifyEvent-4:]):]
		}
	}
}

func (w *watcher) close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}
