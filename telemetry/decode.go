package telemetry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// The limits of a document. They allow 1,024 IPUs with all of the SDK's attributes, or 16 IPUs with 4,000 holders
// each.
const (
	// MaxDocument is the largest size of a document, in bytes.
	MaxDocument = 32 << 20

	maxDepth      = 16
	maxListLength = 4096
	// A document may have minValues values, or one for every bytesPerValue bytes, whichever is more.
	minValues     = 250_000
	bytesPerValue = 16
)

// ErrVersion means that a document is of a later format than this program reads.
var ErrVersion = errors.New("upgrade gctools to read it")

// Decode reads a snapshot from an untrusted source. The result is as safe to show as a Sampler's: its text is
// printable, its readings are possible, and its parts agree with each other.
func Decode(document []byte) (*Snapshot, error) {
	if err := checkLimits(document); err != nil {
		return nil, fmt.Errorf("not a snapshot: %w", err)
	}
	s, err := unmarshal(document)
	switch {
	case s.Version > Version && s.Backend != "":
		return nil, fmt.Errorf("a snapshot of version %d, not %d: %w", s.Version, Version, ErrVersion)
	case err != nil:
		return nil, fmt.Errorf("not a snapshot: %s", driver.Printable(err.Error()))
	}
	clean(reflect.ValueOf(s).Elem())
	if s.Version != Version || s.Time.IsZero() || s.Devices == nil {
		return nil, errors.New("not a snapshot: it lacks a version, a time or a list of devices")
	}
	if err := s.reconcile(); err != nil {
		return nil, fmt.Errorf("not a snapshot: %w", err)
	}
	return s, nil
}

// DecodeValue reads other JSON from an untrusted source, within the limits of a snapshot, and cleans it.
func DecodeValue[T any](document []byte, value *T) error {
	if err := checkLimits(document); err != nil {
		return err
	}
	if err := fastjson.Unmarshal(document, value); err != nil {
		return errors.New(driver.Printable(err.Error()))
	}
	Clean(value)
	return nil
}

// Clean makes a value that was decoded from an untrusted source safe to show, as Decode does for a snapshot.
func Clean[T any](value *T) { clean(reflect.ValueOf(value).Elem()) }

// unmarshal tries a decoder that is four times as fast as the standard one. If that refuses the document, the standard
// one decides. It explains better, and it continues after a value of the wrong type, so the version is set.
func unmarshal(document []byte) (*Snapshot, error) {
	s := &Snapshot{}
	if fastjson.Unmarshal(document, s) == nil {
		return s, nil
	}
	s = &Snapshot{}
	return s, json.Unmarshal(document, s)
}

// checkLimits counts values before they are decoded, because two bytes in a list can become a whole Device in memory.
func checkLimits(document []byte) error {
	if len(document) > MaxDocument {
		return fmt.Errorf("larger than %d MiB", MaxDocument>>20)
	}
	maxValues := max(minValues, len(document)/bytesPerValue)
	var lengths [maxDepth + 1]int
	depth := 0
	values := 0
	for i := 0; i < len(document); i++ {
		switch document[i] {
		case '"':
			for i++; i < len(document) && document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("nested more than %d deep", maxDepth)
			}
			lengths[depth] = 0
		case ']', '}':
			depth = max(depth-1, 0)
		case ',':
			lengths[depth]++
			values++
			if values >= maxValues || lengths[depth] >= maxListLength {
				return fmt.Errorf("more than %d values, or %d in one list", maxValues, maxListLength)
			}
		}
	}
	return nil
}

// clean makes every string printable and clears every implausible time. It uses reflection so that it also covers
// fields that are added to Snapshot later.
func clean(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); text != "" {
			v.SetString(driver.Printable(text))
		}
	case reflect.Pointer:
		clean(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			clean(v.Index(i))
		}
	case reflect.Map:
		if !v.IsNil() {
			v.Set(cleanMap(v))
		}
	case reflect.Struct:
		if t, ok := reflect.TypeAssert[*time.Time](v.Addr()); ok {
			*t = t.UTC()
			if t.Year() < 1970 || t.Year() > 2200 { // the difference of any two times must fit in a Duration
				*t = time.Time{}
			}
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				clean(field)
			}
		}
	}
}

