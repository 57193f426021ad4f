package cardlog_test

import (
	"slices"
	"testing"

	"example.com/gctools/devicemgr/cardlog"
)

func TestTheSameSlotInAnotherMachineIsAnotherPlace(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.ipus = []cardlog.IPU{{Facts: cardlog.Facts{Serial: "M1", Address: "192.0.2.1:3", Slot: "3"}}}
		h.observe()
		for _, next := range []cardlog.Facts{
			{Serial: "M2", Address: "192.0.2.2:3", Slot: "3"},
			{Address: "192.0.2.3:3", Slot: "3"},
		} {
			h.ipus = []cardlog.IPU{{Facts: next}}
			isFirst := func(card *cardlog.Card) bool { return card.Address == "192.0.2.1:3" && card.Removal == nil }
			if !slices.ContainsFunc(h.observe().Cards, isFirst) {
				t.Errorf("after a partition on %s, the first machine's IPU has gone", next.Address)
			}
		}
	})
}
