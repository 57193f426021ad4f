package telemetry

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
)

// EventKind is what happened.
type EventKind string

const (
	Attached         EventKind = "attach"
	Detached         EventKind = "detach"
	HealthChanged    EventKind = "health"
	Reset            EventKind = "reset"
	CardChanged      EventKind = "card"
	PartitionChanged EventKind = "partition"
)

// Event is a change to one device, or to the host.
type Event struct {
	Time    time.Time        `json:"time"`
	Host    string           `json:"host"`
	Kind    EventKind        `json:"kind"`
	ID      int              `json:"id"`                // it has no meaning without an Address
	Address driver.Address   `json:"address,omitempty"` // empty for the host
	Health  devicemgr.Health `json:"health,omitempty"`  // the health after the event
	Message string           `json:"message"`           // it names the Holders too

	// Partition is that of the IPU, or the one that came or went. It is set only where all partitions are watched.
	Partition string `json:"partition,omitempty"`

	// Serial names the card, as SerialOf does, and BoardIndex the IPU on it.
	Serial     string `json:"serial,omitempty"`
	BoardIndex *int   `json:"board_index,omitempty"`

	// Findings are those after a change of health, or those that prompted a reset.
	Findings []devicemgr.Finding `json:"findings,omitempty"`
	// Holders are the process that attached or detached, those that held the device when its health changed, or those
	// that a reset ended. JobOf gives the job of each.
	Holders []driver.Holder `json:"holders,omitempty"`
}

// Describe returns the message, after the partition if the id needs that.
func (e *Event) Describe() string {
	if e.Partition == "" || e.Address == "" {
		return e.Message
	}
	return "in " + e.Partition + ": " + e.Message
}

// SerialOf returns the serial by which a device's card is stored. It is "" if the serial is unknown, or if several
// boards have it, since it then names no card.
func (s *Snapshot) SerialOf(d *devicemgr.Device) string {
	if d.Serial == "" || d.Serial == d.Card {
		return d.Serial
	}
	if _, err := s.Select(d.Serial); err != nil {
		return ""
	}
	return d.Serial
}

// OtherCard reports whether two serials are both known, and differ.
func OtherCard(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }

// Events returns what changed between two snapshots of one host, from a source that looks once in each pace. A device
// whose use becomes unknown gives no detach event, and nor does a holder from before a reboot.
func Events(before, after *Snapshot, pace time.Duration) []Event {
	var events []Event
	passage := after.Moment().Since(before.Moment())
	if !sameCodes(before.Findings, after.Findings) {
		events = append(events, hostEvent(after))
	}
	if before.AllPartitions && after.AllPartitions {
		events = append(events, partitionEvents(before, after)...)
	}
	earlier := make(map[driver.Address]*devicemgr.Device, len(before.Devices))
	for i := range before.Devices {
		earlier[before.Devices[i].Address] = &before.Devices[i]
	}
	for i := range after.Devices {
		now := &after.Devices[i]
		then := earlier[now.Address]
		if after.AllPartitions && (then == nil || then.Partition != now.Partition) {
			then = &devicemgr.Device{Usage: driver.Usage{Use: driver.Idle}}
		}
		if then == nil {
			event := healthEvent(after, now, now.Holders)
			event.Message = "found, " + event.Message
			events = append(events, event)
			continue
		}
		used := then.Usage
		if passage.Rebooted {
			used = driver.Usage{Use: driver.Idle}
		}
		if OtherCard(then.Serial, now.Serial) {
			events = append(events, replacementEvents(before, after, then, now, used)...)
			continue
		}
		if used.HoldersKnown() && now.HoldersKnown() {
			events = append(events, useEvents(deviceEvent(after, now, Detached), used, now.Usage)...)
			events = append(events, useEvents(deviceEvent(after, now, Attached), now.Usage, used)...)
		}
		coveredByHostEvent := !sameCodes(before.Findings, after.Findings) &&
			sameCodes(before.OwnFindings(then), after.OwnFindings(now))
		if !sameCodes(then.Findings, now.Findings) && !coveredByHostEvent {
			holders := now.Holders
			if passage.Observed(pace) { // A fault often ends the job, so those who have just left count too.
				holders = slices.Concat(onlyIn(used.Holders, now.Holders), now.Holders)
			}
			events = append(events, healthEvent(after, now, holders))
		}
	}
	return append(events, resetEvents(before, after)...)
}

