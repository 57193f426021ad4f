package fields

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

var spoken = map[driver.Quantity]string{
	driver.DieCelsius: "temperature", driver.BoardWatts: "power", driver.ClockHertz: "clock", driver.Utilization: "utilisation",
}

// WhyMissing explains the gaps in a table of these devices, one line for each cause. It leaves out the devices
// that are not up, whose findings explain them.
func WhyMissing(devices []devicemgr.Device) []string {
	type gap struct{ what, why string }
	var gaps []gap
	ids := map[gap][]int{}
	add := func(g gap, id int) {
		if ids[g] == nil {
			gaps = append(gaps, g)
		}
		ids[g] = append(ids[g], id)
	}
	for i := range devices {
		d := &devices[i]
		if !d.Up() && d.Contact != devicemgr.Unasked {
			continue
		}
		var reasons []string
		names := map[string][]string{}
		for _, quantity := range driver.Quantities {
			if reason := d.Missing[quantity]; reason != "" && spoken[quantity] != "" {
				names[reason] = append(names[reason], spoken[quantity])
				if !slices.Contains(reasons, reason) {
					reasons = append(reasons, reason)
				}
			}
		}
		for _, reason := range reasons {
			add(gap{"No " + strings.Join(names[reason], ", "), reason}, d.ID)
		}
		if d.Use == driver.Unknown {
			add(gap{"Use unknown", d.Reason}, d.ID)
		}
	}
	lines := make([]string, len(gaps))
	for i, g := range gaps {
		lines[i] = fmt.Sprintf("%s for IPU %s: %s", g.what, devicemgr.FormatIDs(ids[g]), g.why)
	}
	return lines
}
