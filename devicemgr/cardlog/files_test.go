package cardlog_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/linelog"
)

func (h *testHost) path() string { return filepath.Join(h.dir, cardlog.FileName) }

func (h *testHost) dropSummary() { h.check(os.RemoveAll(filepath.Join(h.dir, "cards.summary.json"))) }

// step makes one thing happen, by chance.
func (h *testHost) step(random *rand.Rand) {
	place := random.IntN(len(h.ipus))
	switch random.IntN(10) {
	case 0:
		h.check(h.log().Drain(h.keys(place), "ticket 1", "root"))
	case 1:
		h.check(h.log().Resume(h.keys(place), "root"))
	case 2:
		h.reboot(time.Duration(random.IntN(6)) * day)
	case 3:
		h.reset(place)
	case 4:
		h.setSerials(h.ipus[1].Serial, h.ipus[0].Serial)
	case 5:
		h.setClock(time.Duration(random.IntN(3)-1) * 20 * day)
	default:
		h.fail(1, time.Duration(random.IntN(30))*time.Hour, place)
	}
}

// verdicts is all that a command takes from the record.
func (h *testHost) verdicts(log *cardlog.Log) string {
	view := log.Look(h.sighting())
	h.check(view.ReadErr)
	var text strings.Builder
	for _, card := range view.Cards {
		drains, err := json.Marshal(card.Drains)
		h.check(err)
		standing := view.StandingOf(card)
		fmt.Fprintln(&text, card.Serial, card.Address, string(drains), standing.RecentFailures, standing.LastFault.Unix())
	}
	return text.String()
}

func TestTheSummaryGivesWhatTheWholeLogGives(t *testing.T) {
	for seed := range uint64(5) {
		onHost(t, func(h *testHost) {
			random := rand.New(rand.NewPCG(seed, 0))
			for step := range 40 {
				h.step(random)
				h.observe()
				whole := *h
				whole.dir = h.t.TempDir()
				h.check(os.Link(h.path(), whole.path()))
				want := h.verdicts(whole.log())
				if got := h.verdicts(h.log()); got != want {
					h.t.Fatalf("seed %d, step %d: got\n%swant\n%s", seed, step, got, want)
				}
			}
		})
	}
}

func TestALongerWindowFindsWhatTheSummaryLeftOut(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.fail(3, 10*day, 0)
		h.reset(0)
		h.wantDrains("")
		h.policy.FailureWindow = 90 * day
		h.wantDrains("A:failures")
	})
}

func TestDamageCostsOnlyTheDamagedEntry(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.fail(3, time.Hour, 0)
		h.check(h.log().Drain(h.keys(3), "ticket 1", "root"))
		sound, err := os.ReadFile(h.path())
		h.check(err)
		total := len(h.entries(""))
		random := rand.New(rand.NewPCG(1, 0))
		for range 300 {
			damaged := bytes.Clone(sound)
			at := random.IntN(len(damaged))
			damaged[at] ^= 1 << random.IntN(8)
			h.check(os.WriteFile(h.path(), damaged, 0o644))
			entries, reported, err := h.log().Entries()
			if lost := total - len(entries); err != nil || lost > 1 || lost == 1 && reported == 0 {
				h.t.Fatalf("damage to %q at byte %d costs %d entries, and %d are reported: %v", sound[at], at, lost, reported, err)
			}
		}
	})
}

func TestTheRecordGoesOnAfterAWriterWasKilled(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.check(h.log().Drain(h.keys(0), "ticket 1", "root"))
		before, err := os.ReadFile(h.path())
		h.check(err)
		h.check(h.log().Drain(h.keys(1), "ticket 2", "root"))
		after, err := os.ReadFile(h.path())
		h.check(err)
		for length := len(before); length < len(after)-2; length += 17 {
			h.check(os.WriteFile(h.path(), after[:length], 0o644))
			h.check(h.log().Drain(h.keys(2), "ticket 3", "root"))
			h.wantDrains("A:person C:person")
			h.dropSummary()
			h.wantDrains("A:person C:person")
		}
	})
}

func TestCommandsThatSeeAFailureAtOnceRecordItOnce(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.dir = h.t.TempDir()
		h.ipus[0].Signs = []cardlog.Sign{{Code: cardlog.DeviceError, Present: true}}
		var commands sync.WaitGroup
		for range 8 {
			commands.Go(func() { h.log().Observe(h.sighting()) })
		}
		commands.Wait()
		found := h.entries(cardlog.Found)
		if onsets := h.entries(cardlog.Began); len(found) != 4 || len(onsets) != 1 {
			h.t.Errorf("found %+v, with the onsets %+v", found, onsets)
		}
	})
}

func TestARecordOfALaterVersionIsRefusedAndKept(t *testing.T) {
	onHost(t, func(h *testHost) {
		text, err := linelog.AppendSealed(nil, &cardlog.Entry{Version: cardlog.Version + 1, Time: time.Now(), Kind: "new"})
		h.check(err)
		h.check(os.WriteFile(h.path(), text, 0o644))
		view := h.log().Observe(h.sighting())
		after, err := os.ReadFile(h.path())
		h.check(err)
		if view.ReadErr == nil || !strings.Contains(view.ReadErr.Error(), "upgrade") || !bytes.Equal(text, after) {
			h.t.Errorf("got %v, and the log is now\n%s", view.ReadErr, after)
		}
	})
}

func TestALinkInPlaceOfTheLogIsNotFollowed(t *testing.T) {
	onHost(t, func(h *testHost) {
		target := filepath.Join(h.t.TempDir(), "target")
		h.check(os.WriteFile(target, nil, 0o644))
		h.check(os.Remove(h.path()))
		h.check(os.Symlink(target, h.path()))
		view := h.log().Observe(h.sighting())
		if text, err := os.ReadFile(target); view.ReadErr == nil || err != nil || len(text) > 0 {
			h.t.Errorf("got %v, and the target has %q, %v", view.ReadErr, text, err)
		}
	})
}

func TestAnOutlineLacksOnlyTheOtherCardsResetsAndTests(t *testing.T) {
	for seed := range uint64(5) {
		onHost(t, func(h *testHost) {
			random := rand.New(rand.NewPCG(seed, 0))
			h.check(h.log().AddTest(h.keys(0)[0], cardlog.Test{Result: "pass"}))
			for range 60 {
				h.step(random)
			}
			key := h.keys(2)[0]
			want := slices.DeleteFunc(h.entries(""), func(e cardlog.Entry) bool {
				return e.Key != key && (e.Kind == cardlog.WasReset || e.Kind == cardlog.WasTested)
			})
			got, damaged, err := h.log().Outline(key)
			if err != nil || damaged > 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("seed %d: got %d entries, %d damaged and %v; want %d", seed, len(got), damaged, err, len(want))
			}
		})
	}
}
