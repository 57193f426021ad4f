package pcie

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// probePeriod is how long a monitor trusts what it learned of a device's files, unless one of them goes away.
const probePeriod = time.Minute

var errorFiles = [3]string{"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}

// A monitor reads one device's changing attributes.
type monitor struct {
	dir                  string
	mu                   sync.Mutex
	config, speed, width attribute

	// What probe learns.
	probed   time.Time
	driver   string
	best     driver.Link
	counters [len(errorFiles)][]*attribute // the device's own, then its upstream port's
	sensors  []*sensor
}

func newMonitor(dir string) *monitor {
	return &monitor{
		dir:    dir,
		config: attribute{dir: dir, name: "config"},
		speed:  attribute{dir: dir, name: "current_link_speed"},
		width:  attribute{dir: dir, name: "current_link_width"},
	}
}

func (m *monitor) read() (driver.Reading, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	bound := boundDriver(m.dir)
	if err := m.checkAlive(bound); err != nil {
		m.forget()
		return driver.Reading{}, err
	}
	if bound != m.driver || time.Since(m.probed) > probePeriod {
		m.probe(bound)
	}
	if len(m.sensors) == 0 { // a driver adds them a moment after it binds
		m.sensors = findSensors(m.dir)
	}

	reading := driver.Reading{NoDriver: bound == "", Link: m.best}
	reading.LinkSpeed = parseSpeed(textOf(&m.speed))
	reading.LinkWidth = parseWidth(textOf(&m.width))
	reading.Correctable = countErrors(m.counters[0])
	reading.NonFatal = countErrors(m.counters[1])
	reading.Fatal = countErrors(m.counters[2])
	if gone := readSensors(m.sensors, &reading); gone {
		m.probed = time.Time{}
	}
	return reading, nil
}

// checkAlive reads the vendor id from the card itself; the vendor attribute is the kernel's copy and proves nothing.
func (m *monitor) checkAlive(bound string) error {
	if bound == "" {
		if _, err := os.Stat(m.dir); err != nil {
			return fmt.Errorf("%w: it is not on the PCI bus", driver.ErrLost)
		}
	}
	if id, _ := m.config.read(make([]byte, 2)); string(id) == "\xff\xff" {
		return fmt.Errorf("%w: it does not answer on the PCI bus", driver.ErrLost)
	}
	return nil
}

func (m *monitor) probe(bound string) {
	m.forget()
	m.probed, m.driver = time.Now(), bound

	ends := []string{m.dir}
	if port, ok := upstreamPort(m.dir); ok {
		ends = append(ends, port)
	}
	var widths []*int
	var speeds []*float64
	for _, end := range ends {
		widths = append(widths, parseWidth(readText(unix.AT_FDCWD, end+"/max_link_width")))
		speeds = append(speeds, parseSpeed(readText(unix.AT_FDCWD, end+"/max_link_speed")))
		for i, name := range errorFiles {
			m.counters[i] = append(m.counters[i], &attribute{dir: end, name: name})
		}
	}
	m.best = driver.Link{BestLinkWidth: least(widths), BestLinkSpeed: least(speeds)}
}

// forget closes all files, so that the next read starts afresh.
func (m *monitor) forget() {
	for _, file := range slices.Concat(m.counters[0], m.counters[1], m.counters[2]) {
		file.close()
	}
	for _, s := range m.sensors {
		s.file.close()
	}
	m.config.close()
	m.speed.close()
	m.width.close()
	m.probed, m.sensors, m.counters = time.Time{}, nil, [len(errorFiles)][]*attribute{}
}

// upstreamPort returns the folder of the bridge at the other end of the link, if sysfs shows one.
func upstreamPort(dir string) (string, bool) {
	target, err := os.Readlink(dir)
	if err != nil {
		return "", false
	}
	name := filepath.Base(filepath.Dir(target))
	if !strings.Contains(name, ".") || !strings.Contains(name, ":") { // a root bus, such as pci0000:17
		return "", false
	}
	return dir + "/..", true
}

// least is what both ends of a link can do, which is unknown if either end's limit is.
func least[T int | float64](ends []*T) *T {
	if slices.Contains(ends, nil) {
		return nil
	}
	return new(min(*ends[0], *ends[len(ends)-1]))
}

func textOf(file *attribute) string {
	content, _ := file.read(make([]byte, valueSize)) // what cannot be read parses as missing
	return string(bytes.TrimSpace(content))
}

// countErrors adds up the TOTAL_ERR_ lines of error counter files. The total need not be the sum of the lines above it.
func countErrors(files []*attribute) *int {
	total, known, buffer := 0, false, make([]byte, attributeSize)
	for _, file := range files {
		content, _ := file.read(buffer) // absent without AER
		_, line, _ := bytes.Cut(content, []byte("TOTAL_ERR_"))
		line, _, _ = bytes.Cut(line, []byte("\n"))
		_, number, _ := bytes.Cut(line, []byte(" "))
		if n, err := strconv.ParseUint(string(bytes.TrimSpace(number)), 10, 52); err == nil {
			total, known = total+int(n), true
		}
	}
	if !known {
		return nil
	}
	return new(total)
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
