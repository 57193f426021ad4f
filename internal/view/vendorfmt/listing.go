// Package vendorfmt prints a snapshot as the vendor's gc-info and gc-monitor would, so that scripts written for
// them keep working. Where no public sample of a format exists, docs/vendor-compatibility.md says what is ours.
package vendorfmt

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/view/fields"
)

// ListingOfPartitions prints gc-info -l --all-partitions. As the vendor's does, it numbers the IPUs straight on.
func ListingOfPartitions(w io.Writer, host *devicemgr.Host, withHeading bool) error {
	targets := host.Targets()[:len(host.Devices)]
	for i := range targets {
		targets[i].ID = i
	}
	return Listing(w, host, targets, withHeading)
}

// activeMark marks the chosen partition. If there is no list of them, the one that is shown was chosen.
func activeMark(name string, partitions []devicemgr.Partition) string {
	if slices.ContainsFunc(partitions, func(p devicemgr.Partition) bool { return p.Name == name && !p.Active }) {
		return ""
	}
	return " [active]"
}

// Listing prints gc-info -l for some of a host's IPUs and groups.
func Listing(w io.Writer, host *devicemgr.Host, targets []devicemgr.Target, withHeading bool) error {
	var idWidth, placeWidth int
	var onPod, hasGroups bool
	for _, target := range targets {
		idWidth = max(idWidth, len(bracket(target.ID)))
		hasGroups = hasGroups || len(target.Devices) > 1
		machine, _, remote := target.Devices[0].Address.Fabric()
		placeWidth = max(placeWidth, len(machine)+len("[]"))
		onPod = onPod || remote
	}
	where := func(d *devicemgr.Device) string {
		if machine, place, remote := d.Address.Fabric(); remote {
			return fmt.Sprintf("IPU-M host: %*s, IPU#: [%s]", placeWidth, "["+machine+"]", place)
		}
		return fmt.Sprintf("PCI Domain: [%s]", d.Address)
	}
	targetWidth := 0
	if hasGroups && !onPod {
		targetWidth = len("[Multi IPU]")
	}

	var out bytes.Buffer
	if withHeading {
		fmt.Fprintln(&out, "Graphcore device listing:")
	}
	if withHeading && !onPod {
		fmt.Fprintln(&out)
	}
	partition := ""
	for _, target := range targets {
		first := &target.Devices[0]
		if len(target.Devices) == 1 {
			if first.Partition != partition && first.Partition != "" {
				partition = first.Partition
				fmt.Fprintf(&out, "Partition: %s%s\n", partition, activeMark(partition, host.Partitions))
			}
			fmt.Fprintf(&out, "-+- Id: %*s, target: %*s, %s\n",
				idWidth, bracket(target.ID), targetWidth, "["+targetOf(first)+"]", where(first))
			continue
		}
		fmt.Fprintf(&out, "-+- Id: %*s, target: [Multi IPU]\n", idWidth, bracket(target.ID))
		for i := range target.Devices {
			member := &target.Devices[i]
			fmt.Fprintf(&out, " |--- Id: %*s, DNC Id: [%d], %s\n", idWidth, bracket(member.ID), i, where(member))
		}
	}
	if withHeading && !onPod {
		fmt.Fprintln(&out)
	}
	_, err := out.WriteTo(w)
	return err
}

// DeviceInfo prints gc-info -i for one IPU.
func DeviceInfo(w io.Writer, d *devicemgr.Device) error {
	attributes := Attributes(d)
	var out bytes.Buffer
	fmt.Fprintf(&out, "Device Info:\n  id: %d\n  target: %s\n", d.ID, targetOf(d))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		fmt.Fprintf(&out, "  %s: %s\n", name, attributes[name])
	}
	_, err := out.WriteTo(w)
	return err
}

// Attributes returns all that is known of a device, by the vendor's names and in its style.
func Attributes(d *devicemgr.Device) map[string]string {
	attributes := map[string]string{"pci id": string(d.Address)}
	for _, field := range fields.All {
		if value := field.Styled(d); field.Vendor != "" && (value != fields.Missing || field.IsSensor()) {
			attributes[field.Vendor] = value
		}
	}
	if machine, place, remote := d.Address.Fabric(); remote {
		attributes["ipuof host"] = machine
		attributes["pci id"] = place
	}
	if d.Node != "" {
		attributes["sysfs file id"] = strings.TrimPrefix(d.Node, "/dev/ipu")
	}
	if len(d.Holders) > 0 && !d.Holders[0].Started.IsZero() {
		attributes["process start time"] = d.Holders[0].Started.UTC().Format("20060102T150405Z")
	}
	if d.Fault != "" {
		attributes["ipu error state"] = d.Fault
	}
	maps.Copy(attributes, d.Attributes)
	if supported, ok := attributes["remote buffers supported"]; ok {
		attributes["remote buffers"] = supported // its old name, which scripts still look for
	}
	return attributes
}

func targetOf(d *devicemgr.Device) string {
	if d.Address.Remote() {
		return "Fabric"
	}
	return "PCIe"
}

func bracket(id int) string { return "[" + strconv.Itoa(id) + "]" }
