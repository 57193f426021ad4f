package main

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/linelog"
	"example.com/gctools/test/hosttree"
)

// benchCards compares a host that has ten years of records with one that has only just met its cards.
func benchCards(b *bench) {
	host := b.realHost(16, 0)
	old := b.dir()
	timeCommand(b.withState(old, host, "gc-info"), 0)
	b.report("The record", figure{float64(addTenYears(old, host)) / (1 << 20), "MiB"})
	b.report("The first `gc-info`, which makes the summary", milliseconds(timeCommand(b.withState(old, host, "gc-info"), 0)))

	b.compare("`gc-info`", 301, b.withState(old, host, "gc-info"), "no past", b.on(host, "gc-info")).atMost(1.05)
	b.compare("`gc-card`", 5, b.withState(old, host, "gc-card"), "no past", b.on(host, "gc-card"))
	show := []string{"gc-card", "show", string(host.IPUs[3].Address)}
	b.compare("`gc-card show`", 5, b.withState(old, host, show...), "no past", b.on(host, show...))
}

// addTenYears gives each card all the resets that the record takes, a test each week, and a failure each month. It
// returns the size of the log.
func addTenYears(stateDir string, host *hosttree.Host) int {
	const days = 3653
	log := cardlog.Open(stateDir, cardlog.Options{Root: host.Root})
	cards, _, err := log.Entries()
	check(err)
	cards = slices.DeleteFunc(cards, func(e cardlog.Entry) bool { return e.Kind != cardlog.Found })
	path := filepath.Join(stateDir, cardlog.FileName)
	present, err := os.ReadFile(path)
	check(err)

	var text []byte
	for day := range days {
		date := time.Now().UTC().AddDate(0, 0, day-days)
		for _, card := range cards {
			for _, e := range entriesOfDay(day) {
				e.Version = cardlog.Version
				e.Time = date
				e.Key = card.Key
				e.Facts = cardlog.Facts{Serial: card.Serial, BoardIndex: card.BoardIndex, Address: card.Address}
				text, err = linelog.AppendSealed(text, &e)
				check(err)
			}
		}
	}
	text = append(text, present...)
	check(os.WriteFile(path, text, 0o644))
	return len(text)
}

func entriesOfDay(day int) []cardlog.Entry {
	var entries []cardlog.Entry
	if day%30 == 20 {
		entries = append(entries,
			cardlog.Entry{Kind: cardlog.Began, Code: string(cardlog.DeviceError), Message: "memory parity error"},
			cardlog.Entry{Kind: cardlog.Ended, Code: string(cardlog.DeviceError)})
	}
	for range 5 {
		entries = append(entries, cardlog.Entry{Kind: cardlog.WasReset, Code: "ok", Message: "by the method sdk"})
	}
	if day%7 == 0 {
		entries = append(entries, cardlog.Entry{Kind: cardlog.WasTested, Code: "pass", Checks: []string{"memory", "load"}})
	}
	return entries
}
