package sdk

import (
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// Attributes are what the SDK says of one device, by the vendor's current names.
type Attributes map[string]string

var (
	celsius = map[string]float64{"C": 1, "°C": 1}
	watts   = map[string]float64{"W": 1, "mW": 1e-3}
	hertz   = map[string]float64{"MHz": 1e6, "GHz": 1e9}
	percent = map[string]float64{"%": 1e-2}
)

var sensors = []struct {
	name     string
	quantity driver.Quantity
	units    map[string]float64
}{
	{"average die temp", driver.DieCelsius, celsius},
	{"average board temp", driver.BoardCelsius, celsius},
	{"ipu power", driver.Watts, watts},
	{"total board power", driver.BoardWatts, watts},
	{"clock", driver.ClockHertz, hertz},
	{"ipu utilisation", driver.Utilization, percent},
	{"ipu utilisation (session)", driver.SessionUtilization, percent},
}

// entry moves the attributes that have a field of their own into it; the rest stay as Device.Attributes.
func (a Attributes) entry() (Entry, bool) {
	id := a.takeNumber("id")
	place := a.take("pci id")
	machine := a.take("ipuof host")
	if machine != "" {
		place = machine + ":" + place
	}
	address, ok := driver.ParseAddress(place)
	if id == nil || !ok {
		return Entry{}, false
	}
	a.take("target") // The address says whether it is PCIe or Fabric.
	report := driver.Report{ID: *id, Device: a.device(address), Reading: a.reading()}
	return Entry{Report: report, Holder: a.holder()}, true
}

func (a Attributes) device(address driver.Address) driver.Device {
	device := driver.Device{
		Address:       address,
		Board:         a.take("board type"),
		Arch:          a.take("ipu architecture"),
		Serial:        a.take("board serial number"),
		Firmware:      a.take("firmware version"),
		DriverVersion: a.take("driver version"),
		Slot:          a.take("pcie physical slot"),
		BoardIndex:    a.takeNumber("board ipu index"),
		NUMANode:      a.takeNumber("numa node"),
		Partition:     a.take("ipuof partition id"),
		Attributes:    a,
	}
	if major := a["firmware major version"]; device.Firmware == "" && major != "" {
		device.Firmware = major + "." + a["firmware minor version"] + "." + a["firmware patch version"]
	}
	node := a.takeNumber("sysfs file id")
	if node != nil {
		device.Node = "/dev/ipu" + strconv.Itoa(*node)
	}
	return device
}

func (a Attributes) reading() driver.Reading {
	var reading driver.Reading
	for _, sensor := range sensors {
		text, offered := a[sensor.name]
		if !offered {
			continue
		}
		delete(a, sensor.name)
		value, ok := measure(text, sensor.units)
		switch {
		case text == "" || unread(text):
			reading.Withhold(sensor.quantity, "the SDK samples it only for jobs run with GCDA_MONITOR=1")
		case ok:
			*sensor.quantity.In(&reading.Sensors) = &value
		default:
			reading.Withhold(sensor.quantity, fmt.Sprintf("the SDK says %q, which is in no unit known here", text))
		}
	}
	speed, ok := measure(a.take("link speed"), map[string]float64{"GT/s": 1, "GT/s PCIe": 1})
	if ok && speed > 0 {
		reading.LinkSpeed = &speed
	}
	width := a.takeNumber("link width")
	if width != nil && *width >= 1 && *width <= 32 {
		reading.LinkWidth = width
	}
	reading.LinkCorrectable = a.count("link correctable error count")
	reading.HostLinkCorrectable = a.count("host link correctable error count")
	if state := a["ipu error state"]; !unread(state) && !strings.EqualFold(state, "no errors") {
		reading.Fault = state
	}
	reading.FaultUnread = a["ipu error state"] == "" || unread(a["ipu error state"])
	reading.ParityUnread = a["parity initialised"] == "" || unread(a["parity initialised"])
	reading.NeedsParityInit = a["parity initialised"] == "0" || a["parity initialised"] == "false"
	return reading
}

func (a Attributes) holder() *driver.Holder {
	pid, err := strconv.ParseInt(a.take("user process id"), 10, 32)
	user := a.take("user name")
	executable := a.take("user executable")
	started, _ := time.Parse("20060102T150405Z", a.take("process start time")) // It is zero if absent.
	if err != nil || pid <= 0 {
		return nil
	}
	holder := &driver.Holder{PID: int(pid), User: user, Started: started}
	if words := strings.Fields(executable); len(words) > 0 { // The arguments are dropped.
		holder.Command = path.Base(words[0])
	}
	return holder
}

// take removes an attribute and returns it, or "" for N/A.
func (a Attributes) take(name string) string {
	value := a[name]
	delete(a, name)
	if unread(value) {
		return ""
	}
	return value
}

func unread(value string) bool { return strings.EqualFold(value, "N/A") }

func (a Attributes) takeNumber(name string) *int {
	n, err := strconv.Atoi(a.take(name))
	if err != nil || n < 0 || n >= maxID {
		return nil
	}
	return &n
}

// count reads a counter. It leaves the attribute in place, so that gc-info -i shows it as the SDK does.
func (a Attributes) count(name string) *int {
	n, err := strconv.Atoi(a[name])
	if err != nil || n < 0 {
		return nil
	}
	return &n
}

// measure reads a number and its unit, such as "36.2 C" or "1300MHz", into the base unit.
func measure(text string, units map[string]float64) (float64, bool) {
	unit := strings.TrimLeft(text, "+-.0123456789")
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	scale, known := units[strings.TrimSpace(unit)]
	value = math.Round(value*scale*1e6) / 1e6 // 87.36% is 0.8736, not 0.8735999999999999
	return value, err == nil && known && !math.IsInf(value, 0)
}
