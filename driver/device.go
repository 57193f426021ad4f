package driver

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Address is a device's identity: its PCI address, or HOST:N for an IPU reached over the network.
type Address string

// ParseAddress reads an address as people write it: in either case, and a PCI one with or without its domain.
func ParseAddress(text string) (Address, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if machine, place, ok := Address(text).Fabric(); ok {
		return Address(text), isMachine(machine) && isPlace(place)
	}
	if strings.Count(text, ":") == 1 {
		text = "0000:" + text
	}
	var domain, bus, device, function uint
	_, err := fmt.Sscanf(text+"\n", "%x:%x:%x.%d\n", &domain, &bus, &device, &function)
	address := Address(fmt.Sprintf("%04x:%02x:%02x.%d", domain, bus, device, function))
	return address, err == nil && bus <= 0xff && device <= 0x1f && function <= 7
}

// isMachine accepts an IP address or a host's name. It refuses what is left of a PCI address that lacks a part,
// such as the 0000:1a of 0000:1a:00, the 1a of 1a:0, or a domain alone.
func isMachine(text string) bool {
	_, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err == nil {
		return true
	}
	const digits = "0123456789"
	isName := strings.Trim(text, digits+"abcdefghijklmnopqrstuvwxyz.-_") == ""
	isNumbers := strings.Trim(text, digits+".") == ""
	isBus := len(text) <= 2 && strings.Trim(text, digits+"abcdef") == ""
	return isName && !isNumbers && !isBus
}

// isPlace accepts a number as the SDK writes it, with no leading zero.
func isPlace(text string) bool {
	number, err := strconv.ParseUint(text, 10, 16)
	return err == nil && strconv.FormatUint(number, 10) == text
}

// Compare orders addresses as numbers, which matters since a PCI domain can have more than four digits.
func (a Address) Compare(b Address) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// Remote reports whether the IPU is reached over the network, as those of an IPU-POD are.
func (a Address) Remote() bool {
	_, _, remote := a.Fabric()
	return remote
}

// Fabric splits the address of an IPU reached over the network into its machine and its place there.
func (a Address) Fabric() (machine, place string, ok bool) {
	i := strings.LastIndexByte(string(a), ':')
	if i < 0 || strings.Contains(string(a[i:]), ".") { // a PCI address ends in DEVICE.FUNCTION
		return "", "", false
	}
	return string(a[:i]), string(a[i+1:]), true
}

// Device is what seldom changes about an IPU. An empty or nil field is unknown.
type Device struct {
	Address       Address `json:"address"`
	PCIDevice     string  `json:"pci_device,omitempty"` // the PCI device id, such as "0x0001"
	Board         string  `json:"board,omitempty"`      // the model, such as "C2"
	Arch          string  `json:"arch,omitempty"`
	Serial        string  `json:"serial,omitempty"` // the board's, so shared by its IPUs
	Firmware      string  `json:"firmware,omitempty"`
	DriverVersion string  `json:"driver_version,omitempty"`
	Node          string  `json:"node,omitempty"` // such as "/dev/ipu3"; the number need not be the id
	Slot          string  `json:"slot,omitempty"`
	BoardIndex    *int    `json:"board_index"` // which of its board's IPUs this is
	NUMANode      *int    `json:"numa_node"`
	CPUs          string  `json:"cpus,omitempty"`      // the nearby ones, as a list such as "0-15,32-47"
	Partition     string  `json:"partition,omitempty"` // on an IPU-POD

	// Accessible says whether this process has the node and may open it. In a container it may not. It is nil if the
	// node is not known.
	Accessible *bool `json:"accessible,omitempty"`

	// Attributes holds the rest of what the SDK says, under the vendor's current names. It is shared: do not change it.
	Attributes map[string]string `json:"attributes,omitempty"`
}
