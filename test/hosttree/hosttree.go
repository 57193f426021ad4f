// Package hosttree writes the /sys, /proc, /dev and /etc of a made-up Linux host into a folder, for tests and
// benchmarks of the real Linux backend. lspci and node_exporter can read it too. Every value in it is invented.
// It panics if it cannot write.
//
// By default the host is as hard to observe as a real one:
//   - every sensor comes from the SDK, and no device states a temperature limit;
//   - power and temperature are missing unless the IPU's job is monitored;
//   - the N of /dev/ipuN is not the id, a C2's IPUs are not neighbours, and each card sits behind a PCIe switch;
//   - users are not in /etc/passwd, so only the SDK knows their names.
package hosttree

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/gctools/driver"
)

// Options say what the host has.
type Options struct {
	Board     string // "C2", or by default "C600"
	IPUs      int
	Others    int // PCI functions that are not IPUs, besides each IPU's root port
	Processes int // that hold nothing, with eight open files each

	// Hwmon adds sensors to sysfs, which real cards are not known to have.
	Hwmon bool
	// Simple makes a host for a test that is about something else. Each IPU has a root port of its own, a C2's IPUs
	// are neighbours, the user is in /etc/passwd, and Inventory always has every sensor and names no process.
	Simple bool
}

// Host is a written host.
type Host struct {
	Root string
	IPUs []*IPU // by id
	// SDK follows every change to the host. It is nil on a simple host.
	SDK *SDK

	simple bool
}

// IPU is one PCI function. Its node's number is the reverse of its id, so that nothing can confuse the two.
type IPU struct {
	host    *Host
	ID      int
	Address driver.Address
	Node    string // such as /dev/ipu3
	Model   driver.Model
	Dir     string // its folder in sysfs

	// Card is the number of the IPU's board, and Index its place there. Both start at 0.
	Card, Index int
	// RootPort is at the top of the IPU's path.
	RootPort driver.Address

	slot       int
	hwmon      bool
	bound      string
	unlisted   bool
	holder     *Process
	attributes map[string]string // what the SDK says in place of the usual
}

// The readings of the IPU with id 0. Each later IPU is a degree warmer, and each later board draws a watt more.
const (
	DieCelsius   = 40.5
	LimitCelsius = 180
	BoardCelsius = 31.0
	BoardWatts   = 120.5
	ClockHertz   = 1300e6
)

// Write makes a host in root.
func Write(root string, options Options) *Host {
	h := &Host{Root: root, simple: options.Simple}
	passwd := "root:x:0:0::/root:/bin/sh"
	if options.Simple {
		passwd += "\nml:x:1200:1200::/home/ml:/bin/sh"
	}
	h.Put("etc/passwd", passwd)
	h.SetBoot("first-boot", BootTime)
	must(os.MkdirAll(filepath.Join(root, "run/lock"), 0o755))
	must(os.Chmod(filepath.Join(root, "run/lock"), 0o777|os.ModeSticky))
	h.Put("etc/hostname", "ipu-host")
	h.Put("proc/uptime", "86400.00 80000.00")
	h.Put("proc/meminfo", "MemTotal: 8000000 kB\nMemFree: 5000000 kB\nMemAvailable: 6000000 kB")
	h.Put("dev/ipu-psys0", "")
	must(os.MkdirAll(filepath.Join(root, "sys/bus/pci/devices"), 0o755))
	must(os.MkdirAll(filepath.Join(root, "sys/class/hwmon"), 0o755))

	model := driver.ModelOf("C600")
	if options.Board != "" {
		model = driver.ModelOf(options.Board)
	}
	cards := (options.IPUs + model.IPUs - 1) / model.IPUs
	for id := range options.IPUs {
		ipu := &IPU{
			host: h, ID: id, Model: model, hwmon: options.Hwmon, attributes: map[string]string{},
			Address: driver.Address(fmt.Sprintf("%04x:%02x:00.0", id/100, 0x20+id%100)),
			Node:    fmt.Sprintf("/dev/ipu%d", options.IPUs-1-id),
		}
		if options.Simple {
			ipu.Card = id / model.IPUs
			ipu.Index = id % model.IPUs
		} else {
			ipu.Card = id % cards
			ipu.Index = id / cards
		}
		ipu.slot = ipu.Card + 1
		ipu.Dir = filepath.Join(ipu.writeBridges(), string(ipu.Address))
		h.IPUs = append(h.IPUs, ipu)
		ipu.Insert()
	}
	for n := range options.Others {
		address := fmt.Sprintf("0000:%02x:%02x.%d", 0xd0+n/256, n%256/8, n%8)
		h.writeFunction(filepath.Join(root, "sys/devices/pci0000:d0", address), 0x8086, 0x3450, 0x088000)
	}
	for n := range options.Processes {
		h.Start(Process{PID: 200_000 + n, Command: "worker", Files: idleFiles})
	}
	if !options.Simple {
		h.SDK = WriteSDK(filepath.Join(root, "sdk"), h.Inventory())
	}
	return h
}

