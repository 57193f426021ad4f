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
	"example.com/gctools/internal/lazyregexp"
)

// maxID is far above the largest IPU-POD, and keeps a wild id from sizing anything.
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

// Inventory runs gc-inventory. If that lists no IPU and complains of nothing, the error wraps driver.ErrEmptyList.
// Error text beside a good list is in each entry's Warning.
func (t *Tools) Inventory(ctx context.Context) ([]Entry, error) {
	answer, err := t.ask(ctx, inventoryTool, "-j")
	if err != nil {
		return nil, namingMachine(err)
	}
	entries, err := ParseInventory(answer.stdout)
	if errors.Is(err, driver.ErrEmptyList) {
		if answer.messages.complaint() == "" {
			return nil, answer.restricted.explain(err)
		}
		err = errors.New("gc-inventory listed no IPU")
	}
	if err != nil {
		return nil, namingMachine(answer.explain(err))
	}
	warning := answer.messages.warning()
	for i := range entries {
		entries[i].Warning = warning
	}
	return entries, nil
}

// RawInventory is Inventory with each device's attributes as the SDK gave them, for a capture. An empty list is no error,
// unless the SDK complains.
func (t *Tools) RawInventory(ctx context.Context) ([]Attributes, error) {
	answer, err := t.ask(ctx, inventoryTool, "-j")
	if err != nil {
		return nil, namingMachine(err)
	}
	devices, err := ParseAttributes(answer.stdout)
	if err == nil && len(devices) == 0 && answer.messages.complaint() != "" {
		err = errors.New("gc-inventory listed no IPU")
	}
	if err != nil {
		return nil, namingMachine(answer.explain(err))
	}
	return devices, nil
}

var unreachableMachine = lazyregexp.New(`\bIP ([0-9.]+):\d+`)

// namingMachine returns a driver.MachineError if the SDK's words are those in which Poplar says that one is unreachable.
func namingMachine(err error) error {
	if match := unreachableMachine().FindStringSubmatch(err.Error()); match != nil && strings.Contains(err.Error(), "unreachable") {
		return &driver.MachineError{Machine: match[1], Err: err}
	}
	return err
}

// ParseInventory reads the output of gc-inventory -j. It skips a device that has no id or address, or those of an
// earlier one, so that the rest are not lost. An empty list is driver.ErrEmptyList.
func ParseInventory(output []byte) ([]Entry, error) {
	devices, err := ParseAttributes(output)
	if err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return nil, driver.ErrEmptyList
	}
	var entries []Entry
	ids := map[int]bool{}
	addresses := map[driver.Address]bool{}
	for _, device := range devices {
		entry, ok := device.entry()
		if !ok || ids[entry.ID] || addresses[entry.Device.Address] {
			continue
		}
		ids[entry.ID] = true
		addresses[entry.Device.Address] = true
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil, errors.New("gc-inventory gave no device an id and an address")
	}
	return entries, nil
}

// ParseAttributes finds the JSON among any log lines, and returns each device's attributes by their current names.
func ParseAttributes(output []byte) ([]Attributes, error) {
	list, found := findDeviceList(output)
	if !found {
		return nil, errors.New("gc-inventory printed no list of devices")
	}
	devices := make([]Attributes, len(list.Devices))
	for i, raw := range list.Devices {
		devices[i] = decodeAttributes(raw)
	}
	return devices, nil
}

// A deviceList is gc-inventory's JSON document, and its place in the output.
type deviceList struct {
	Devices    []json.RawMessage `json:"devices"`
	start, end int
}

func findDeviceList(output []byte) (deviceList, bool) {
	const maxStarts = 1000
	start := 0
	for range maxStarts {
		skipped := bytes.IndexByte(output[start:], '{')
		if skipped < 0 {
			break
		}
		start += skipped
		list := deviceList{start: start}
		decoder := json.NewDecoder(bytes.NewReader(output[start:]))
		err := decoder.Decode(&list)
		if err == nil && list.Devices != nil {
			list.end = start + int(decoder.InputOffset())
			return list, true
		}
		start++
	}
	return deviceList{}, false
}

func decodeAttributes(raw json.RawMessage) Attributes {
	var values map[string]scalar
	_ = json.Unmarshal(raw, &values) // A value that is not an object has no attributes.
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

// HasRemoteIPUs reports whether any of the IPUs is reached over the network.
func HasRemoteIPUs(entries []Entry) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		return entry.Device.Address.Remote()
	})
}
