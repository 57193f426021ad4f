package pcie

import (
	"bytes"
	"errors"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// Attributes are read with bare system calls. The os package would hand a file that answers EAGAIN, as a hwmon
// sensor may, to Go's poller, and wait there for ever.

const (
	attributeSize = 1024 // holds the longest attribute that we read, a list of error counters
	valueSize     = 64   // holds a number and its unit
)

// readText returns an attribute that the kernel answers from memory, or "" if it cannot be read.
func readText(dir int, name string) string {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var buffer [attributeSize]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil {
		return ""
	}
	return driver.Printable(string(bytes.Trim(buffer[:n], " \t\r\n\x00")))
}

// readTextAt is readText for a whole path.
func readTextAt(path string) string { return readText(unix.AT_FDCWD, path) }

// An attribute is a file that is read again and again. Opening one costs several times as much as reading it,
// so it stays open from its second read on. A command that reads once thus never grows its descriptor table,
// which takes the kernel milliseconds.
type attribute struct {
	dir, name string // apart, so that a device's attributes share the long part
	readOnce  bool
	isOpen    bool
	fd        int
	inSysfs   bool
	changed   unix.Timespec // the file's, when it was opened
}

// read fills buffer from the start of the file and returns the part filled. It blocks as long as the kernel does.
func (a *attribute) read(buffer []byte) ([]byte, error) {
	a.closeIfReplaced()
	return a.reread(buffer)
}

// reread is read without the check for a replaced file.
func (a *attribute) reread(buffer []byte) ([]byte, error) {
	if a.isOpen {
		n, err := unix.Pread(a.fd, buffer, 0)
		if err == nil {
			return buffer[:n], nil
		}
		if !errors.Is(err, unix.ENODEV) { // which sysfs answers once the file is gone; it may be back
			return nil, err
		}
	}
	a.close()
	fd, err := unix.Open(a.dir+"/"+a.name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer a.keepOrClose(fd)
	n, err := unix.Read(fd, buffer)
	if err != nil {
		return nil, err
	}
	return buffer[:n], nil
}

// closeIfReplaced notices a file that was replaced or moved in an ordinary folder, as one given to --root may be.
func (a *attribute) closeIfReplaced() {
	if !a.isOpen || a.inSysfs {
		return
	}
	var status unix.Stat_t
	if unix.Fstat(a.fd, &status) != nil || status.Nlink == 0 || status.Ctim != a.changed {
		a.close()
	}
}

func (a *attribute) keepOrClose(fd int) {
	var status unix.Stat_t
	if a.readOnce && unix.Fstat(fd, &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFREG {
		const sysfsMagic = 0x62656572
		var system unix.Statfs_t
		a.isOpen = true
		a.fd = fd
		a.changed = status.Ctim
		a.inSysfs = unix.Fstatfs(fd, &system) == nil && system.Type == sysfsMagic
		return
	}
	a.readOnce = true
	_ = unix.Close(fd)
}

func (a *attribute) close() {
	if a.isOpen {
		_ = unix.Close(a.fd)
		a.isOpen = false
	}
}

// filesPerDevice is about how many attributes a monitor keeps open.
const filesPerDevice = 24

// reserveDescriptors grows the descriptor table in one step. Left to the reads, each doubling would stall them all
// for milliseconds, which looks like slow devices and calls a thread for each.
func reserveDescriptors(count int) {
	if fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, count); err == nil {
		_ = unix.Close(fd)
	}
}

// isGone reports whether the attribute no longer exists, as opposed to having no value just now.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENODEV)
}
