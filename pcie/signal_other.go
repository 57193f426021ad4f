//go:build !linux

package pcie

import (
	"os"
	"syscall"
)

// Elsewhere a /proc is only ever a copy of a Linux host's.
func signalThrough(*os.File, syscall.Signal) error { return syscall.EBADF }
