// Package drivertest is the conformance suite that every backend passes.
package drivertest

import (
	"errors"
	"os"
	"slices"
	"testing"

	"example.com/gctools/driver"
)

// Host is a host under test, with at least two IPUs, all healthy and idle.
type Host struct {
	// Open returns a new backend on the host, as another process would get.
	Open func() driver.Backend
	// Lose makes a device stop answering, and Restore undoes that.
	Lose, Restore func(driver.Address)
}

// Run checks a backend. Each case gets a new host.
func Run(t *testing.T, newHost func(*testing.T) Host) {
	for name, test := range map[string]func(*testing.T, fixture){
		"List":               testList,
		"Read":               testRead,
		"Unknown":            testUnknownAddress,
		"Lost":               testLost,
		"Attach":             testAttach,
		"AttachRace":         testAttachRace,
		"Chip":               testChip,
		"Reset":              testReset,
		"ResetRefusals":      testResetRefusals,
		"Signal":             testSignal,
		"WatchingIsHarmless": testWatchingIsHarmless,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture{Host: newHost(t)}
			f.backend = f.open(t)
			devices, err := f.backend.List(t.Context())
			if err != nil || len(devices) < 2 {
				t.Fatalf("List gave %d devices, %v", len(devices), err)
			}
			f.first = devices[0].Address
			f.second = devices[1].Address
			test(t, f)
		})
	}
}

type fixture struct {
	Host
	backend       driver.Backend
	first, second driver.Address
}

func (f fixture) open(t *testing.T) driver.Backend {
	backend := f.Open()
	t.Cleanup(func() { succeeds(t, "Close", backend.Close()) })
	return backend
}

func (f fixture) usage(t *testing.T, address driver.Address) driver.Usage {
	t.Helper()
	usage, err := f.backend.Holders(t.Context(), driver.Afresh)
	succeeds(t, "Holders", err)
	return usage[address]
}

func succeeds(t *testing.T, call string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", call, err)
	}
}

func failsWith(t *testing.T, call string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", call, err, want)
	}
}

func testList(t *testing.T, f fixture) {
	devices, err := f.open(t).List(t.Context())
	succeeds(t, "List", err)
	for i, device := range devices {
		if parsed, ok := driver.ParseAddress(string(device.Address)); !ok || parsed != device.Address {
			t.Errorf("%q is not an address in its usual form", device.Address)
		}
		if i > 0 && devices[i-1].Address.Compare(device.Address) >= 0 {
			t.Errorf("%s comes after %s", device.Address, devices[i-1].Address)
		}
	}
	_, err = f.backend.Inventory(t.Context())
	failsWith(t, "Inventory with no SDK", err, driver.ErrUnsupported)
}

func testRead(t *testing.T, f fixture) {
	for range 3 { // a backend may keep files open from one read to the next
		reading, err := f.backend.Read(t.Context(), f.first)
		succeeds(t, "Read", err)
		for _, quantity := range []driver.Quantity{driver.DieCelsius, driver.BoardWatts, driver.ClockHertz} {
			if value := *quantity.In(&reading.Sensors); value == nil || !quantity.Possible(*value) {
				t.Errorf("%s is missing or impossible", quantity)
			}
		}
		if _, counted := reading.Total(); !counted || reading.LinkWidth == nil || reading.NoDriver || reading.Fault != "" {
			t.Errorf("a healthy device reads %+v", reading)
		}
	}
}

func testUnknownAddress(t *testing.T, f fixture) {
	const address = "00ff:ff:1f.7"
	_, err := f.backend.Read(t.Context(), address)
	failsWith(t, "Read", err, driver.ErrLost)
	_, err = f.backend.Attach(t.Context(), address)
	failsWith(t, "Attach", err, driver.ErrLost)
}

func testLost(t *testing.T, f fixture) {
	testRead(t, f)
	f.Lose(f.first)
	_, err := f.backend.Read(t.Context(), f.first)
	failsWith(t, "Read", err, driver.ErrLost)
	_, err = f.backend.Attach(t.Context(), f.first)
	failsWith(t, "Attach", err, driver.ErrLost)
	_, err = f.backend.Read(t.Context(), f.second)
	succeeds(t, "Read of another", err)
	f.Restore(f.first)
	testRead(t, f)
}

func testAttach(t *testing.T, f fixture) {
	attachment, err := f.open(t).Attach(t.Context(), f.first)
	succeeds(t, "Attach", err)
	_, err = f.backend.Attach(t.Context(), f.first)
	failsWith(t, "a second Attach", err, driver.ErrBusy)

	usage := f.usage(t, f.first)
	if usage.Use != driver.Busy || !slices.ContainsFunc(usage.Holders, func(h driver.Holder) bool {
		return h.PID == os.Getpid() && h.User != "" && h.Command != "" && !h.Started.IsZero() && !h.Foreign
	}) {
		t.Errorf("while this process is attached, the usage is %+v", usage)
	}
	if usage := f.usage(t, f.second); usage.Use != driver.Idle {
		t.Errorf("the usage of another is %+v", usage)
	}
	_, err = f.backend.Read(t.Context(), f.first)
	succeeds(t, "Read while attached", err)

	succeeds(t, "detaching", attachment.Close())
	if usage := f.usage(t, f.first); usage.Use != driver.Idle || len(usage.Holders) > 0 {
		t.Errorf("after detaching, the usage is %+v", usage)
	}
	attachment, err = f.backend.Attach(t.Context(), f.first)
	succeeds(t, "Attach after detaching", err)
	succeeds(t, "detaching", attachment.Close())
}

func testAttachRace(t *testing.T, f fixture) {
	const rivals = 8
	results := make(chan driver.Attachment, rivals)
	for range rivals {
		backend := f.open(t)
		go func() {
			attachment, err := backend.Attach(t.Context(), f.first)
			if err != nil {
				failsWith(t, "Attach", err, driver.ErrBusy)
			}
			results <- attachment
		}()
	}
	var winners []driver.Attachment
	for range rivals {
		if attachment := <-results; attachment != nil {
			winners = append(winners, attachment)
		}
	}
	if len(winners) != 1 {
		t.Errorf("%d of %d rivals attached", len(winners), rivals)
	}
	for _, attachment := range winners {
		succeeds(t, "detaching", attachment.Close())
	}
}

func testWatchingIsHarmless(t *testing.T, f fixture) {
	stop := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default: // only their effect on attaching matters here
				_, _ = f.backend.Read(t.Context(), f.first)
				_, _ = f.backend.Holders(t.Context(), driver.Changes)
			}
		}
	}()
	defer func() {
		close(stop)
		<-stopped
	}()
	backend := f.open(t)
	for range 100 {
		attachment, err := backend.Attach(t.Context(), f.first)
		succeeds(t, "Attach while watched", err)
		succeeds(t, "detaching", attachment.Close())
	}
}
