package pcie

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

const (
	devicesDir  = "sys/bus/pci/devices"
	slotsDir    = "sys/bus/pci/slots"
	versionFile = "sys/module/ipu_driver/version"
)

// vendorID is a variable so that the kernel test can set it when linking, to an emulated device's.
var vendorID = "0x1d95"

// A busCache keeps what cannot change while a function stays on the bus, since a watcher lists it every few seconds.
type busCache struct {
	mu        sync.Mutex
	since     time.Time
	functions map[string]*driver.Device // by the folder's name; nil for another vendor's
}

// List finds Graphcore's PCI functions, whatever their model and whether or not a driver has them.
func (b *Backend) List(context.Context) ([]driver.Device, error) {
	devices, err := b.scanBus()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(devices, func(a, b driver.Device) int { return a.Address.Compare(b.Address) })
	version := readTextAt(b.path(versionFile))
	listed := make(map[driver.Address]string, len(devices))
	for i := range devices {
		listed[devices[i].Address] = devices[i].Node
		devices[i].DriverVersion = version
		if node := devices[i].Node; node != "" {
			devices[i].Accessible = new(MayOpen(b.root, node))
		}
	}
	b.mu.Lock()
	b.listed = listed
	b.mu.Unlock()
	return devices, nil
}

func (b *Backend) scanBus() ([]driver.Device, error) {
	dir, err := os.OpenFile(b.path(devicesDir), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // no PCI bus, as in some VMs; an IPU-POD's host may be one
	}
	if err != nil {
		return nil, fmt.Errorf("listing PCI devices: %w", err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, fmt.Errorf("listing PCI devices: %w", err)
	}

	b.bus.mu.Lock()
	defer b.bus.mu.Unlock()
	known := b.bus.functions
	if time.Since(b.bus.since) > probePeriod {
		known = nil
		b.bus.since = time.Now()
	}
	b.bus.functions = make(map[string]*driver.Device, len(names))
	var devices []driver.Device
	fd := int(dir.Fd())
	slots := sync.OnceValue(b.slots)
	for _, name := range names {
		device, seen := known[name]
		if !seen {
			vendor := readText(fd, name+"/vendor")
			seen = vendor != ""
			if vendor == vendorID {
				device = b.describe(name, slots())
			}
		}
		if seen && (device == nil || device.PCIDevice != "") { // or else it is just coming or going
			b.bus.functions[name] = device
		}
		if device != nil {
			devices = append(devices, *device)
			devices[len(devices)-1].Node = nodeNamedBy(readText(fd, name+"/file_name"))
		}
	}
	return devices, nil
}

// describe returns nil if the folder's name is no address.
func (b *Backend) describe(name string, slots map[string]string) *driver.Device {
	address, ok := driver.ParseAddress(name)
	if !ok {
		return nil
	}
	device := &driver.Device{Address: address}
	path := b.deviceDir(address)
	dir, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return device // it has just left the bus, as Read will say
	}
	defer unix.Close(dir)

	device.PCIDevice = readText(dir, "device")
	model := driver.ModelWithID(device.PCIDevice)
	device.Board = model.Board
	device.Arch = model.Arch
	device.CPUs = readText(dir, "local_cpulist")
	if node, err := strconv.Atoi(readText(dir, "numa_node")); err == nil && node >= 0 {
		device.NUMANode = &node
	}
	if len(slots) > 0 {
		device.Slot = slotOf(path, slots)
	}
	return device
}

// nodeNamedBy reads the driver's file_name attribute, whose format is not known: it may be 3, ipu3 or /dev/ipu3.
func nodeNamedBy(fileName string) string {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(fileName, "/dev/"), "ipu"), 10, 15)
	if err != nil {
		return ""
	}
	return "/dev/ipu" + strconv.Itoa(int(number))
}

// slots maps "DOMAIN:BUS:DEVICE" to the name of the slot there.
func (b *Backend) slots() map[string]string {
	entries, _ := os.ReadDir(b.path(slotsDir)) // many hosts describe no slots
	slots := make(map[string]string, len(entries))
	for _, entry := range entries {
		address := readTextAt(filepath.Join(b.path(slotsDir), entry.Name(), "address"))
		if address != "" {
			slots[address] = driver.Printable(entry.Name())
		}
	}
	return slots
}

// slotOf looks from the device up towards the root port, since what sits in the slot may be the card's own switch.
func slotOf(path string, slots map[string]string) string {
	target, err := os.Readlink(path)
	if err != nil {
		target = filepath.Base(path)
	}
	for _, function := range slices.Backward(strings.Split(target, "/")) {
		device, _, _ := strings.Cut(function, ".")
		if slot, ok := slots[device]; ok {
			return slot
		}
	}
	return ""
}

// boundDriver returns the name of the kernel driver that has the device, or "".
func boundDriver(dir string) string {
	var target [attributeSize]byte
	n, err := unix.Readlink(dir+"/driver", target[:])
	if err != nil {
		return ""
	}
	return driver.Printable(string(target[bytes.LastIndexByte(target[:n], '/')+1 : n]))
}

// servesVM reports whether the driver reserves a card for a virtual machine.
func servesVM(driverName string) bool {
	return strings.Contains(driverName, "vfio") || driverName == "pci-stub" || driverName == "pciback"
}
