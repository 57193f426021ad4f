package hosttree

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// ReferenceCount is the file, below the root, that holds the reference count of the driver's module.
const ReferenceCount = "sys/module/ipu_driver/refcnt"

var nodePath = regexp.MustCompile(`^/dev/ipu[0-9]`)

// CountReferences gives the driver a reference count. It starts at 0, and follows the nodes that are open in the
// processes that start and end from now on.
func (h *Host) CountReferences() { h.Put(ReferenceCount, "0") }

// addReferences adds each to the reference count for every node that is open in a process's folder. It does nothing
// on a host without a count.
func (h *Host) addReferences(dir string, each int) {
	text, err := os.ReadFile(filepath.Join(h.Root, ReferenceCount))
	if err != nil {
		return
	}
	before, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(err)
	count := before
	descriptors, _ := os.ReadDir(dir + "/fd") // a process that is not there has none
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(filepath.Join(dir, "fd", descriptor.Name()))
		if nodePath.MatchString(target) {
			count += each
		}
	}
	if count != before {
		h.Put(ReferenceCount, strconv.Itoa(count))
	}
}

// PlayKernel returns a function that answers the driver's attach call: the first open file of a node to ask has it
// until it is closed, and the others get EBUSY. Every other call succeeds. From now on the host's /proc shows this
// very process's open files, on Linux.
func (h *Host) PlayKernel() func(node *os.File, request uint, argument unsafe.Pointer) error {
	h.Start(Process{PID: os.Getpid(), Command: "test"})
	files := filepath.Join(h.Root, "proc", strconv.Itoa(os.Getpid()), "fd")
	must(os.Remove(files))
	must(os.Symlink("/proc/self/fd", files))

	const attach = 0xC008ED0A
	return func(node *os.File, request uint, _ unsafe.Pointer) error {
		if request != attach {
			return nil
		}
		err := syscall.Flock(int(node.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil {
			return syscall.EBUSY
		}
		return nil
	}
}
