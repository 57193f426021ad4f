package pcie

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/gctools/driver"
)

// probePeriod is how long a monitor trusts what it learned of a device's files, unless one of them goes away.
const probePeriod = time.Minute

const bootIDFile = "proc/sys/kernel/random/boot_id"

// noVendor is the vendor id of a card that does not answer.
const noVendor = "\xff\xff"

// A monitor reads one device's changing attributes.
type monitor struct {
	dir        string
	bootIDFile string
	mu         sync.Mutex
	config     attribute

	status     driver.Reading // without the sensors
	statusRead time.Time

	// What probe learns.
	probed  time.Time
	driver  string
	path    []*function // the IPU first, and the root port last
	links   []link      // the IPU's own first
	sensors []*sensor
}

func (b *Backend) newMonitor(address driver.Address) *monitor {
	dir := b.deviceDir(address)
	return &monitor{dir: dir, bootIDFile: b.path(bootIDFile), config: attribute{dir: dir, name: "config"}}
}

// read returns the sensors as they are now, and a status that is younger than statusPeriod.
func (m *monitor) read(statusPeriod time.Duration) (driver.Reading, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	if time.Since(m.statusRead) >= statusPeriod || !m.answers() {
		err := m.readStatus()
		if err != nil {
			m.forget()
			return driver.Reading{}, err
		}
	}
	reading := m.status
	gone := readSensors(m.sensors, &reading)
	if gone {
		m.probed = time.Time{}
		m.statusRead = time.Time{}
	}
	return reading, nil
}

// readStatus reads everything but the sensors.
func (m *monitor) readStatus() error {
	bound := boundDriver(m.dir)
	err := m.checkAlive(bound)
	if err != nil {
		return err
	}
	if bound != m.driver || time.Since(m.probed) > probePeriod {
		m.probe(bound)
	}
	if len(m.sensors) == 0 { // a driver adds them a moment after it binds
		m.sensors = findSensors(m.dir)
	}
	for _, s := range m.sensors {
		s.file.closeIfReplaced()
	}

	m.statusRead = time.Now()
	m.status = driver.Reading{NoDriver: bound == "", InVM: servesVM(bound), PCIeErrors: m.readErrors()}
	m.status.Link = m.links[0].readAt(m.path[0])
	m.status.SwitchLinks = degradedLinks(m.links[1:])
	if m.status.Degraded() || len(m.status.SwitchLinks) > 0 {
		m.status.Suspended = m.isSuspended()
	}
	return nil
}

// answers reports whether the card itself gives a vendor id.
func (m *monitor) answers() bool {
	id, err := m.config.read(make([]byte, 2))
	return err == nil && string(id) != noVendor
}

// readErrors adds up the counters of the IPU and its own port, since a faulty card's errors may be counted only at
// the port. Further up, where a port may serve other cards too, only fatal errors are read.
func (m *monitor) readErrors() driver.PCIeErrors {
	var counts driver.PCIeErrors
	buffer := make([]byte, attributeSize)
	for i, f := range m.path {
		fatal := countErrors(&f.errors[fatalErrors], buffer)
		if fatal != nil && *fatal > 0 {
			counts.FatalOnPath = append(counts.FatalOnPath, driver.PortErrors{Port: f.address, Count: *fatal})
		}
		if i < 2 {
			counts.Correctable = sum(counts.Correctable, countErrors(&f.errors[correctableErrors], buffer))
			counts.NonFatal = sum(counts.NonFatal, countErrors(&f.errors[nonFatalErrors], buffer))
			counts.Fatal = sum(counts.Fatal, fatal)
		}
	}
	if len(counts.FatalOnPath) > 0 {
		counts.BootID = readTextAt(m.bootIDFile)
	}
	return counts
}

// isSuspended asks two attributes, because power_state exists only since Linux 5.11.
func (m *monitor) isSuspended() bool {
	ipu := m.path[0]
	return slices.Contains([]string{"D1", "D2", "D3hot", "D3cold"}, ipu.fact("power_state")) ||
		slices.Contains([]string{"suspending", "suspended", "resuming"}, ipu.fact("power/runtime_status"))
}

// checkAlive reads the vendor id from the card itself; the vendor attribute is the kernel's copy and proves nothing.
func (m *monitor) checkAlive(bound string) error {
	if bound == "" {
		if _, err := os.Stat(m.dir); err != nil {
			return fmt.Errorf("%w: it is not on the PCI bus", driver.ErrLost)
		}
	}
	if id, _ := m.config.read(make([]byte, 2)); string(id) == noVendor {
		return fmt.Errorf("%w: it does not answer on the PCI bus", driver.ErrLost)
	}
	return nil
}

func (m *monitor) probe(bound string) {
	m.forget()
	m.probed = time.Now()
	m.driver = bound
	m.path = pathToRoot(m.dir)
	m.links = linksOf(m.path)
}

// forget closes all files, so that the next read starts afresh.
func (m *monitor) forget() {
	for _, f := range m.path {
		f.close()
	}
	for _, s := range m.sensors {
		s.file.close()
	}
	m.config.close()
	m.probed = time.Time{}
	m.statusRead = time.Time{}
	m.path = nil
	m.links = nil
	m.sensors = nil
}

func textOf(file *attribute) string {
	content, _ := file.read(make([]byte, valueSize)) // what cannot be read parses as missing
	return string(bytes.TrimSpace(content))
}

// countErrors reads the TOTAL_ERR_ line of a file of error counters. It need not be the sum of the lines above it.
func countErrors(file *attribute, buffer []byte) *int {
	content, _ := file.read(buffer) // absent without AER
	_, line, _ := bytes.Cut(content, []byte("TOTAL_ERR_"))
	line, _, _ = bytes.Cut(line, []byte("\n"))
	_, number, _ := bytes.Cut(line, []byte(" "))
	count, err := strconv.ParseUint(string(bytes.TrimSpace(number)), 10, 52)
	if err != nil {
		return nil
	}
	return new(int(count))
}

// sum is unknown only if both counts are.
func sum(a, b *int) *int {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

// parseSpeed reads "8 GT/s" and "8.0 GT/s PCIe", the spellings before and after Linux 5.7.
func parseSpeed(text string) *float64 {
	number, _, _ := strings.Cut(text, " ")
	speed, err := strconv.ParseFloat(number, 64)
	if err != nil || !(speed >= 2.5 && speed <= 256) {
		return nil
	}
	return &speed
}

// parseWidth refuses the 0 and 63 of a card that does not answer.
func parseWidth(text string) *int {
	width, err := strconv.Atoi(text)
	if err != nil || width < 1 || width > 32 {
		return nil
	}
	return &width
}
