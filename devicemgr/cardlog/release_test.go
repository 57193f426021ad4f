package cardlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr/cardlog"
)

// The commands of release 0.3.0 wrote this record on a simulated host. Never write it again.
func TestTheRecordOfRelease030OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/cards-0.3.0.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, cardlog.FileName), stored, 0o644); err != nil {
		t.Fatal(err)
	}
	nextDay := func() time.Time { return time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC) }
	log := cardlog.Open(dir, cardlog.Options{Root: dir, Clock: nextDay, Captured: true})
	entries, damaged, err := log.Entries()
	if want := strings.Count(string(stored), "\n"); len(entries) != want || damaged > 0 || err != nil {
		t.Errorf("read %d of %d entries, with %d damaged and %v", len(entries), want, damaged, err)
	}

	view := log.Look(cardlog.Sighting{Partial: true})
	var got []string
	for _, card := range view.Cards {
		text := fmt.Sprint(view.StandingOf(card).RecentFailures)
		for _, drain := range card.Drains {
			text += ":" + string(drain.Cause)
		}
		got = append(got, text)
	}
	if want := "0 3:failures 1:repairs 0 0:test 0:person 0 1"; strings.Join(got, " ") != want {
		t.Errorf("the cards have the failures and drains %q, want %q", got, want)
	}
}