// writeBridges writes the bridges above the IPU, and returns the folder of the last.
func (i *IPU) writeBridges() string {
	place := i.Card
	if i.host.simple {
		place = i.ID
	}
	domain := place / 100
	i.RootPort = driver.Address(fmt.Sprintf("%04x:00:%02x.%d", domain, place%100/8, place%100%8))
	bridges := []string{string(i.RootPort)}
	if !i.host.simple { // the switch's upstream port, and one of its downstream ports
		bridges = append(bridges,
			fmt.Sprintf("%04x:01:%02x.%d", domain, place%100/8, place%100%8),
			fmt.Sprintf("%04x:%02x:%02x.%d", domain, 2+i.Index, place%100/8, place%100%8))
	}
	dir := filepath.Join(i.host.Root, "sys/devices", fmt.Sprintf("pci%04x:00", domain))
	for _, bridge := range bridges {
		dir = filepath.Join(dir, bridge)
		i.host.writeFunction(dir, 0x8086, 0x347a, 0x060400)
	}
	return dir
}

// SetAtRootPort writes one of the attributes of the IPU's root port.
func (i *IPU) SetAtRootPort(name, content string) {
	i.host.Put(filepath.Join("sys/bus/pci/devices", string(i.RootPort), name), content)
}

// Put writes a file below the root, with a newline at its end.
func (h *Host) Put(name, content string) { put(filepath.Join(h.Root, name), content+"\n") }

// Set writes one of the IPU's attributes, such as "current_link_width".
func (i *IPU) Set(name, content string) { put(filepath.Join(i.Dir, name), content+"\n") }

// Sensor returns the name for Set of a hwmon file, such as "temp1_input".
func (i *IPU) Sensor(name string) string { return fmt.Sprintf("hwmon/hwmon%d/%s", i.ID, name) }

// Insert puts the IPU on the bus, with its driver.
func (i *IPU) Insert() {
	device := uint16(0x7e57) // the C600's is not known
	if i.Model.Board == "C2" {
		device = 0x0001
	}
	i.writeSlot()
	i.host.writeFunction(i.Dir, 0x1d95, device, 0x120000)
	i.Set("reset", "")
	i.Bind("ipu_driver")
}

// Seat gives the IPU another slot, in which it stays if it is removed and inserted. The caller must seat another IPU in
// the slot that it leaves.
func (i *IPU) Seat(slot int) {
	i.slot = slot
	i.writeSlot()
	i.host.updateSDK()
}

// writeSlot leaves the slot of a C2 to the SDK, as on a host whose kernel describes no slots.
func (i *IPU) writeSlot() {
	if i.Model.Board != "C2" {
		i.host.Put(fmt.Sprintf("sys/bus/pci/slots/%d/address", i.slot), strings.TrimSuffix(string(i.Address), ".0"))
	}
}

// Remove takes the IPU off the bus.
func (i *IPU) Remove() {
	i.Bind("")
	must(os.Remove(filepath.Join(i.host.Root, "sys/bus/pci/devices", string(i.Address))))
	must(os.RemoveAll(i.Dir))
}

