package devicemgr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
)

// This file is what the cards' record adds to a Host, and the findings that follow from that.

// Standing is what the record says of the card that a device is.
type Standing struct {
	// Drains keep it out of service. The most lasting comes first.
	Drains []cardlog.Drain `json:"drains,omitempty"`
	// RecentFailures is how many failures count towards a drain. It is nil if there is no record that can be read.
	RecentFailures *int `json:"recent_failures"`
	// FailsTooOften means that it is not drained for them only because half of the host's IPUs are.
	FailsTooOften bool `json:"fails_too_often,omitempty"`
	// LastFault is when one of the faults that the record follows last began or ended, if that was lately.
	LastFault time.Time `json:"last_fault,omitzero"`
}

// Record is what the cards' record says of the host as a whole.
type Record struct {
	// Displaced are the lost cards that have no row, because another card has their address now.
	Displaced []cardlog.Facts `json:"displaced,omitempty"`
	// Vacated are the addresses from which a card has moved or been removed. They have no row.
	Vacated []driver.Address `json:"vacated,omitempty"`
	// Error says why the record could not be read, so that a drain or a loss may be unknown.
	Error string `json:"error,omitempty"`
}

func (m *Manager) standingAt(address driver.Address) Standing {
	if m.record == nil {
		return Standing{}
	}
	card := m.record.At(address)
	if card == nil {
		return Standing{}
	}
	judged := m.record.StandingOf(card)
	standing := Standing{
		Drains: card.Drains, LastFault: judged.LastFault,
		FailsTooOften: len(judged.Withheld) > 0 && m.cards.Policy().DrainAfter > 0,
	}
	if m.record.ReadErr == nil {
		standing.RecentFailures = new(judged.RecentFailures)
	}
	return standing
}

func (m *Manager) describeRecord() Record {
	if m.record == nil {
		return Record{}
	}
	record := Record{Vacated: m.record.Vacated}
	for _, card := range m.record.Missing {
		if m.record.At(card.Address) != card {
			record.Displaced = append(record.Displaced, card.Facts)
		}
	}
	if m.record.ReadErr != nil {
		record.Error = driver.Printable(m.record.ReadErr.Error())
	}
	return record
}

// drainRemedies say what ends a drain of each cause.
var drainRemedies = map[cardlog.Cause]string{
	cardlog.ByPerson: "when it may have jobs again, run gc-card resume -d ADDRESS",
	cardlog.ByFailures: "replace the card, with the page of gc-card show ADDRESS for the vendor; " +
		"if the card was not to blame, run gc-card resume -d ADDRESS",
	cardlog.ByRepairs: "power-cycle the host, or else replace the card; gc-card resume -d ADDRESS returns it to service",
	cardlog.ByTest: "reseat or replace the card; it returns to service when the checks that failed pass in " +
		"gc-diag --level full -d ADDRESS (for a check of links, name its neighbours too)",
	cardlog.ForRepair: "unless a repair is running, run gc-card repair; gc-card show ADDRESS tells what has been tried",
}

func checkDrains(d *Device, _ time.Time) (message, remedy string) {
	if len(d.Drains) == 0 {
		return "", ""
	}
	cause := d.Drains[0].Cause
	if cause == cardlog.ByTest && len(d.Drains) > 1 { // A pass of gc-diag would leave the other, and a repair ends both.
		cause = cardlog.ForRepair
	}
	remedy = cmp.Or(drainRemedies[cause], drainRemedies[cardlog.ByPerson])
	if d.Address.Remote() {
		remedy = cmp.Or(podDrainRemedies[cause], remedy) + "; only the host that made the drain knows of it"
	}
	return d.describeDrains(), remedy
}

// describeDrains gives times in UTC, since the words travel to other hosts.
func (d *Device) describeDrains() string {
	var texts []string
	for _, drain := range d.Drains {
		who := "automatically"
		if drain.Cause == cardlog.ByPerson {
			who = "by " + cmp.Or(drain.By, "a person")
		}
		texts = append(texts, fmt.Sprintf("%s (drained %s at %s)", drain.Reason, who, drain.Time.UTC().Format(time.RFC3339)))
	}
	return strings.Join(texts, "; ")
}

func checkDisplaced(h *Host) Finding {
	if len(h.Record.Displaced) == 0 {
		return Finding{}
	}
	var texts []string
	for _, card := range h.Record.Displaced {
		texts = append(texts, fmt.Sprintf("%s is lost, and another card has its address %s",
			cmp.Or(card.Serial, "a card"), card.Address))
	}
	return Finding{
		Code:    MissingDevices,
		Message: strings.Join(texts, "; "),
		Remedy:  "look in dmesg, then power-cycle the host; if the card was taken out, name it to gc-card forget",
	}
}

func checkRepeatedFailures(h *Host) Finding {
	failing := slices.DeleteFunc(slices.Clone(h.Devices), func(d Device) bool { return !d.FailsTooOften })
	if len(failing) == 0 {
		return Finding{}
	}
	var ids []int
	for i := range failing {
		ids = append(ids, failing[i].ID)
	}
	names := FormatIDs(ids)
	if h.AllPartitions {
		names = FormatAddresses(failing)
	}
	suspects := "the host's power, cooling and risers, and the programs that it ran"
	if !h.HasCards() {
		suspects = "the machines' power, cooling and network, and the programs that they ran"
	}
	return Finding{
		Code: RepeatedFailures,
		Message: fmt.Sprintf("IPU %s has failed too often, and stays in service since failures never drain more than "+
			"half of a host's IPUs", names),
		Remedy: "check " + suspects + "; gc-card lists the failures, and gc-card drain takes an IPU out of service",
	}
}

func checkRecord(h *Host) Finding {
	if h.Record.Error == "" {
		return Finding{}
	}
	return Finding{
		Code:    RecordUnreadable,
		Message: "the cards' record cannot be read, so an IPU may be drained or lost unnoticed: " + h.Record.Error,
		Remedy:  "let every user read the state folder and its " + cardlog.FileName + ", which must be an ordinary file",
	}
}
