package pcie

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// signalThrough fails with EBADF unless the folder is a process's in a real /proc.
func signalThrough(dir *os.File, signal syscall.Signal) error {
	return unix.PidfdSendSignal(int(dir.Fd()), signal, nil, 0)
}