// replacementEvents ends the old card's use, and starts the new card afresh. So the new card neither recovers from
// the old one's findings, nor hides its own behind them.
func replacementEvents(before, after *Snapshot, then, now *devicemgr.Device, used driver.Usage) []Event {
	idle := driver.Usage{Use: driver.Idle}
	detach := deviceEvent(before, then, Detached)
	detach.Time = after.Time
	events := useEvents(detach, used, idle)
	change := CardEvents(after, now, then.Serial)
	change[0].Serial = detach.Serial // It is "" if several boards had it.
	change[0].BoardIndex = detach.BoardIndex
	events = append(events, change...)
	events = append(events, useEvents(deviceEvent(after, now, Attached), now.Usage, idle)...)
	if len(after.OwnFindings(now)) > 0 {
		events = append(events, healthEvent(after, now, now.Holders))
	}
	return events
}

// CardEvents returns an event for the card that has left a device's place, and one for the card that is there now.
func CardEvents(s *Snapshot, d *devicemgr.Device, oldSerial string) []Event {
	left := Event{Time: s.Time, Host: s.HostName, Kind: CardChanged, ID: d.ID, Address: d.Address, Serial: oldSerial}
	left.Message = fmt.Sprintf("%s has left this place", oldSerial)
	came := deviceEvent(s, d, CardChanged)
	came.Message = fmt.Sprintf("%s has taken the place of %s", d.Serial, oldSerial)
	return []Event{left, came}
}

func hostEvent(s *Snapshot) Event {
	health := devicemgr.OK
	switch {
	case s.Has(devicemgr.NoDriver) || s.Has(devicemgr.MachineLost):
		health = devicemgr.Failed
	case len(s.Findings) > 0:
		health = devicemgr.Degraded
	}
	return Event{
		Time: s.Time, Host: s.HostName, Kind: HealthChanged, Health: health,
		Message: describeHealth(health, s.Findings), Findings: s.Findings,
	}
}

func deviceEvent(s *Snapshot, d *devicemgr.Device, kind EventKind) Event {
	return Event{
		Time: s.Time, Host: s.HostName, Kind: kind, ID: d.ID, Address: d.Address, Health: d.Health,
		Serial: s.SerialOf(d), BoardIndex: d.BoardIndex, Partition: s.PartitionOf(d),
	}
}

func healthEvent(s *Snapshot, d *devicemgr.Device, holders []driver.Holder) Event {
	const maxNamed = 4
	event := deviceEvent(s, d, HealthChanged)
	event.Findings = d.Findings
	event.Holders = withoutLoad(holders...)
	event.Message = describeHealth(d.Health, d.Findings)
	if len(holders) > 0 {
		event.Message += "; " + driver.Usage{Holders: holders[:min(len(holders), maxNamed)]}.Who()
	}
	if len(holders) > maxNamed {
		event.Message += fmt.Sprintf(" and %d more", len(holders)-maxNamed)
	}
	return event
}

// useEvents returns a copy of the event for each holder that is in one but not in other.
func useEvents(event Event, one, other driver.Usage) []Event {
	if one.Use == driver.Busy && len(one.Holders) == 0 && one.Reason != other.Reason {
		event.Message = one.Reason
		return []Event{event}
	}
	var events []Event
	for _, holder := range onlyIn(one.Holders, other.Holders) {
		event.Message = holder.String()
		event.Holders = withoutLoad(holder)
		events = append(events, event)
	}
	return events
}

