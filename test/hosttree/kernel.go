package hosttree

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"
)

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
		if request == attach && syscall.Flock(int(node.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
			return syscall.EBUSY
		}
		return nil
	}
}
