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
func WhyMissing(host *devicemgr.Host, devices []devicemgr.Device) []string {
	var gaps []gap
	lacking := map[gap][]*devicemgr.Device{}
	for i := range devices {
		d := &devices[i]
		if !d.Up() && d.Contact != devicemgr.Unasked {
			continue
		}
		for _, g := range gapsOf(d) {
			if lacking[g] == nil {
				gaps = append(gaps, g)
			}
			lacking[g] = append(lacking[g], d)
		}
	}
	lines := make([]string, len(gaps))
	for i, g := range gaps {
		lines[i] = fmt.Sprintf("%s for %s: %s", g.what, NameIPUs(host, lacking[g]...), g.why)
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
