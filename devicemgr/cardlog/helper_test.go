package cardlog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

const day = 24 * time.Hour

// A testHost has four cards, with the serials A to D. Each of its calls is a command that has just started.
type testHost struct {
	t        *testing.T
	tree     *hosttree.Host
	dir      string
	policy   cardlog.Policy
	ipus     []cardlog.IPU
	partial  bool
	boots    int
	booted   time.Time
	clockOff time.Duration

	otherFunctions []driver.Address
}

// onHost runs a test in virtual time, on a host whose cards the record has seen once.
func onHost(t *testing.T, test func(h *testHost)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(27 * 365 * day)
		h := &testHost{t: t, dir: t.TempDir(), policy: cardlog.DefaultPolicy}
		h.tree = hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Simple: true})
		h.tree.Put("etc/machine-id", "1111")
		for i, serial := range []string{"A", "B", "C", "D"} {
			h.ipus = append(h.ipus, cardlog.IPU{Facts: cardlog.Facts{Serial: serial, Address: address(i)}})
		}
		h.reboot(0)
		h.observe()
		test(h)
	})
}

func address(place int) driver.Address {
	return driver.Address(fmt.Sprintf("0000:%02x:00.0", 0x20+place))
}

func (h *testHost) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *testHost) reboot(off time.Duration) {
	time.Sleep(off)
	h.boots++
	h.booted = time.Now()
	h.setClock(h.clockOff)
	time.Sleep(30 * time.Second)
}

func (h *testHost) setClock(off time.Duration) {
	h.clockOff = off
	h.tree.SetBoot(fmt.Sprint("boot-", h.boots), h.booted.Add(off).Unix())
}

func (h *testHost) log() *cardlog.Log {
	clock := func() time.Time { return time.Now().Add(h.clockOff) }
	return cardlog.Open(h.dir, cardlog.Options{Root: h.tree.Root, Policy: &h.policy, Clock: clock})
}

func (h *testHost) sighting() cardlog.Sighting {
	s := cardlog.Sighting{IPUs: slices.Clone(h.ipus), Partial: h.partial, Listed: time.Now(), OtherFunctions: h.otherFunctions}
	for i := range s.IPUs {
		s.IPUs[i].Asked = time.Now()
		if s.IPUs[i].Signs == nil {
			s.IPUs[i].Signs = []cardlog.Sign{
				{Code: cardlog.Lost}, {Code: cardlog.Unresponsive}, {Code: cardlog.DeviceError}, {Code: cardlog.PCIeFatal},
			}
		}
	}
	return s
}

func (h *testHost) observe() *cardlog.View {
	h.t.Helper()
	view := h.log().Observe(h.sighting())
	h.check(view.ReadErr)
	h.check(view.WriteErr)
	return view
}

// card returns the card at one of the places 0 to 3.
func (h *testHost) card(place int) *cardlog.Card { return h.observe().At(address(place)) }

func (h *testHost) keys(place int) []string { return []string{h.card(place).Key} }

func (h *testHost) standing(place int) cardlog.Standing {
	view := h.observe()
	return view.StandingOf(view.At(address(place)))
}

// suffer gives some IPUs a fault for a while.
func (h *testHost) suffer(sign cardlog.Sign, length time.Duration, places ...int) {
	sign.Present = true
	for _, place := range places {
		h.ipus[place].Signs = []cardlog.Sign{sign}
	}
	h.observe()
	time.Sleep(length)
	h.observe()
	for _, place := range places {
		h.ipus[place].Signs = nil
	}
	h.observe()
}

// fail gives some IPUs a number of short device errors, with a pause after each.
func (h *testHost) fail(times int, pause time.Duration, places ...int) {
	for range times {
		h.suffer(cardlog.Sign{Code: cardlog.DeviceError}, time.Second, places...)
		time.Sleep(pause)
	}
}

func (h *testHost) reset(place int) {
	s := h.sighting()
	s.Reset = &cardlog.Reset{Address: address(place), OK: true, Method: driver.MethodPCI}
	h.check(h.log().Observe(s).WriteErr)
}

func (h *testHost) entries(kind cardlog.Kind) []cardlog.Entry {
	entries, _, err := h.log().Entries()
	h.check(err)
	return slices.DeleteFunc(entries, func(e cardlog.Entry) bool { return kind != "" && e.Kind != kind })
}

// wantDrains takes the form "A:person B:test".
func (h *testHost) wantDrains(want string) {
	h.t.Helper()
	var got []string
	for _, card := range h.observe().Cards {
		for _, drain := range card.Drains {
			got = append(got, card.Serial+":"+string(drain.Cause))
		}
	}
	if strings.Join(got, " ") != want {
		h.t.Errorf("the drains are %q, want %q", got, want)
	}
}
