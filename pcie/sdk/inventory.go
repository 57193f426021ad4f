package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/gctools/driver"
)

// maxID is far above the largest Pod, and keeps a wild id from sizing anything.
const maxID = 1 << 16

// Entry is one IPU of the inventory.
type Entry struct {
	driver.Report
	Holder *driver.Holder // unchecked: it may have ended, or be another host's
}

// renamed maps the keys of driver 1.0.45, in lower case, to those of 1.0.56 and later.
var renamed = map[string]string{
	"type":           "board type",
	"serial number":  "board serial number",
	"ipu":            "board ipu index",
	"ipu version":    "ipu architecture",
	"physical slot":  "pcie physical slot",
	"remote buffers": "remote buffers supported",
}

// Inventory runs gc-inventory.
func (t *Tools) Inventory(ctx context.Context) ([]Entry, error) {
	output, err := t.Query(ctx, "gc-inventory", "-j")
	if err != nil {
		return nil, err
	}
	return ParseInventory(output)
}

// ParseInventory reads the output of gc-inventory -j. It passes over a device that has no id or address, or
// those of an earlier one, rather than lose the rest.
func ParseInventory(output []byte) ([]Entry, error) {
	devices, err := ParseAttributes(output)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	ids, addresses := map[int]bool{}, map[driver.Address]bool{}
	for _, device := range devices {
		if entry, ok := device.entry(); ok && !ids[entry.ID] && !addresses[entry.Device.Address] {
			ids[entry.ID], addresses[entry.Device.Address] = true, true
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 && len(devices) > 0 {
		return nil, errors.New("gc-inventory gave no device an id and an address")
	}
	return entries, nil
}

// ParseAttributes finds the JSON among any log lines, and returns each device's attributes by their current names.
func ParseAttributes(output []byte) ([]Attributes, error) {
	var document struct {
		Devices []json.RawMessage `json:"devices"`
	}
	const maxStarts = 1000
	for range maxStarts {
		start := bytes.IndexByte(output, '{')
		if start < 0 {
			break
		}
		if json.NewDecoder(bytes.NewReader(output[start:])).Decode(&document) == nil && document.Devices != nil {
			devices := make([]Attributes, len(document.Devices))
			for i, raw := range document.Devices {
				devices[i] = decodeAttributes(raw)
			}
			return devices, nil
		}
		output = output[start+1:]
	}
	return nil, errors.New("gc-inventory printed no list of devices")
}

func decodeAttributes(raw json.RawMessage) Attributes {
	var values map[string]scalar
	_ = json.Unmarshal(raw, &values) // what is no object has no attributes
	attributes := make(Attributes, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := driver.Printable(strings.ToLower(strings.TrimSpace(key)))
		if current, ok := renamed[name]; ok {
			name = current
		}
		attributes[name] = driver.Printable(strings.TrimSpace(string(values[key])))
	}
	return attributes
}

// A scalar is a JSON value as text. The SDK writes only strings, as far as is known.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// Reports returns the entries without their holders.
func Reports(entries []Entry) []driver.Report {
	reports := make([]driver.Report, len(entries))
	for i, entry := range entries {
		reports[i] = entry.Report
	}
	return reports
}

// HasPod reports whether any of the IPUs is reached over the network.
func HasPod(entries []Entry) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		return entry.Device.Address.Remote()
	})
}
