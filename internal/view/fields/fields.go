// Package fields is the one table of a device's values: their keys, the vendor's names for them, how to get each
// and how to print it. It feeds gc-info -i, --fields and gc-monitor's columns.
package fields

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// Missing stands for a value that was not read.
const Missing = "N/A"

// Field is one value of a device.
type Field struct {
	Key    string // as in the snapshot's JSON, with the unit in it
	Vendor string // the attribute in gc-info -i, if the vendor has one

	// A field has either text or number. style prints a number as the vendor does.
	text   func(*device) string
	number func(*device) *float64
	style  func(float64) string
	// boolean marks a text that is true or false.
	boolean bool
	// mayBeEmpty marks a text that is known even if it is empty.
	mayBeEmpty bool
}

type device = devicemgr.Device

// All lists the fields in the order of the documentation.
var All = []Field{
	integer("id", "", func(d *device) *int { return &d.ID }),
	text("address", "", func(d *device) string { return string(d.Address) }),
	text("board", "board type", func(d *device) string { return d.Board }),
	text("card", "", func(d *device) string { return d.Card }),
	text("arch", "ipu architecture", func(d *device) string { return d.Arch }),
	text("serial", "board serial number", func(d *device) string { return d.Serial }),
	text("firmware", "firmware version", func(d *device) string { return d.Firmware }),
	text("driver_version", "driver version", func(d *device) string { return d.DriverVersion }),
	text("pci_device", "", func(d *device) string { return d.PCIDevice }),
	text("node", "", func(d *device) string { return d.Node }),
	{Key: "accessible", boolean: true, text: accessible},
	text("slot", "pcie physical slot", func(d *device) string { return d.Slot }),
	integer("board_index", "board ipu index", func(d *device) *int { return d.BoardIndex }),
	integer("numa_node", "numa node", func(d *device) *int { return d.NUMANode }),
	text("cpus", "", func(d *device) string { return d.CPUs }),
	text("partition", "ipuof partition id", func(d *device) string { return d.Partition }),

	sensor(driver.DieCelsius, "average die temp", "%.1f C", 1),
	sensor(driver.DieLimitCelsius, "", "%.1f C", 1),
	sensor(driver.BoardCelsius, "average board temp", "%.1f C", 1),
	sensor(driver.Watts, "ipu power", "%.1f W", 1),
	sensor(driver.BoardWatts, "total board power", "%.1f W", 1),
	sensor(driver.ClockHertz, "clock", "%.0fMHz", 1e-6),
	sensor(driver.Utilization, "ipu utilisation", "%.2f%%", 100),
	sensor(driver.SessionUtilization, "ipu utilisation (session)", "%.2f%%", 100),

	integer("link_width", "link width", func(d *device) *int { return d.LinkWidth }),
	speed("link_gts", "link speed", func(d *device) *float64 { return d.LinkSpeed }),
	integer("link_best_width", "", func(d *device) *int { return d.BestLinkWidth }),
	speed("link_best_gts", "", func(d *device) *float64 { return d.BestLinkSpeed }),
	integer("pcie_errors_correctable", "link correctable error count", func(d *device) *int { return d.Correctable }),
	integer("pcie_errors_nonfatal", "", func(d *device) *int { return d.NonFatal }),
	integer("pcie_errors_fatal", "", func(d *device) *int { return d.Fatal }),
	integer("link_errors_correctable", "", func(d *device) *int { return d.LinkCorrectable }),
	integer("host_link_errors_correctable", "", func(d *device) *int { return d.HostLinkCorrectable }),

	text("contact", "", func(d *device) string { return string(d.Contact) }),
	text("health", "", func(d *device) string { return string(d.Health) }),
	{Key: "findings", text: Codes, mayBeEmpty: true},
	integer("recent_failures", "", func(d *device) *int { return d.RecentFailures }),
	text("use", "", func(d *device) string { return string(d.Use) }),
	{Key: "available", boolean: true, text: func(d *device) string { return strconv.FormatBool(d.Available) }},

	// These describe the first holder.
	integer("pid", "user process id", func(d *device) *int {
		if len(d.Holders) == 0 {
			return nil
		}
		return &d.Holders[0].PID
	}),
	holder("user", "user name", func(h *driver.Holder) string { return h.User }),
	holder("command", "user executable", func(h *driver.Holder) string { return h.Command }),
	holder("slurm_job", "", func(h *driver.Holder) string { return h.SlurmJob }),
	holder("container", "", func(h *driver.Holder) string { return h.Container }),
	holder("pod_uid", "", func(h *driver.Holder) string { return h.PodUID }),
	holder("pod_namespace", "", func(h *driver.Holder) string { return h.PodNamespace }),
	holder("pod_name", "", func(h *driver.Holder) string { return h.PodName }),
	holder("since", "", func(h *driver.Holder) string {
		if h.Since.IsZero() {
			return ""
		}
		return h.Since.UTC().Format(time.RFC3339Nano)
	}),
}

