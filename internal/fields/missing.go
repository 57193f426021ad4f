package fields

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// quantityNames has the quantities whose absence is explained, with their names in a message.
var quantityNames = map[driver.Quantity]string{
	driver.DieCelsius: "temperature", driver.BoardWatts: "power", driver.ClockHertz: "clock", driver.Utilization: "utilisation",
}

// WhyMissing explains the gaps in a table of these devices, one line for each cause. It leaves out the devices
// that are not up, whose findings explain them.
func WhyMissing(devices []devicemgr.Device) []string {
	var gaps []gap
	ids := map[gap][]int{}
	for i := range devices {
		d := &devices[i]
		if !d.Up() && d.Contact != devicemgr.Unasked {
			continue
		}
		for _, g := range gapsOf(d) {
			if ids[g] == nil {
				gaps = append(gaps, g)
			}
			ids[g] = append(ids[g], d.ID)
		}
	}
	lines := make([]string, len(gaps))
	for i, g := range gaps {
		lines[i] = fmt.Sprintf("%s for IPU %s: %s", g.what, devicemgr.FormatIDs(ids[g]), g.why)
	}
	return lines
}

// A gap is some missing values, and the reason why they are missing.
type gap struct{ what, why string }

// gapsOf groups a device's missing values by reason.
func gapsOf(d *devicemgr.Device) []gap {
	var gaps []gap
	for _, quantity := range driver.Quantities {
		name := quantityNames[quantity]
		reason := d.Missing[quantity]
		if name == "" || reason == "" {
			continue
		}
		if i := slices.IndexFunc(gaps, func(g gap) bool { return g.why == reason }); i >= 0 {
			gaps[i].what += ", " + name
		} else {
			gaps = append(gaps, gap{"No " + name, reason})
		}
	}
	if d.Use == driver.Unknown {
		gaps = append(gaps, gap{"Use unknown", d.Reason})
	}
	return gaps
}

func accessible(d *device) string {
	if d.Accessible == nil {
		return ""
	}
	return strconv.FormatBool(*d.Accessible)
}

// DescribeAccess says which IPUs this process may use, as in a container. It returns "" if nothing is kept from it.
func DescribeAccess(devices []devicemgr.Device) string {
	var allowed, denied []int
	for i := range devices {
		d := &devices[i]
		switch {
		case !d.Up() || d.InVM: // Its findings, or its use, explain that it has no node.
		case d.Accessible != nil && !*d.Accessible:
			denied = append(denied, d.ID)
		case d.Accessible != nil || d.InSDK:
			allowed = append(allowed, d.ID)
		}
	}
	switch {
	case len(denied) == 0:
		return ""
	case len(allowed) == 0:
		return "This process may use no IPU. It lacks their device nodes, or may not open them."
	}
	return fmt.Sprintf("This process may use IPU %s. It lacks the device node of IPU %s, or may not open it.",
		devicemgr.FormatIDs(allowed), devicemgr.FormatIDs(denied))
}
