package cardlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
)

// places describes each card by its serial and place, or as missing or removed. A drained one has a "!".
func (h *testHost) places() string {
	view := h.observe()
	var texts []string
	for _, card := range view.Cards {
		text := card.Serial
		switch {
		case card.Removal != nil:
			text += ":removed"
		case slices.Contains(view.Missing, card):
			text += ":missing"
		case view.IsPresent(card):
			text += ":" + string(card.Address[5:7])
		}
		if len(card.Drains) > 0 {
			text += "!"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func (h *testHost) setSerials(serials ...string) {
	for i, serial := range serials {
		h.ipus[i].Serial = serial
	}
}

func (h *testHost) renumber() {
	for i := range h.ipus {
		h.ipus[i].Address = address(0x10 + i)
	}
}

func (h *testHost) takeOutLast() { h.ipus = h.ipus[:len(h.ipus)-1] }

func TestACardIsFollowedThroughAReboot(t *testing.T) {
	type change = func(*testHost)
	serials := func(serials ...string) change { return func(h *testHost) { h.setSerials(serials...) } }
	rename := func(h *testHost) { h.tree.Put("etc/hostname", "other") }
	reinstall := func(h *testHost) { h.tree.Put("etc/machine-id", "2222") }
	contain := func(h *testHost) { h.tree.Put(".dockerenv", "") }
	hideBus := func(h *testHost) { h.check(os.RemoveAll(filepath.Join(h.tree.Root, "sys/bus/pci"))) }
	look := func(h *testHost) { h.observe() }
	forget := func(h *testHost) { h.check(h.log().Forget(h.keys(3), "root")) }
	putBack := func(h *testHost) { h.ipus = h.ipus[:4] }
	takeOut := (*testHost).takeOutLast
	renumber := (*testHost).renumber
	noSDK := serials("", "", "", "")

	for name, test := range map[string]struct {
		changes []change
		want    string
	}{
		"nothing":              {nil, "A:20 B:21! C:22 D:23"},
		"gone":                 {[]change{takeOut}, "A:20 B:21! C:22 D:missing"},
		"gone, without an SDK": {[]change{noSDK, takeOut}, "A:20 B:21! C:22 D:missing"},
		"gone and back":        {[]change{takeOut, look, putBack}, "A:20 B:21! C:22 D:23"},
		"gone and forgotten":   {[]change{takeOut, forget}, "A:20 B:21! C:22 D:removed"},
		"forgotten and back":   {[]change{takeOut, forget, putBack}, "A:20 B:21! C:22 D:23"},
		"gone, and renamed":    {[]change{takeOut, rename}, "A:20 B:21! C:22 D:missing"},
		"gone, and installed anew without an SDK": {[]change{noSDK, takeOut, reinstall}, "A:20 B:21! C:22 D:missing"},
		"gone, and then renamed":                  {[]change{takeOut, look, rename}, "A:20 B:21! C:22 D:missing"},
		"gone, with new numbers":                  {[]change{takeOut, renumber}, "A:30 B:31! C:32 D:missing"},
		"replaced":                                {[]change{serials("A", "E")}, "A:20 B:removed! C:22 D:23 E:21"},
		"swapped":                                 {[]change{serials("B", "A")}, "A:21 B:20! C:22 D:23"},
		"in other letters":                        {[]change{serials("b", "a")}, "a:21 b:20! C:22 D:23"},
		"new numbers":                             {[]change{renumber}, "A:30 B:31! C:32 D:33"},
		"new numbers, and no SDK":                 {[]change{noSDK, renumber}, "A:30 B:31! C:32 D:33"},
		"no SDK":                                  {[]change{noSDK}, "A:20 B:21! C:22 D:23"},
		"swapped without an SDK":                  {[]change{noSDK, look, serials("B", "A", "C", "D")}, "A:21 B:20! C:22 D:23"},
		"in a container":                          {[]change{contain, takeOut}, "A:20 B:21! C:22 D"},
		"the bus is hidden":                       {[]change{hideBus, takeOut}, "A:20 B:21! C:22 D"},
		"replaced, and the others moved up": {
			[]change{serials("A", "C", "D", "E")}, "A:20 B:removed! C:21 D:22 E:23",
		},
		"gone, the others moved up, and then no SDK": {
			[]change{takeOut, serials("A", "C", "D"), look, serials("", "", "")}, "A:20 B:missing! C:21 D:22",
		},
		"a copied folder": {
			[]change{rename, reinstall, takeOut, serials("E", "F", "G")},
			"A:removed B:removed! C:removed D:removed E:20 F:21 G:22",
		},
		"a copied folder, and no SDK": {
			[]change{rename, reinstall, noSDK, takeOut}, "A:removed B:removed! C:removed D:removed :20 :21 :22",
		},
		"a copied disk": {
			[]change{takeOut, serials("E", "F", "G")}, "A:removed B:removed! C:removed D:removed E:20 F:21 G:22",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHost(t, func(h *testHost) {
				h.check(h.log().Drain(h.keys(1), "ticket 1", "root"))
				h.reboot(time.Hour)
				for _, change := range test.changes {
					change(h)
				}
				if got := h.places(); got != test.want {
					h.t.Errorf("got  %s\nwant %s", got, test.want)
				}
			})
		})
	}
}

func TestAReplacementIsToldFromALoss(t *testing.T) {
	// A sighting has serial@slot for each address in turn, or "-" for no card. The record has seen A@1 B@2 C@3 D@4.
	const replaced = "A:20 B:removed C:22 D:23 E:21"
	for name, test := range map[string]struct {
		sightings []string
		want      string
	}{
		"the same slot":                  {[]string{"A@1 E@2 C@3 D@4"}, replaced},
		"the slots have new names":       {[]string{"A@s1 E@s2 C@s3 D@s4"}, replaced},
		"the slots have each other's":    {[]string{"A@0 E@1 C@2 D@3"}, replaced},
		"they had others without an SDK": {[]string{"@2 @3 @4 @5", "A@1 E@2 C@3 D@4"}, replaced},
		"lost, and replaced without an SDK": {
			[]string{"A@1 C@3 D@4", "@ @ @ @", "A@1 E@2 C@3 D@4"}, replaced,
		},
		"lost without an SDK, on a bus with new numbers": {
			[]string{"- - - - @ - @ @", "- - - - A@1 - C@3 D@4", "- - - - A@1 E@2 C@3 D@4"},
			"A:24 B:removed C:26 D:27 E:25",
		},
		"it has the address of a lost neighbour": {[]string{"A@1 E@3 D@4"}, "A:20 B:missing C:removed D:22 E:21"},
		"one is lost, and one is added":          {[]string{"A@1 C@3 D@4 E@5"}, "A:20 B:missing C:21 D:22 E:23"},
		"the last is lost, and one is added":     {[]string{"A@1 B@2 C@3 E@5"}, "A:20 B:21 C:22 D:missing E:23"},
		"the last is lost, and one has moved":    {[]string{"A@1 E@2 C@3 B@5"}, "A:20 B:23 C:22 D:missing E:21"},
	} {
		t.Run(name, func(t *testing.T) {
			onHost(t, func(h *testHost) {
				h.see("A@1 B@2 C@3 D@4")
				for _, sighting := range test.sightings {
					h.reboot(time.Hour)
					h.see(sighting)
				}
				if got := h.places(); got != test.want {
					h.t.Errorf("got  %s\nwant %s", got, test.want)
				}
			})
		})
	}
}

func (h *testHost) see(sighting string) {
	h.ipus = nil
	for i, field := range strings.Fields(sighting) {
		if serial, slot, isCard := strings.Cut(field, "@"); isCard {
			h.ipus = append(h.ipus, cardlog.IPU{Facts: cardlog.Facts{Serial: serial, Slot: slot, Address: address(i)}})
		}
	}
	h.observe()
}

func TestCardsWithOneSerialAreToldApartByTheirAddresses(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.dir = h.t.TempDir()
		h.setSerials("X", "X", "X", "X")
		h.fail(3, time.Hour, 2)
		h.ipus = slices.Delete(h.ipus, 0, 1)
		const want = "X:missing X:21 X:22! X:23"
		if got := h.places(); got != want {
			h.t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestTheIPUsOfOneBoardHaveARecordEach(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.dir = h.t.TempDir()
		h.setSerials("A", "A", "B", "B")
		for i := range h.ipus {
			h.ipus[i].BoardIndex = new(i % 2)
		}
		h.fail(3, time.Hour, 1)
		h.reboot(time.Hour)
		h.setSerials("B", "B", "A", "A")
		const want = "A:22 A:23! B:20 B:21"
		if got := h.places(); got != want {
			h.t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestACardThatTurnsUpElsewhereHasNotFailed(t *testing.T) {
	onHost(t, func(h *testHost) {
		for i := range 3 {
			h.takeOutLast()
			h.observe()
			time.Sleep(time.Hour)
			h.ipus = append(h.ipus, cardlog.IPU{Facts: cardlog.Facts{Serial: "D", Address: address(4 + i)}})
			h.observe()
		}
		got := fmt.Sprint(h.places(), " ", h.observe().Vacated)
		if want := "A:20 B:21 C:22 D:26 [0000:23:00.0 0000:24:00.0 0000:25:00.0]"; got != want {
			h.t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestADrainOfAPlacePassesToTheCardThatIsThere(t *testing.T) {
	for name, test := range map[string]struct {
		serials []string
		places  []int
		reboots bool
		want    string
	}{
		"the same card":    {[]string{"A", "B", "C", "D"}, []int{0}, false, "A:20! B:21 C:22 D:23!"},
		"a new card":       {[]string{"E", "B", "C", "D"}, []int{0}, false, "A:removed B:21 C:22 D:23! E:20!"},
		"a swap":           {[]string{"B", "A", "C", "D"}, []int{0}, false, "A:21 B:20! C:22 D:23!"},
		"both of a swap":   {[]string{"B", "A", "C", "D"}, []int{0, 1}, false, "A:21! B:20! C:22 D:23!"},
		"an earlier drain": {[]string{"A", "B", "D", "C"}, []int{3}, false, "A:20 B:21 C:23! D:22!"},
		"a swap after it":  {[]string{"B", "A", "C", "D"}, []int{0}, true, "A:21! B:20 C:22 D:23!"},
	} {
		t.Run(name, func(t *testing.T) {
			onHost(t, func(h *testHost) {
				h.check(h.log().Drain(h.keys(3), "ticket 1", "root"))
				h.reboot(time.Hour)
				h.setSerials("", "", "", "")
				for _, place := range test.places {
					h.check(h.log().DrainPlaces(h.keys(place), "ticket 2", "root"))
				}
				if test.reboots {
					h.reboot(time.Hour)
				}
				h.setSerials(test.serials...)
				if got := h.places(); got != test.want {
					h.t.Errorf("got  %s\nwant %s", got, test.want)
				}
			})
		})
	}
}

func TestALossThatIsExcusedLeavesNoDrain(t *testing.T) {
	for name, excuse := range map[string]func(h *testHost, key string){
		"late": func(*testHost, string) {},
		"moved": func(h *testHost, _ string) {
			time.Sleep(time.Hour)
			h.ipus[:4][3].Address = address(9)
		},
		"forgotten": func(h *testHost, key string) {
			time.Sleep(time.Hour)
			h.check(h.log().Forget([]string{key}, "root"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHost(t, func(h *testHost) {
				h.fail(2, time.Hour, 3)
				key := h.keys(3)[0]
				h.reboot(time.Hour)
				h.takeOutLast()
				h.wantDrains("D:failures")
				excuse(h, key)
				h.ipus = h.ipus[:4]
				h.wantDrains("")
			})
		})
	}
}

func TestAFunctionThatIsNoIPUIsNoCard(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.dir = h.t.TempDir()
		h.setSerials("", "", "", "")
		h.observe()
		h.ipus = h.ipus[:2]
		h.otherFunctions = []driver.Address{address(2), address(3)}
		h.setSerials("A", "B")
		h.fail(3, time.Hour, 0, 1)
		h.setSerials("A", "E")
		const want = "A:20! B:removed   E:21"
		if got := h.places(); got != want {
			h.t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestTheLimitOfHalfCountsOnlyThePresentPartition(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.dir = h.t.TempDir()
		for _, machine := range []string{"192.0.2.1", "192.0.2.2"} {
			for i := range h.ipus {
				h.ipus[i].Facts = cardlog.Facts{Address: driver.Address(fmt.Sprint(machine, ":", i))}
			}
			h.observe()
		}
		h.fail(3, time.Hour, 0, 1, 2, 3)
		h.wantDrains(":failures :failures")
	})
}

func TestShortSilencesOfTwoBootsDoNotAddUp(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.ipus[0].Signs = []cardlog.Sign{{Code: cardlog.Unresponsive, Present: true}}
		h.observe()
		h.reboot(3 * day)
		if count := h.standing(0).RecentFailures; count != 0 {
			h.t.Errorf("it has %d failures", count)
		}
	})
}
