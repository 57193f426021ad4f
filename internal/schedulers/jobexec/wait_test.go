package jobexec

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers/jobexec/turn"
	"example.com/gctools/telemetry"
)

// TestAWaiterGetsExactlyTheIPUsThatNobodyAskedFor has commands whose processes are hidden attach and detach at random.
// Until a command's gc-run has told the others, they may see too few IPUs, but never too many.
func TestAWaiterGetsExactlyTheIPUsThatNobodyAskedFor(t *testing.T) {
	const ipus = 8
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		commands := make([]turn.Entry, 1+random.IntN(3))
		spare := ipus
		for i := range commands {
			commands[i] = turn.Entry{Request: turn.Request{IPUs: 1 + random.IntN(2)}, Running: true}
			spare -= commands[i].IPUs
		}
		holder := map[int]int{} // from an IPU to its command
		held := make([]int, len(commands))
		for range 40 {
			ipu := random.IntN(ipus)
			command, isHeld := holder[ipu]
			if isHeld {
				delete(holder, ipu)
				held[command]--
			} else if taker := random.IntN(len(commands)); held[taker] < commands[taker].IPUs {
				holder[ipu] = taker
				held[taker]++
			}
			s := snapshotWith(ipus, holder)
			if got := spareIPUs(commands, s); got > spare {
				t.Fatalf("seed %d: %d IPUs seem to be spare, and %d are", seed, got, spare)
			}
			for i := range commands {
				commands[i].Held = nil
			}
			for ipu, command := range holder {
				commands[command].Held = append(commands[command].Held, markOf(string(s.Devices[ipu].Address)))
			}
			if got := spareIPUs(commands, s); got != spare {
				t.Fatalf("seed %d: once all have told, %d IPUs seem to be spare, and %d are", seed, got, spare)
			}
		}
	}
}

func spareIPUs(commands []turn.Entry, s *telemetry.Snapshot) int {
	spare := 0
	for Fits(&s.Host, spare+1, owedTo(Host{}.rivals(commands, s))...) {
		spare++
	}
	return spare
}

func snapshotWith(ipus int, holder map[int]int) *telemetry.Snapshot {
	s := &telemetry.Snapshot{}
	s.Devices = make([]devicemgr.Device, ipus)
	for i := range s.Devices {
		d := &s.Devices[i]
		d.ID = i
		d.Address = driver.Address(fmt.Sprintf("0000:1%d:00.0", i))
		d.Contact = devicemgr.Answering
		d.Use = driver.Idle
		if _, isHeld := holder[i]; isHeld {
			d.Use = driver.Busy
		}
	}
	return s
}

func TestACommandWaitsForALinkedGroupThatItMayOpen(t *testing.T) {
	for name, test := range map[string]struct {
		held   map[int]int
		denied []int
		owed   []int
		ipus   int
		fits   bool
	}{
		"a free pair":                   {held: map[int]int{0: 0}, ipus: 2, fits: true},
		"two that are not linked":       {held: map[int]int{0: 0, 2: 0}, ipus: 2},
		"no group has three":            {held: map[int]int{0: 0}, ipus: 3, fits: true},
		"the free pair is not ours":     {held: map[int]int{0: 0}, denied: []int{2, 3}, ipus: 2},
		"none of ours is a pair":        {denied: []int{0, 2}, ipus: 2, fits: true},
		"a command ahead takes a pair":  {owed: []int{2}, ipus: 2, fits: true},
		"commands ahead break the rest": {owed: []int{2, 1}, ipus: 2},
		"it is confined to the others":  {denied: []int{2, 3}, owed: []int{2}, ipus: 2, fits: true},
	} {
		s := snapshotWith(4, test.held)
		s.Groups = []devicemgr.Group{{Members: []int{0, 1}}, {Members: []int{2, 3}}, {Members: []int{0, 1, 2, 3}}}
		for _, id := range test.denied {
			s.Devices[id].Accessible = new(false)
		}
		if got := Fits(&s.Host, test.ipus, test.owed...); got != test.fits {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
