package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// Fault is a way in which a simulated device can go wrong.
type Fault string

const (
	Hang    Fault = "hang"    // reads never return
	Lost    Fault = "lost"    // it does not answer on the bus, or over the network
	Hot     Fault = "hot"     // its die is over its limit, and its clock throttles
	Narrow  Fault = "narrow"  // its link has half its lanes
	Errors  Fault = "errors"  // its PCIe error counters rise
	Garbage Fault = "garbage" // its sensors read all ones
	Wedged  Fault = "wedged"  // it reports an error that a reset fixes
	Dead    Fault = "dead"    // it reports an error that a reset does not fix

	// No reading of an idle device shows these two.
	BadMemory Fault = "bad-memory" // one bit of one tile's memory is stuck at 1
	Slow      Fault = "slow"       // under load, its clock runs at half the usual rate
)

var faults = []Fault{Hang, Lost, Hot, Narrow, Errors, Garbage, Wedged, Dead, BadMemory, Slow}

// Where the bit of BadMemory is. Every target has this address, and few programs use it.
const (
	badTile    = 700
	badAddress = 0x7d235
	badBit     = 1 << 4
)

// ParseFault reads a fault's name, in any letter case.
func ParseFault(name string) (Fault, error) {
	if fault := Fault(strings.ToLower(name)); slices.Contains(faults, fault) {
		return fault, nil
	}
	names := make([]string, len(faults))
	for i, fault := range faults {
		names[i] = string(fault)
	}
	return "", fmt.Errorf("unknown fault %q; the faults are %s", name, strings.Join(names, ", "))
}

// SetFault adds a fault to a device. Every process that uses the same simulated host sees it.
func (b *Backend) SetFault(address driver.Address, fault Fault) error {
	return b.change(address, func(s *state) {
		if !s.has(fault) {
			s.Faults = append(s.Faults, fault)
		}
	})
}

// ClearFaults removes the given faults from a device, or all of them if none is given.
func (b *Backend) ClearFaults(address driver.Address, only ...Fault) error {
	return b.change(address, func(s *state) {
		s.Faults = slices.DeleteFunc(s.Faults, func(f Fault) bool { return len(only) == 0 || slices.Contains(only, f) })
	})
}

// Faults returns a device's faults.
func (b *Backend) Faults(address driver.Address) ([]Fault, error) {
	unit, err := b.unit(address)
	if err != nil {
		return nil, err
	}
	s, err := b.load(unit, time.Now())
	return s.Faults, err
}

// SetCutOff says whether a machine of an IPU-POD is cut off, which is the fault Lost on each of its IPUs.
func (b *Backend) SetCutOff(machine string, isCutOff bool) error {
	if !b.IsPod() {
		return ErrNotPod
	}
	i := slices.IndexFunc(b.units, func(u *unit) bool { return u.machine() == machine })
	if i < 0 {
		return fmt.Errorf("%w: %q; give an address from %s to %s",
			ErrNoMachine, machine, b.units[0].machine(), b.units[len(b.units)-1].machine())
	}
	var errs []error
	for _, u := range b.units[i].board {
		if isCutOff {
			errs = append(errs, b.SetFault(u.Address, Lost))
		} else {
			errs = append(errs, b.ClearFaults(u.Address, Lost))
		}
	}
	return cmp.Or(errs...)
}
