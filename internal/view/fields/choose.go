package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// vendorNames are those that the vendor's gc-monitor -f is known to take.
var vendorNames = map[string]driver.Quantity{
	"ipu-util": driver.Utilization, "ipu-util-sess": driver.SessionUtilization, "ipu-power": driver.Watts,
}

// Choose reads the list after --fields, and returns names for In.
func Choose(list string) ([]string, error) {
	known := []string{"ipu-util", "ipu-util-sess", "ipu-power", "age_seconds", "time", "host"}
	for _, field := range All {
		known = append(known, field.Key)
	}
	var names []string
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown field %q; the fields are %s", name, strings.Join(known, ", "))
		}
		names = append(names, name)
	}
	return names, nil
}

// In returns the field of a name that Choose has accepted, for the devices of a snapshot. The time has milliseconds,
// since a recording can have many snapshots in a second.
func In(s *telemetry.Snapshot, name string) Field {
	switch name {
	case "time":
		return text(name, "", func(*device) string { return s.Time.UTC().Format("2006-01-02T15:04:05.000Z") })
	case "host":
		return text(name, "", func(*device) string { return s.HostName })
	case "age_seconds":
		return Field{Key: name, number: func(d *device) *float64 { return ageOf(s, d) }}
	}
	return Must(cmp.Or(string(vendorNames[name]), name))
}
