//go:build (kernel || cluster) && linux

package vm

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	guestVariable = "GCTOOLS_GUEST"
	exitMessage   = "guest tests exited with"
)

// Inside reports whether this is the guest. Its tests write to /sys and /dev, so they must run nowhere else.
func Inside() bool { return os.Getenv(guestVariable) != "" }

// Start mounts the kernel's file systems and loads the modules. It is for the guest's first process.
func Start() {
	Mount("proc", "/proc")
	Mount("sysfs", "/sys")
	Mount("devtmpfs", "/dev")
	loadModules()
	startLoopback()
}

// Finish tells the Machine the exit code of the guest's tests.
func Finish(code int) {
	fmt.Println(exitMessage, code)
	Must(unix.IoctlSetInt(unix.Stdout, unix.TCSBRK, 1)) // waits until the console has sent everything
}

// Init is the first process of a guest that has no systemd. It calls setUp, runs the tests in a second process, and
// powers off.
func Init(setUp func()) {
	Start()
	setUp()

	tests := exec.Command("/proc/self/exe", os.Args[1:]...)
	tests.Stdout = os.Stdout
	tests.Stderr = os.Stderr
	Must(tests.Start())
	Finish(reapUntil(tests.Process.Pid))
	Must(unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}

// Mount mounts a file system that needs no device, such as tmpfs.
func Mount(kind, dir string) {
	Must(os.MkdirAll(dir, 0o755))
	Must(unix.Mount(kind, dir, kind, 0, ""))
}

func loadModules() {
	modules, _ := filepath.Glob("/modules/*")
	for _, path := range modules {
		module, err := os.Open(path)
		Must(err)
		flags := 0
		if !strings.HasSuffix(path, ".ko") {
			flags = unix.MODULE_INIT_COMPRESSED_FILE
		}
		// A module is listed once for each that needs it, and one may be for a processor that the guest lacks.
		err = unix.FinitModule(int(module.Fd()), "", flags)
		if !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.ENODEV) {
			Must(err)
		}
		Must(module.Close())
	}
}

func startLoopback() {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	Must(err)
	loopback, err := unix.NewIfreq("lo")
	Must(err)
	loopback.SetUint16(unix.IFF_UP)
	Must(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}

// reapUntil collects the orphans that daemons leave, until one process ends. It returns that one's exit code.
func reapUntil(pid int) int {
	for {
		var status unix.WaitStatus
		ended, _ := unix.Wait4(-1, &status, 0, nil) // A signal may interrupt it.
		if ended == pid {
			return status.ExitStatus()
		}
	}
}