// cleanMap returns a clean copy of a map. The copy is also smaller, since the decoder leaves much room in a map.
func cleanMap(m reflect.Value) reflect.Value {
	cleaned := reflect.MakeMapWithSize(m.Type(), m.Len())
	key := reflect.New(m.Type().Key()).Elem()
	value := reflect.New(m.Type().Elem()).Elem()
	for item := m.MapRange(); item.Next(); {
		key.SetIterKey(item)
		value.SetIterValue(item)
		clean(key)
		clean(value)
		cleaned.SetMapIndex(key, value)
	}
	return cleaned
}

// reconcile makes the parts of a snapshot agree with each other, which the views rely on.
func (s *Snapshot) reconcile() error {
	s.Simulated = s.Simulated || s.Backend == "sim" // Release 0.1.0 recorded only the name.
	s.sortDevices()
	seen := make(map[driver.Address]bool, len(s.Devices))
	for i := range s.Devices {
		d := &s.Devices[i]
		if d.ID < 0 || d.Address == "" || seen[d.Address] || i > 0 && s.CompareDevices(d, &s.Devices[i-1]) == 0 {
			return fmt.Errorf("%s lacks an id and an address of its own", d)
		}
		seen[d.Address] = true
		reconcileDevice(d)
	}
	allocated := 0
	for i := range s.Allocations {
		allocated += len(s.Allocations[i].Devices)
	}
	if allocated > maxListLength { // The views search them for every device.
		return fmt.Errorf("more than %d allocated IPUs", maxListLength)
	}
	s.Groups = slices.DeleteFunc(s.Groups, s.lacksMemberOf)

	// The cards are rebuilt from the devices. Only their energy is taken from the document.
	s.Cards = s.WithHost(s.Host).Cards
	const maxJoules = 1e15
	for i := range s.Cards {
		if card := &s.Cards[i]; !within(card.EnergyJoules, maxJoules) {
			card.EnergyJoules = nil
			card.MeasuredSeconds = 0
		}
	}

	m := &s.Machine
	if !within(m.CPUUtilization, 1) {
		m.CPUUtilization = nil
	}
	if m.MemoryUsedBytes == nil || m.MemoryTotalBytes == nil || *m.MemoryTotalBytes < max(*m.MemoryUsedBytes, 1) {
		m.MemoryUsedBytes = nil
		m.MemoryTotalBytes = nil
	}
	return nil
}

func reconcileDevice(d *devicemgr.Device) {
	for _, quantity := range driver.Quantities {
		if value := quantity.In(&d.Sensors); *value != nil && !quantity.Possible(**value) {
			*value = nil
			d.Withhold(quantity, "the snapshot gives an impossible value")
		}
	}
	d.Card = cmp.Or(d.Card, string(d.Address))
	if d.CardShare <= 0 || d.CardShare > 1 {
		d.CardShare = 1
	}
	if len(d.Holders) > 0 {
		d.Use = driver.Busy
	} else if d.Use != driver.Idle && d.Use != driver.Busy {
		d.Use = driver.Unknown
	}
	const maxSeconds = 1e12
	for i := range d.Holders {
		if !within(d.Holders[i].CPUSeconds, maxSeconds) {
			d.Holders[i].CPUSeconds = nil
		}
	}
	if d.Health != devicemgr.Failed && (d.Health != devicemgr.OK || len(d.Findings) > 0) {
		d.Health = devicemgr.Degraded
	}
	d.Available = d.IsAvailable() // release 0.1.0 did not write it
}

func within(value *float64, limit float64) bool {
	return value != nil && *value >= 0 && *value <= limit
}
