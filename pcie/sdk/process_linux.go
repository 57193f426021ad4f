package sdk

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup also has the kernel kill the tool if we are killed first.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func currentPrivileges() privileges {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	err := unix.Capget(&header, &sets[0])
	const switchUser = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	switch {
	case os.Geteuid() == 0 && isOrdinaryUserOutside():
		return privileges{}
	case os.Geteuid() == 0:
		return privileges{root: true, maySwitchUser: err != nil || sets[0].Effective&switchUser == switchUser}
	}
	// The permitted set includes the effective and the ambient ones.
	return privileges{capabilities: err != nil || sets[0].Permitted|sets[1].Permitted != 0}
}

// isOrdinaryUserOutside reports whether we are root only in name, as after "unshare -r" by an ordinary user.
func isOrdinaryUserOutside() bool {
	content, err := os.ReadFile("/proc/self/uid_map")
	mapping := strings.Fields(string(content))
	return err == nil && len(mapping) == 3 && mapping[1] != "0" && mapping[2] == "1"
}

// toolsInheritCapabilities reports whether a program that we start gets a capability that opens more files.
func toolsInheritCapabilities() bool {
	for _, capability := range []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH} {
		isSet, err := unix.PrctlRetInt(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_IS_SET, capability, 0, 0)
		if err == nil && isSet == 1 {
			return true
		}
	}
	return false
}

// runWithoutCapabilities runs cmd from a thread that has no ambient capabilities, so that it inherits none.
// The thread keeps its permitted set, because that is what stops the tool from tracing it.
func runWithoutCapabilities(cmd *exec.Cmd) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // It stays locked, so Go never uses the changed thread again.
		err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
		if err != nil {
			done <- fmt.Errorf("giving up capabilities: %w", err)
			return
		}
		done <- cmd.Run()
	}()
	return <-done
}
