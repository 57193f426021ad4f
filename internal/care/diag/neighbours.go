package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/peers"
	"example.com/gctools/internal/words"
)

// modelOf names the kind of card. Only IPUs of one model are compared with each other.
func modelOf(d *devicemgr.Device) string { return cmp.Or(d.Board, d.PCIDevice) }

// A trait is something in which the cards of one model should agree.
type trait struct {
	name              string
	remedy, podRemedy string
	of                func(*devicemgr.Device) string // "" if it is not known
	// accepted returns the values that the settings allow, however many cards have another.
	accepted func(*host.Settings) []string
}

var traits = []trait{
	{
		name: "firmware", remedy: "install the same firmware on every card, or list both versions in expect_firmware",
		podRemedy: "install the same firmware on every machine, or list both versions in expect_firmware",
		of:        func(d *devicemgr.Device) string { return d.Firmware },
		accepted:  func(s *host.Settings) []string { return s.ExpectFirmware },
	},
	{
		name: "driver", remedy: "install the same driver everywhere, or list both versions in expect_driver",
		of:       func(d *devicemgr.Device) string { return d.DriverVersion },
		accepted: func(s *host.Settings) []string { return s.ExpectDriver },
	},
	{
		name: "best link", remedy: "move the card to a slot like the others, or check the slot's firmware settings",
		podRemedy: restartMachine,
		of:        bestLink,
		accepted:  func(*host.Settings) []string { return nil },
	},
}

// bestLink shows a card in a lesser slot, whose link is not degraded. On an IPU-POD only the current link is known.
func bestLink(d *devicemgr.Device) string {
	switch {
	case d.BestLinkSpeed != nil && d.BestLinkWidth != nil:
		return driver.DescribeLink(d.BestLinkSpeed, d.BestLinkWidth)
	case d.Address.Remote():
		return driver.DescribeLink(d.LinkSpeed, d.LinkWidth)
	}
	return ""
}

// traitCounts says how many IPUs have each value of a trait.
type traitCounts struct{ peers.Tally }

func countTraits(devices []devicemgr.Device) traitCounts {
	counts := traitCounts{peers.Tally{}}
	for i := range devices {
		for _, t := range traits {
			counts.Add(peers.Subject{Model: modelOf(&devices[i]), Property: t.name}, t.of(&devices[i]))
		}
	}
	return counts
}

// check fails an IPU that differs from the others of its model.
func (c traitCounts) check(d *devicemgr.Device, settings *host.Settings) Check {
	const name = "neighbours"
	var compared, differences []string
	var remedy, podRemedy string
	for _, t := range traits {
		own := t.of(d)
		subject := peers.Subject{Model: modelOf(d), Property: t.name}
		counts := c.Tally[subject]
		if own == "" || len(counts) == 1 && counts[own] == 1 {
			continue
		}
		compared = append(compared, t.name)
		for _, other := range c.DiffersFrom(subject, own) {
			if !slices.Contains(t.accepted(settings), own) {
				differences = append(differences,
					fmt.Sprintf("its %s is %s, against %s on %s", t.name, own, other, words.Count(counts[other], "IPU")))
				remedy = cmp.Or(remedy, t.remedy)
				podRemedy = cmp.Or(podRemedy, t.podRemedy, t.remedy)
			}
		}
	}
	switch {
	case differences != nil:
		return failed(name, strings.Join(differences, "; "), remedy).onPod(podRemedy)
	case compared == nil:
		return skipped(name, "there is no other IPU of its model with values to compare", "")
	}
	return passed(name, "it does not stand out in %s", strings.Join(compared, ", "))
}
