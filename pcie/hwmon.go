package pcie

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// A sensor is one hwmon file, and the quantity that it gives.
type sensor struct {
	file     attribute
	quantity driver.Quantity
	perUnit  float64 // hwmon counts millidegrees and microwatts
}

// findSensors sorts a device's hwmon channels by their labels. It is not known whether the vendor's driver
// offers any, so a label that means nothing to us is skipped.
func findSensors(dir string) []*sensor {
	var sensors []*sensor
	for _, chip := range namesIn(dir + "/hwmon") {
		chipDir := dir + "/hwmon/" + chip
		names := namesIn(chipDir)
		add := func(quantity driver.Quantity, perUnit float64, choices ...string) {
			for _, name := range choices {
				if slices.Contains(names, name) {
					sensors = append(sensors, &sensor{attribute{dir: chipDir, name: name}, quantity, perUnit})
					return
				}
			}
		}
		for _, channel := range channelsOf(names) {
			label := strings.ToLower(readTextAt(chipDir + "/" + channel + "_label"))
			onBoard := containsAny(label, "board", "card", "pcb", "total")
			onDie := !onBoard && containsAny(label, "die", "ipu", "chip", "core", "tile", "junction")
			kind := strings.TrimRight(channel, "0123456789")
			isMain := label == "" && channel == kind+"1"
			switch {
			case kind == "temp" && onBoard:
				add(driver.BoardCelsius, 1e3, channel+"_input")
			case kind == "temp" && (onDie || isMain):
				add(driver.DieCelsius, 1e3, channel+"_input")
				add(driver.DieLimitCelsius, 1e3, channel+"_max", channel+"_crit")
			case kind == "power" && (onBoard || isMain):
				add(driver.BoardWatts, 1e6, channel+"_input", channel+"_average")
			case kind == "power" && onDie:
				add(driver.Watts, 1e6, channel+"_input", channel+"_average")
			case kind == "freq" && (onDie || isMain):
				add(driver.ClockHertz, 1, channel+"_input")
			}
		}
	}
	return sensors
}

// readSensors fills in the reading and says whether a file has gone. Of two sensors alike, the higher counts.
func readSensors(sensors []*sensor, reading *driver.Reading) (gone bool) {
	for _, s := range sensors {
		value, err := s.read()
		field := s.quantity.In(&reading.Sensors)
		switch {
		case err != nil:
			gone = gone || isGone(err)
			reading.Withhold(s.quantity, fmt.Sprintf("hwmon: %v", err))
		case *field == nil || !s.quantity.Possible(**field) || s.quantity.Possible(value) && value > **field:
			*field = &value
		}
	}
	return gone
}

func (s *sensor) read() (float64, error) {
	content, err := s.file.reread(make([]byte, valueSize))
	if err != nil {
		return 0, err
	}
	raw, err := strconv.ParseInt(string(bytes.TrimSpace(content)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a number", string(content))
	}
	if raw == -1 || raw == math.MaxUint16 || raw == math.MaxInt32 || raw == math.MaxUint32 {
		return 0, fmt.Errorf("it reads all ones (%d)", raw)
	}
	return float64(raw) / s.perUnit, nil
}

// channelsOf returns "temp1" for temp1_input, and so on, each once.
func channelsOf(names []string) []string {
	var channels []string
	for _, name := range names {
		if channel, item, _ := strings.Cut(name, "_"); item == "input" || item == "average" {
			channels = append(channels, channel)
		}
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

func namesIn(path string) []string {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1) // Names read before an error are still used.
	return names
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
