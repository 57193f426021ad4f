//go:build kernel && linux

// Package guest is the init process of the virtual machine that package kernel boots. Its tests write to /sys
// and /dev, so anywhere else it runs none.
package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/kernel/vm"
)

// The emulated cards, by id. Their driver makes no nodes, so two character devices that nothing else uses stand in:
// /dev/mem, which can be mapped, and /dev/full. The numbers of the nodes are the reverse of the ids.
var (
	addresses = []string{"0000:01:00.0", "0000:02:00.0"}
	nodes     = []string{"/dev/ipu1", "/dev/ipu0"}
	numbers   = []uint64{unix.Mkdev(1, 1), unix.Mkdev(1, 7)}
)

const userID = 1200

func TestMain(m *testing.M) {
	if !vm.Inside() {
		fmt.Println("these tests run only in the virtual machine of make test-kernel")
		return
	}
	switch filepath.Base(os.Args[0]) {
	case "gc-inventory":
		playInventory()
	case "holder":
		playHolder(os.Args[1])
	case "contained":
		vm.Must(unix.Mount("proc", "/proc", "proc", 0, ""))
		vm.Must(unix.Exec(os.Args[1], os.Args[1:], os.Environ()))
	default:
		if os.Getpid() == 1 {
			vm.Init(setUp)
		}
		m.Run()
	}
}

func setUp() {
	vm.Mount("tmpfs", "/tmp")
	for id, node := range nodes {
		vm.Must(unix.Mknod(node, unix.S_IFCHR|0o600, int(numbers[id])))
	}
	for _, dir := range []string{"/etc", "/sdk", "/var/lib/gctools"} {
		vm.Must(os.MkdirAll(dir, 0o755))
	}
	vm.Must(os.WriteFile("/etc/passwd", fmt.Appendf(nil, "root:x:0:0:::\nml:x:%d:%[1]d:::\n", userID), 0o644))
	// The SDK's tool is recognised by its executable, so it must not share that with the holders.
	program, err := os.ReadFile("/init")
	vm.Must(err)
	vm.Must(os.WriteFile("/sdk/gc-inventory", program, 0o755))
	vm.Must(os.Symlink("/init", "/bin/holder"))
	vm.Must(os.Symlink("/init", "/bin/contained"))
	vm.Must(os.Setenv("PATH", "/bin"))
}

// playInventory stands in for the SDK, to say which node is which card's, and that CLAIMED_PID has the first.
func playInventory() {
	var devices []string
	for id, address := range addresses {
		devices = append(devices, fmt.Sprintf(`{"id": "%d", "pci id": %q, "sysfs file id": %q}`,
			id, address, strings.TrimPrefix(nodes[id], "/dev/ipu")))
	}
	if pid := os.Getenv("CLAIMED_PID"); pid != "" {
		devices[0] = `{"user process id": "` + pid + `", "user executable": "holder", ` + devices[0][1:]
	}
	fmt.Printf(`{"devices": [%s]}`, strings.Join(devices, ","))
}

// playHolder holds the first card as a container would: through a node of its own, under another name.
// It says when it is ready, and ends with its input.
func playHolder(how string) {
	vm.Must(unix.Mount("tmpfs", "/dev", "tmpfs", 0, ""))
	vm.Must(unix.Mknod("/dev/ipu0", unix.S_IFCHR|0o600, int(numbers[0]))) // on the host, that is the other card's name
	vm.Must(unix.Mknod("/dev/accelerator", unix.S_IFCHR|0o600, int(numbers[0])))
	path := "/dev/accelerator"
	if how == "misnamed" {
		path = "/dev/ipu0"
	}
	fd, err := unix.Open(path, unix.O_RDONLY, 0)
	vm.Must(err)
	if how == "mapped" {
		const videoBIOS = 0xc0000 // which the kernel lets root map
		_, err := unix.Mmap(fd, videoBIOS, 4096, unix.PROT_READ, unix.MAP_SHARED)
		vm.Must(err)
		vm.Must(unix.Close(fd))
	}
	fmt.Println("ready")
	_, _ = os.Stdin.Read(make([]byte, 1))
}