// Bind gives the IPU to a kernel driver, such as "ipu_driver" or "vfio-pci", or with "" to none.
func (i *IPU) Bind(name string) {
	i.bound = name
	defer i.host.updateSDK()
	root := i.host.Root
	class := fmt.Sprintf("sys/class/hwmon/hwmon%d", i.ID)
	for _, path := range []string{
		i.Dir + "/driver", i.Dir + "/hwmon", i.Dir + "/file_name", root + "/" + class, root + i.Node, root + i.Node + "_ex",
	} {
		must(os.RemoveAll(path))
	}
	if name == "" {
		return
	}
	must(os.MkdirAll(filepath.Join(root, "sys/bus/pci/drivers", name), 0o755))
	link(i.Dir+"/driver", filepath.Join(root, "sys/bus/pci/drivers", name))
	if name != "ipu_driver" {
		return
	}
	i.host.Put("sys/module/ipu_driver/version", "1.3.0")
	i.host.Put(i.Node, "")
	i.host.Put(i.Node+"_ex", "")
	i.Set("file_name", filepath.Base(i.Node))
	if !i.hwmon {
		return
	}
	for file, content := range map[string]string{
		"name": "ipu", "temp1_label": "die", "temp2_label": "board", "power1_label": "board", "freq1_label": "tile",
		"temp1_input":  fmt.Sprintf("%.0f", (DieCelsius+float64(i.ID%100))*1e3),
		"temp1_crit":   fmt.Sprintf("%.0f", LimitCelsius*1e3),
		"temp2_input":  fmt.Sprintf("%.0f", BoardCelsius*1e3),
		"power1_input": fmt.Sprintf("%.0f", (BoardWatts+float64(i.Card))*1e6),
		"freq1_input":  fmt.Sprintf("%.0f", ClockHertz),
	} {
		i.Set(i.Sensor(file), content)
	}
	link(filepath.Join(i.Dir, i.Sensor("device")), i.Dir)
	link(filepath.Join(root, class), filepath.Join(i.Dir, i.Sensor("")))
}

// Silence makes the IPU read all ones, as a card does that has stopped answering. Insert undoes it.
func (i *IPU) Silence() {
	put(i.Dir+"/config", strings.Repeat("\xff", 64))
	i.Set("current_link_speed", "Unknown")
	i.Set("current_link_width", "63")
}

// Hang makes reads of an attribute block, until release restores it.
func (i *IPU) Hang(name string) (release func()) {
	path := filepath.Join(i.Dir, name)
	must(os.Rename(path, path+".saved"))
	must(syscall.Mkfifo(path, 0o644))
	return func() {
		pipe, err := os.OpenFile(path, os.O_RDWR, 0) // lets a waiting reader through
		must(err)
		must(os.Rename(path+".saved", path))
		must(pipe.Close())
	}
}

func (h *Host) writeFunction(dir string, vendor, device uint16, class uint32) {
	config := make([]byte, 64)
	binary.LittleEndian.PutUint16(config, vendor)
	binary.LittleEndian.PutUint16(config[2:], device)
	binary.LittleEndian.PutUint32(config[8:], class<<8)
	put(dir+"/config", string(config))
	for name, content := range map[string]string{
		"vendor": fmt.Sprintf("0x%04x", vendor), "device": fmt.Sprintf("0x%04x", device),
		"class": fmt.Sprintf("0x%06x", class), "revision": "0x00", "irq": "0", "resource": "0x0 0x0 0x0",
		"subsystem_vendor": "0x0000", "subsystem_device": "0x0000", "numa_node": "0", "local_cpulist": "0-23",
		"current_link_speed": "16.0 GT/s PCIe", "max_link_speed": "16.0 GT/s PCIe",
		"current_link_width": "8", "max_link_width": "8",
		"aer_dev_correctable": "RxErr 0\nBadTLP 0\nBadDLLP 0\nTOTAL_ERR_COR 0",
		"aer_dev_nonfatal":    "DLP 0\nCmpltTO 0\nTOTAL_ERR_NONFATAL 0",
		"aer_dev_fatal":       "DLP 0\nCmpltTO 0\nTOTAL_ERR_FATAL 0",
	} {
		put(dir+"/"+name, content+"\n")
	}
	link(filepath.Join(h.Root, "sys/bus/pci/devices", filepath.Base(dir)), dir)
}

// put replaces a file in one step, since a tool may be reading it.
func put(path, content string) {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	if _, err := os.Lstat(path); err != nil {
		must(os.WriteFile(path, []byte(content), 0o644))
		return
	}
	must(os.WriteFile(path+".new", []byte(content), 0o644))
	must(os.Rename(path+".new", path))
}

func link(at, to string) {
	target, err := filepath.Rel(filepath.Dir(at), to)
	must(err)
	must(os.RemoveAll(at))
	must(os.Symlink(target, at))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
