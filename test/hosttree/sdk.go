package hosttree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// SDK is a folder of shell scripts that stand in for the vendor's tools. They are our own invention: no sample
// of gc-inventory's JSON is public. Each call adds a line to the file "calls" in Dir.
type SDK struct {
	Dir string
}

// WriteSDK writes stand-ins that report the given devices.
func WriteSDK(dir string, devices []map[string]string) *SDK {
	sdk := &SDK{dir}
	sdk.SetDevices(devices)
	sdk.SetTool("gc-inventory", `cat "${0%/*}/inventory.json"`)
	sdk.SetTool("gc-info", `if [ "$1" = --version ]; then echo "Poplar version: 3.4.0"; else echo "vendor gc-info $*"; fi`)
	sdk.SetTool("gc-monitor", `echo "| No attached processes |"`)
	sdk.SetTool("gc-reset", "")
	return sdk
}

// SetDevices changes what gc-inventory reports.
func (s *SDK) SetDevices(devices []map[string]string) {
	put(filepath.Join(s.Dir, "inventory.json"), inventoryJSON(devices))
}

func inventoryJSON(devices []map[string]string) string {
	content, err := json.Marshal(map[string][]map[string]string{"devices": append([]map[string]string{}, devices...)})
	must(err)
	return string(content)
}

// SetTool changes what a tool does. No process may fork while a script is open for writing, or running it
// would fail with "text file busy".
func (s *SDK) SetTool(name, script string) {
	path := filepath.Join(s.Dir, name)
	put(path+".sh", script+"\n")
	if _, err := os.Stat(path); err != nil {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		must(os.WriteFile(path, []byte("#!/bin/sh\necho \"${0##*/} $*\" >>\"${0%/*}/calls\"\n. \"$0.sh\"\n"), 0o755))
	}
}

// Calls returns the command lines of the calls so far.
func (s *SDK) Calls() []string {
	content, _ := os.ReadFile(filepath.Join(s.Dir, "calls")) // none before the first
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
}

// WaitForSDK writes a settings file that gives the SDK all the time that it may need on a loaded machine.
func (h *Host) WaitForSDK() { h.Put("etc/gctools/config.yaml", "sdk_timeout: 1m") }

// Report makes the SDK give this value for one of the IPU's attributes from now on. "" restores the usual value.
func (i *IPU) Report(attribute, value string) {
	i.attributes[attribute] = value
	i.host.updateSDK()
}

// SetListed says whether the SDK lists the IPU.
func (i *IPU) SetListed(listed bool) {
	i.unlisted = !listed
	i.host.updateSDK()
}

func (h *Host) updateSDK() {
	if h.SDK != nil {
		h.SDK.SetDevices(h.Inventory())
	}
}

// Inventory returns what an SDK would report of the host's IPUs. As with the vendor's, the ids close up when an IPU
// is missing.
func (h *Host) Inventory() []map[string]string {
	var devices []map[string]string
	for _, ipu := range h.IPUs {
		if h.simple || ipu.bound == "ipu_driver" && !ipu.unlisted {
			devices = append(devices, ipu.describe(len(devices)))
		}
	}
	return devices
}

func (i *IPU) describe(id int) map[string]string {
	device := attributes(i.ID, i.Card, i.Model.Board, i.Model.Arch)
	device["id"] = strconv.Itoa(id)
	device["target"] = "PCIe"
	device["pci id"] = string(i.Address)
	device["board ipu index"] = strconv.Itoa(i.Index)
	device["pcie physical slot"] = strconv.Itoa(i.slot)
	device["sysfs file id"] = strings.TrimPrefix(i.Node, "/dev/ipu")
	device["parity initialised"] = "1"
	if i.holder != nil && !i.host.simple {
		device["user process id"] = strconv.Itoa(i.holder.PID)
		device["user name"] = "ml"
		device["user executable"] = cmp.Or(i.holder.Command, "python3")
	}
	if !i.host.simple && (i.holder == nil || i.holder.Unmonitored) {
		for _, sensor := range []string{"average die temp", "average board temp", "total board power"} {
			device[sensor] = "N/A"
		}
	}
	for name, value := range i.attributes {
		if value != "" {
			device[name] = value
		}
	}
	return device
}

// PodInventory returns what an SDK would report of an IPU-POD's partition, with four IPUs to a machine.
func PodInventory(ipus int) []map[string]string {
	var devices []map[string]string
	for id := range ipus {
		device := attributes(id, id/4, "M2000", "ipu2")
		device["target"] = "Fabric"
		device["pci id"] = strconv.Itoa(3 - id%4)
		device["ipuof host"] = fmt.Sprintf("192.0.2.%d", id/4+1)
		device["ipuof partition id"] = "main"
		device["ipuof server version"] = "1.10.0"
		device["ipuof routing type"] = "DNC"
		device["reconfigurable partition"] = "true"
		devices = append(devices, device)
	}
	return devices
}

func attributes(id, card int, board, arch string) map[string]string {
	return map[string]string{
		"id": strconv.Itoa(id), "board type": board, "ipu architecture": arch,
		"board serial number": fmt.Sprintf("%04d.0007.700700", card+1), "firmware version": "2.5.9", "driver version": "1.3.0",
		"average die temp": fmt.Sprintf("%.1f C", DieCelsius+float64(id%100)), "average board temp": "31.0 C",
		"total board power": fmt.Sprintf("%.1f W", BoardWatts+float64(card)), "ipu power": "N/A", "clock": "1300MHz",
		"ipu utilisation": "12.50%", "ipu utilisation (session)": "10.00%", "ipu error state": "no errors",
		"link speed": "16.0 GT/s", "link width": "8", "remote buffers supported": "1",
		"hexopt total size (bytes)": "268435456",
	}
}
