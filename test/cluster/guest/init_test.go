//go:build cluster && linux

// Package guest is the init process of the virtual machine that package cluster boots. Its tests start container
// engines and write to /sys and /dev, so anywhere else it runs none.
package guest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/kernel/vm"
)

const (
	hostName    = "ipu-host"
	hostAddress = "192.0.2.1" // Neither the kubelet nor Slurm works on a host that has only 127.0.0.1.
)

func TestMain(m *testing.M) {
	switch {
	case !vm.Inside():
		fmt.Println("these tests run only in the virtual machine of make test-cluster")
	case os.Getpid() == 1:
		vm.Init(setUp)
	default:
		addIPUs()
		m.Run()
	}
}

func setUp() {
	switchToDisk()
	vm.Mount("cgroup2", "/sys/fs/cgroup")
	vm.Mount("devpts", "/dev/pts")
	for _, dir := range []string{"/dev/shm", "/run", "/tmp"} {
		vm.Mount("tmpfs", dir)
	}
	vm.Must(unix.Mount("", "/", "", unix.MS_SHARED|unix.MS_REC, ""))
	vm.Must(os.Symlink("/proc/self/fd", "/dev/fd"))
	vm.Must(os.Mkdir("/run/lock", 0o755))
	vm.Must(os.Chmod("/run/lock", 0o777|os.ModeSticky))

	vm.Must(unix.Sethostname([]byte(hostName)))
	vm.Must(exec.Command("/usr/bin/ip", "address", "add", hostAddress, "dev", "lo").Run())
	write("/etc/hostname", hostName)
	write("/etc/machine-id", strings.Repeat("1", 32))
	write("/etc/resolv.conf", "")
	vm.Must(os.Setenv("PATH", "/usr/sbin:/usr/bin"))
	vm.Must(os.Setenv("HOME", "/root"))
}

// switchToDisk makes the disk the root, with this run's files added. Containers cannot start from an initramfs.
func switchToDisk() {
	vm.Must(os.Mkdir("/disk", 0o755))
	vm.Must(unix.Mount("/dev/vda", "/disk", "ext4", unix.MS_NOATIME, ""))
	vm.Must(exec.Command("/disk/usr/bin/busybox", "cp", "-a", "/added/.", "/disk").Run())
	vm.Must(os.RemoveAll("/added"))
	for _, dir := range []string{"/proc", "/sys", "/dev"} {
		vm.Must(unix.Mount(dir, "/disk"+dir, "", unix.MS_MOVE, ""))
	}
	vm.Must(os.Chdir("/disk"))
	vm.Must(unix.Mount(".", "/", "", unix.MS_MOVE, ""))
	vm.Must(unix.Chroot("."))
}

func write(path, content string) {
	vm.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	vm.Must(os.WriteFile(path, []byte(content), 0o644))
}

// read returns the text of the files that match a pattern, which is empty until there is one.
func read(pattern string) string {
	paths, _ := filepath.Glob(pattern)
	var text strings.Builder
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		text.Write(content)
	}
	return text.String()
}
