package devicemgr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/driver"
)

var (
	// ErrNoDevice means that no device of the host matches a name or a request.
	ErrNoDevice = errors.New("no such device")
	// ErrSelection means that a list of devices could not be read.
	ErrSelection = errors.New("bad list of devices")
)

const selectionForms = "give an id (3), a range (0-3), an address (0000:24:00.0), a node (/dev/ipu3), " +
	"a serial (0063.0063.822391), or several with commas"

// Target is one IPU or one group.
type Target struct {
	ID      int
	ByID    bool     // it was named by its id, which shifts when a card vanishes
	Devices []Device // a group's members, in their order
}

// Targets returns every IPU, then every group.
func (h *Host) Targets() []Target {
	targets := make([]Target, 0, len(h.Devices)+len(h.Groups))
	for i := range h.Devices {
		targets = append(targets, Target{ID: h.Devices[i].ID, Devices: h.Devices[i : i+1 : i+1]})
	}
	for _, group := range h.Groups {
		targets = append(targets, h.members(group))
	}
	return targets
}

func (h *Host) members(group Group) Target {
	target := Target{ID: group.ID}
	for _, id := range group.Members {
		if device := h.DeviceIn(group.Partition, id); device != nil {
			target.Devices = append(target.Devices, *device)
		}
	}
	return target
}

