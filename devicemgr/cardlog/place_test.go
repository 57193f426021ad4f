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
		"nothing":                 {nil, "A:20 B:21! C:22 D:23"},
		"gone":                    {[]change{takeOut}, "A:20 B:21! C:22 D:missing"},
		"gone, without an SDK":    {[]change{noSDK, takeOut}, "A:20 B:21! C:22 D:missing"},
		"gone and back":           {[]change{takeOut, look, putBack}, "A:20 B:21! C:22 D:23"},
		"gone and forgotten":      {[]change{takeOut, forget}, "A:20 B:21! C:22 D:removed"},
		"forgotten and back":      {[]change{takeOut, forget, putBack}, "A:20 B:21! C:22 D:23"},
		"gone, and then renamed":  {[]change{takeOut, look, rename}, "A:20 B:21! C:22 D:missing"},
		"gone, with new numbers":  {[]change{takeOut, renumber}, "A:30 B:31! C:32 D:missing"},
		"replaced":                {[]change{serials("A", "E")}, "A:20 B:removed! C:22 D:23 E:21"},
		"swapped":                 {[]change{serials("B", "A")}, "A:21 B:20! C:22 D:23"},
		"in other letters":        {[]change{serials("b", "a")}, "a:21 b:20! C:22 D:23"},
		"new numbers":             {[]change{renumber}, "A:30 B:31! C:32 D:33"},
		"new numbers, and no SDK": {[]change{noSDK, renumber}, "A:30 B:31! C:32 D:33"},
		"no SDK":                  {[]change{noSDK}, "A:20 B:21! C:22 D:23"},
		"swapped without an SDK":  {[]change{noSDK, look, serials("B", "A", "C", "D")}, "A:21 B:20! C:22 D:23"},
		"in a container":          {[]change{contain, takeOut}, "A:20 B:21! C:22 D"},
		"the bus is hidden":       {[]change{hideBus, takeOut}, "A:20 B:21! C:22 D"},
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