// Must returns the field with this key, and panics if there is none.
func Must(key string) Field {
	i := slices.IndexFunc(All, func(f Field) bool { return f.Key == key })
	if i < 0 {
		panic("no field " + key)
	}
	return All[i]
}

// Plain returns the value with no unit and in full, and whether it is known.
func (f Field) Plain(d *device) (string, bool) {
	if f.text != nil {
		value := f.text(d)
		return value, value != "" || f.mayBeEmpty
	}
	if value := f.number(d); value != nil {
		return plainNumber(*value), true
	}
	return "", false
}

// Value returns a string, a float64 or a bool, or nil if the value is not known.
func (f Field) Value(d *device) any {
	value, known := f.Plain(d)
	switch {
	case !known:
		return nil
	case f.number != nil:
		return *f.number(d)
	case f.boolean:
		return value == "true"
	}
	return value
}

// IsSensor reports whether the vendor prints the field even when it is N/A.
func (f Field) IsSensor() bool { return slices.Contains(driver.Quantities, driver.Quantity(f.Key)) }

// Styled returns the value as the vendor prints it, such as "36.2 C", or Missing.
func (f Field) Styled(d *device) string {
	value, known := f.Plain(d)
	switch {
	case !known:
		return Missing
	case f.style != nil:
		return f.style(*f.number(d))
	}
	return value
}

// Codes returns the codes of the device's findings, separated by spaces.
func Codes(d *device) string {
	codes := make([]string, len(d.Findings))
	for i, finding := range d.Findings {
		codes[i] = string(finding.Code)
	}
	return strings.Join(codes, " ")
}

// Cell escapes text for a CSV cell, so that a spreadsheet does not run it as a formula.
func Cell(text string) string {
	if start := strings.TrimLeft(text, " "); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + text
	}
	return text
}

func plainNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func text(key, vendor string, get func(*device) string) Field {
	return Field{Key: key, Vendor: vendor, text: get}
}

func holder(key, vendor string, get func(*driver.Holder) string) Field {
	return text(key, vendor, func(d *device) string {
		if len(d.Holders) == 0 {
			return ""
		}
		return get(&d.Holders[0])
	})
}

func integer(key, vendor string, get func(*device) *int) Field {
	return Field{Key: key, Vendor: vendor, number: func(d *device) *float64 {
		if value := get(d); value != nil {
			return new(float64(*value))
		}
		return nil
	}}
}

func speed(key, vendor string, get func(*device) *float64) Field {
	return Field{Key: key, Vendor: vendor, number: get, style: func(v float64) string { return plainNumber(v) + " GT/s" }}
}

func sensor(quantity driver.Quantity, vendor, format string, scale float64) Field {
	return Field{
		Key: string(quantity), Vendor: vendor,
		number: func(d *device) *float64 { return *quantity.In(&d.Sensors) },
		style:  func(v float64) string { return fmt.Sprintf(format, v*scale) },
	}
}