// Select resolves a list of ids, ranges of ids, addresses, nodes and serials, such as "0-1,16,0000:24:00.0,/dev/ipu7".
// A serial gives a target for each IPU of its board.
func (h *Host) Select(list string) ([]Target, error) {
	var targets []Target
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		first, last, isIDs := parseIDs(item)
		if !isIDs {
			named, err := h.selectByName(item)
			if err != nil {
				return nil, err
			}
			targets = append(targets, named...)
			continue
		}
		for id := first; id <= last; id++ {
			target, err := h.selectByID(id)
			if err != nil {
				return nil, err
			}
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// Flatten returns the targets' devices in order, each once.
func Flatten(targets []Target) []Device {
	var devices []Device
	seen := map[driver.Address]bool{}
	for _, target := range targets {
		for _, device := range target.Devices {
			if !seen[device.Address] {
				seen[device.Address] = true
				devices = append(devices, device)
			}
		}
	}
	return devices
}

// IsSerial reports whether an item of a list of devices can only be a serial, and so names no place.
func IsSerial(item string) bool {
	_, _, isIDs := parseIDs(item)
	_, isAddress := driver.ParseAddress(item)
	return item != "" && !isIDs && !isAddress && !strings.HasPrefix(item, "/dev/")
}

func parseIDs(item string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(item, "-")
	if !isRange {
		to = from
	}
	low, lowErr := strconv.ParseUint(from, 10, 62)
	high, highErr := strconv.ParseUint(to, 10, 62)
	return int(low), int(high), lowErr == nil && highErr == nil && low <= high
}

func (h *Host) selectByID(id int) (Target, error) {
	if h.AllPartitions {
		return h.selectAmongPartitions(id)
	}
	if device := h.Device(id); device != nil {
		return Target{ID: id, ByID: true, Devices: []Device{*device}}, nil
	}
	for _, group := range h.Groups {
		if group.ID == id {
			target := h.members(group)
			target.ByID = true
			return target, nil
		}
	}
	return Target{}, fmt.Errorf("%w: id %d; %s", ErrNoDevice, id, h.describeIDs())
}

func (h *Host) selectByName(name string) ([]Target, error) {
	nameOf := func(d *Device) string { return d.Node }
	if address, ok := driver.ParseAddress(name); ok {
		name = string(address)
		nameOf = func(d *Device) string { return string(d.Address) }
	} else if !strings.HasPrefix(name, "/dev/") {
		return h.selectBySerial(name)
	}
	var known []string
	for i := range h.Devices {
		device := &h.Devices[i]
		switch nameOf(device) {
		case "":
		case name:
			// An absent device's node may have gone to another since.
			if name != device.Node || device.Contact != Absent {
				return []Target{{ID: device.ID, Devices: []Device{*device}}}, nil
			}
		default:
			known = append(known, nameOf(device))
		}
	}
	const maxListed = 16
	if len(known) == 0 {
		return nil, fmt.Errorf("%w: %s; %s", ErrNoDevice, name, h.describeIDs())
	}
	if len(known) > maxListed {
		known = append(known[:maxListed], "and more (see gc-info)")
	}
	return nil, fmt.Errorf("%w: %s; there are %s", ErrNoDevice, name, strings.Join(known, ", "))
}

// WithSerial returns the IPUs whose board has this serial, in any letter case. It returns absent IPUs only if there
// are no others, since their card may have moved to another slot.
func (h *Host) WithSerial(serial string) []Device {
	var present, absent []Device
	for i := range h.Devices {
		switch d := &h.Devices[i]; {
		case d.Serial == "" || !strings.EqualFold(d.Serial, serial):
		case d.Contact == Absent:
			absent = append(absent, *d)
		default:
			present = append(present, *d)
		}
	}
	if len(present) == 0 {
		return absent
	}
	return present
}

func (h *Host) selectBySerial(serial string) ([]Target, error) {
	devices := h.WithSerial(serial)
	if len(devices) == 0 {
		return nil, h.unknownSerial(serial)
	}
	var targets []Target
	var ids []int
	for _, d := range devices {
		targets = append(targets, Target{ID: d.ID, Devices: []Device{d}})
		ids = append(ids, d.ID)
	}
	// Boards may share a placeholder, and a reset of one must not reach them all.
	severalCards := slices.ContainsFunc(devices, func(d Device) bool { return !d.sharesBoardWith(&devices[0]) })
	if severalCards && len(devices) > driver.ModelOf(devices[0].Board).IPUs {
		return nil, fmt.Errorf("%w: several boards have the serial %s (IPUs %s); give ids or addresses",
			ErrSelection, serial, FormatIDs(ids))
	}
	return targets, nil
}

// sharesBoardWith is also true of the parts of a machine that are in different partitions.
func (d *Device) sharesBoardWith(other *Device) bool {
	machine, _, remote := d.Address.Fabric()
	otherMachine, _, _ := other.Address.Fabric()
	return d.Card == other.Card || remote && machine == otherMachine
}

func (h *Host) unknownSerial(text string) error {
	const dotsInSerial = 2
	if strings.Count(text, ".") != dotsInSerial || strings.ContainsAny(text, ": ") {
		return fmt.Errorf("%w: %q; %s", ErrSelection, text, selectionForms)
	}
	if slices.ContainsFunc(h.Devices, func(d Device) bool { return d.Serial != "" }) {
		return fmt.Errorf("%w: serial %s; gc-info lists the serials", ErrNoDevice, text)
	}
	return fmt.Errorf("%w: serial %s; no serial is known here, since only the SDK gives them", ErrNoDevice, text)
}

func (h *Host) describeIDs() string {
	if len(h.Devices) == 0 {
		return "this host has no IPUs"
	}
	if h.AllPartitions {
		return "gc-info --all-partitions lists the IPUs"
	}
	var ids, groups []int
	for i := range h.Devices {
		ids = append(ids, h.Devices[i].ID)
	}
	for _, group := range h.Groups {
		groups = append(groups, group.ID)
	}
	description := "the IPUs are " + FormatIDs(ids)
	if len(groups) > 0 {
		return description + " and the groups " + FormatIDs(groups)
	}
	if h.NoGroups != "" {
		return description + ", and there are no groups since " + h.NoGroups
	}
	return description
}

// FormatIDs writes ids as Select reads them, with runs as ranges: "0-3,8".
func FormatIDs(ids []int) string {
	var parts []string
	for start := 0; start < len(ids); {
		end := start
		for end+1 < len(ids) && ids[end+1] == ids[end]+1 {
			end++
		}
		if end == start {
			parts = append(parts, strconv.Itoa(ids[start]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", ids[start], ids[end]))
		}
		start = end + 1
	}
	return strings.Join(parts, ",")
}
