//go:build !linux

package sdk

import (
	"os"
	"os/exec"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func currentPrivileges() privileges {
	isRoot := os.Geteuid() == 0
	return privileges{root: isRoot, maySwitchUser: isRoot}
}

// Only Linux has capabilities.
func toolsInheritCapabilities() bool { return false }

func runWithoutCapabilities(cmd *exec.Cmd) error { return cmd.Run() }
