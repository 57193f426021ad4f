//go:build cluster && linux

// Package guest runs in the virtual machine that package cluster boots: first as its init process, which hands over
// to systemd, and then as a service that runs the tests. They start container engines and write to /sys and /dev, so
// anywhere else it runs none.
package guest

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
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

	settingsPath = "/etc/gctools/config.yaml"
	// downloads holds this release's .deb and tarball. It is the home of the user ada, who may use sudo.
	downloads = "/home/ada"
	adaID     = 1100
)

var bare = flag.Bool("bare", false, "leave it to the test to install our package and to load the driver")

func TestMain(m *testing.M) {
	switch {
	case !vm.Inside():
		fmt.Println("these tests run only in the virtual machine of make test-cluster")
	case os.Getpid() == 1:
		startSystemd()
	default:
		flag.Parse()
		setUpHost()
		vm.Finish(m.Run())
	}
}

// startSystemd makes the disk the root, and becomes its systemd. That runs this program again, with the same flags.
func startSystemd() {
	vm.Start()
	vm.Must(os.Mkdir("/disk", 0o755))
	vm.Must(unix.Mount("/dev/vda", "/disk", "ext4", unix.MS_NOATIME, ""))
	_, err := os.Stat("/added")
	firstBoot := err == nil
	if firstBoot {
		mustRun("/disk/usr/bin/busybox", "cp", "-a", "/added/.", "/disk")
		mustRun("/disk/usr/bin/busybox", "cp", "/init", "/disk/opt/guest-tests")
		vm.Must(os.RemoveAll("/added"))
	}
	for _, dir := range []string{"/proc", "/sys", "/dev"} {
		vm.Must(unix.Mount(dir, "/disk"+dir, "", unix.MS_MOVE, ""))
	}
	vm.Must(os.Chdir("/disk"))
	vm.Must(unix.Mount(".", "/", "", unix.MS_MOVE, ""))
	vm.Must(unix.Chroot("."))

	if firstBoot {
		setUpDisk()
	}
	mustRun("/usr/bin/ip", "address", "add", hostAddress, "dev", "lo")
	write("/etc/default/guest-tests", "FLAGS="+strings.Join(os.Args[1:], " ")+"\n")
	const systemd = "/usr/lib/systemd/systemd"
	vm.Must(unix.Exec(systemd, []string{systemd}, []string{"TERM=dumb"}))
}

func setUpDisk() {
	write("/etc/hostname", hostName)
	write("/etc/machine-id", strings.Repeat("1", 32))
	write("/etc/passwd", read("/etc/passwd")+fmt.Sprintf("ada:x:%d:%[1]d::%s:/bin/bash\n", adaID, downloads))
	vm.Must(os.Chown(downloads, adaID, adaID))
	vm.Must(os.MkdirAll("/usr/local", 0o755))

	const units = "/etc/systemd/system/"
	vm.Must(os.MkdirAll(units+"multi-user.target.wants", 0o755))
	vm.Must(os.Symlink(units+"guest-tests.service", units+"multi-user.target.wants/guest-tests.service"))
	// These would wait for a person, take the console, or only cost time.
	for _, name := range []string{
		"systemd-firstboot", "getty-static", "serial-getty@ttyS0", "ldconfig", "systemd-journal-catalog-update",
	} {
		vm.Must(os.Symlink("/dev/null", units+name+".service"))
	}
}

// setUpHost makes the guest an IPU host. Our units start only once its cards are on the bus.
func setUpHost() {
	addCards()
	notifySystemd()
	if *bare {
		return
	}
	loadDriver(allBut()...)
	if read(settingsPath) == "" { // Otherwise an earlier boot has installed it.
		mustRun("sh", "-c", "apt-get -qq install "+downloads+"/*.deb")
		write(settingsPath, "sdk_bin: "+host.SDK.Dir+"\nsdk_timeout: 2m\n")
	}
}

func notifySystemd() {
	const variable = "NOTIFY_SOCKET"
	socket, err := net.Dial("unixgram", os.Getenv(variable))
	vm.Must(err)
	defer socket.Close()
	_, err = io.WriteString(socket, "READY=1")
	vm.Must(err)
	vm.Must(os.Unsetenv(variable))
}

// mustRun runs a command that sets the scene, outside any test.
func mustRun(name string, args ...string) {
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		log.Panicf("%s %q: %v\n%s", name, args, err, output)
	}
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
