package capture

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"example.com/gctools/driver"
)

// The files that the backend reads. No other is copied; of config, only the vendor id.
var (
	// These the kernel answers from memory, so they come first, and are there even if the device then hangs.
	identityFiles = []string{
		"vendor", "device", "numa_node", "local_cpulist", "file_name", "power_state", "power/runtime_status",
	}
	// These are read of the IPU, and of every bridge up to the root port.
	linkFiles = []string{
		"max_link_speed", "max_link_width", "aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal",
		"current_link_speed", "current_link_width",
	}
	sensorKinds = []string{"temp", "power", "freq"}
	sensorItems = []string{"label", "input", "average", "max", "crit"}
)

const maxAttribute = 1024

// A tree collects files and links by their paths below the root.
type tree struct {
	root    string
	mu      sync.Mutex
	entries map[string]entry
}

type entry struct {
	content []byte
	link    string
}

func newTree(root string) *tree {
	return &tree{root: filepath.Join("/", root), entries: map[string]entry{}}
}

func (t *tree) add(name string, e entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries[name] = e
}

func (t *tree) copyHost() {
	t.copyFact("sys/module/ipu_driver/version")
	for _, name := range t.glob("sys/bus/pci/slots/*/address") {
		t.copyFact(name)
	}
}

func (t *tree) copyRDMAPorts() {
	for _, file := range []string{"state", "phys_state", "rate", "link_layer", "counters/link_downed"} {
		for _, name := range t.glob("sys/class/infiniband/*/ports/*/" + file) {
			t.copyFact(name)
		}
	}
}

func (t *tree) copyDevice(address driver.Address) {
	dir := "sys/bus/pci/devices/" + string(address)
	if target, err := os.Readlink(filepath.Join(t.root, dir)); err == nil {
		// The real folder tells the bridges above it, and the slot.
		_, below, _ := strings.Cut(path.Clean(target), "devices/")
		t.add(dir, entry{link: "../../../devices/" + below})
		dir = "sys/devices/" + below
		for bridge := path.Dir(dir); strings.Contains(path.Base(bridge), ":"); bridge = path.Dir(bridge) {
			for _, name := range linkFiles {
				t.copyFile(path.Join(bridge, name), maxAttribute)
			}
		}
	}
	if target, err := os.Readlink(filepath.Join(t.root, dir, "driver")); err == nil {
		t.add(dir+"/driver", entry{link: path.Base(target)})
	}
	for _, name := range identityFiles {
		t.copyFact(dir + "/" + name)
	}
	t.copyFile(dir+"/config", 2)
	for _, name := range linkFiles {
		t.copyFile(dir+"/"+name, maxAttribute)
	}
	for _, kind := range sensorKinds {
		for _, item := range sensorItems {
			for _, name := range t.glob(dir + "/hwmon/hwmon*/" + kind + "[0-9]*_" + item) {
				t.copyFile(name, maxAttribute)
			}
		}
	}
}

func (t *tree) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(t.root), pattern) // fails only for a bad pattern
	return names
}

// copyFact copies a file that the kernel answers from memory. It skips a pipe, which could block.
func (t *tree) copyFact(name string) {
	if info, err := os.Stat(filepath.Join(t.root, name)); err == nil && info.Mode().IsRegular() {
		t.copyFile(name, maxAttribute)
	}
}

// copyFile leaves out a file that is not there, and copies one that cannot be read as empty. It uses bare system
// calls, as the backend does, so that it does not wait for a sensor that answers EAGAIN.
func (t *tree) copyFile(name string, limit int) {
	fd, err := syscall.Open(filepath.Join(t.root, name), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer syscall.Close(fd)
	content := make([]byte, limit)
	n, _ := syscall.Read(fd, content)
	t.add(name, entry{content: content[:max(n, 0)]})
}