// resetEvents returns the resets that have ended, or were refused.
func resetEvents(before, after *Snapshot) []Event {
	if before.Resets.Error != "" && len(before.Resets.Recent) == 0 {
		return nil // the log has only now become readable, and its entries are old
	}
	var events []Event
	entries := NewResets(before, after)
	if more := after.Resets.Sum() - before.Resets.Sum() - len(entries); more > 0 && len(entries) > 0 {
		message := fmt.Sprintf("%d more resets, which gc-reset --history lists", more)
		events = append(events, Event{Time: after.Time, Host: after.HostName, Kind: Reset, Message: message})
	}
	for _, entry := range entries {
		event := Event{
			Time: after.Time, Host: after.HostName, Kind: Reset, ID: entry.ID, Address: entry.Address,
			Health: devicemgr.OK, Holders: entry.Killed, Serial: entry.Serial, BoardIndex: entry.BoardIndex,
		}
		for i := range after.Devices {
			if d := &after.Devices[i]; d.Address == entry.Address && !OtherCard(entry.Serial, d.Serial) {
				event.ID = d.ID
				event.Partition = after.PartitionOf(d)
				event.Health = d.Health
			}
		}
		if event.Serial == "" {
			event.Serial = SerialBetween(before, after, entry.Address)
		}
		for _, finding := range entry.Findings {
			prompt := devicemgr.Finding{Code: devicemgr.Code(finding.Code), Message: finding.Message}
			event.Findings = append(event.Findings, prompt)
		}
		event.Message = fmt.Sprintf("%s, by %s", entry.Result, entry.Who())
		if details := entry.Details(); details != "" {
			event.Message += ": " + details
		}
		events = append(events, event)
	}
	return events
}

// SerialBetween returns the serial that two snapshots both show at an address, or else "".
func SerialBetween(before, after *Snapshot, address driver.Address) string {
	serial := after.serialAt(address)
	if !strings.EqualFold(serial, before.serialAt(address)) {
		return ""
	}
	return serial
}

func (s *Snapshot) serialAt(address driver.Address) string {
	for i := range s.Devices {
		if d := &s.Devices[i]; d.Address == address {
			return s.SerialOf(d)
		}
	}
	return ""
}

// NewResets returns the entries of the reset log that one snapshot has, and an earlier one has not.
func NewResets(before, after *Snapshot) []resetlog.Entry {
	type reset struct {
		run     string
		address driver.Address
	}
	known := make(map[reset]bool, len(before.Resets.Recent))
	for _, entry := range before.Resets.Recent {
		known[reset{entry.Run, entry.Address}] = true
	}
	var entries []resetlog.Entry
	for _, entry := range after.Resets.Recent {
		if !known[reset{entry.Run, entry.Address}] {
			entries = append(entries, entry)
		}
	}
	return entries
}

// onlyIn returns the holders that are in one but not in other.
func onlyIn(one, other []driver.Holder) []driver.Holder {
	byPID := make(map[int]*driver.Holder, len(other))
	for i := range other {
		byPID[other[i].PID] = &other[i]
	}
	var only []driver.Holder
	for _, holder := range one {
		if match := byPID[holder.PID]; match == nil || !match.Same(holder) {
			only = append(only, holder)
		}
	}
	return only
}

// withoutLoad returns copies of the holders without the values that change from one snapshot to the next.
func withoutLoad(holders ...driver.Holder) []driver.Holder {
	holders = slices.Clone(holders)
	for i := range holders {
		holders[i].CPUSeconds = nil
		holders[i].MemoryBytes = nil
	}
	return holders
}

func sameCodes(a, b []devicemgr.Finding) bool {
	return slices.EqualFunc(a, b, func(x, y devicemgr.Finding) bool { return x.Code == y.Code && x.Machine == y.Machine })
}

func describeHealth(health devicemgr.Health, findings []devicemgr.Finding) string {
	if len(findings) == 0 {
		return string(health)
	}
	parts := make([]string, len(findings))
	for i, finding := range findings {
		parts[i] = fmt.Sprintf("%s (%s)", finding.Message, finding.Code)
	}
	return fmt.Sprintf("%s: %s", health, strings.Join(parts, "; "))
}
