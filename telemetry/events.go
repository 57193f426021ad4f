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
	Attached      EventKind = "attach"
	Detached      EventKind = "detach"
	HealthChanged EventKind = "health"
	Reset         EventKind = "reset"
)

// Event is a change to one device, or to the host.
type Event struct {
	Time    time.Time
	Kind    EventKind
	ID      int
	Address driver.Address   // empty for the host
	Health  devicemgr.Health // the health after the event
	Message string
}

// Events returns what changed between two snapshots of one host. A device whose use becomes unknown gives no detach
// event.
func Events(before, after *Snapshot) []Event {
	var events []Event
	if !sameCodes(before.Findings, after.Findings) {
		health := devicemgr.OK
		switch {
		case after.Has(devicemgr.NoDriver):
			health = devicemgr.Failed
		case len(after.Findings) > 0:
			health = devicemgr.Degraded
		}
		events = append(events, Event{
			Time: after.Time, Kind: HealthChanged, Health: health, Message: describeHealth(health, after.Findings),
		})
	}

	earlier := make(map[driver.Address]*devicemgr.Device, len(before.Devices))
	for i := range before.Devices {
		earlier[before.Devices[i].Address] = &before.Devices[i]
	}
	for i := range after.Devices {
		now := &after.Devices[i]
		add := func(kind EventKind, message string) {
			events = append(events, Event{after.Time, kind, now.ID, now.Address, now.Health, message})
		}
		then := earlier[now.Address]
		if then == nil {
			add(HealthChanged, "found, "+describeHealth(now.Health, now.Findings))
			continue
		}
		if then.Use != driver.Unknown && now.Use != driver.Unknown {
			for _, who := range onlyIn(then.Usage, now.Usage) {
				add(Detached, who)
			}
			for _, who := range onlyIn(now.Usage, then.Usage) {
				add(Attached, who)
			}
		}
		coveredByHostEvent := before.Has(devicemgr.NoDriver) != after.Has(devicemgr.NoDriver) &&
			sameCodes(before.OwnFindings(then), after.OwnFindings(now))
		if !sameCodes(then.Findings, now.Findings) && !coveredByHostEvent {
			add(HealthChanged, describeHealth(now.Health, now.Findings))
		}
	}
	return append(events, resetEvents(before, after)...)
}

// resetEvents returns the resets that have ended, or were refused.
func resetEvents(before, after *Snapshot) []Event {
	if before.Resets.Error != "" && len(before.Resets.Recent) == 0 {
		return nil // the log has only now become readable, and its entries are old
	}
	var events []Event
	for _, entry := range after.Resets.Recent {
		if slices.ContainsFunc(before.Resets.Recent, func(old resetlog.Entry) bool { return old.SameReset(&entry) }) {
			continue
		}
		event := Event{Time: after.Time, Kind: Reset, ID: entry.ID, Address: entry.Address, Health: devicemgr.OK}
		for i := range after.Devices {
			if d := &after.Devices[i]; d.Address == entry.Address {
				event.ID = d.ID
				event.Health = d.Health
			}
		}
		event.Message = fmt.Sprintf("%s, by %s", entry.Result, entry.Who())
		if details := entry.Details(); details != "" {
			event.Message += ": " + details
		}
		events = append(events, event)
	}
	return events
}

// onlyIn names the holders that are in one but not in other.
func onlyIn(one, other driver.Usage) []string {
	if one.Use == driver.Busy && len(one.Holders) == 0 && one.Reason != other.Reason {
		return []string{one.Reason}
	}
	byPID := make(map[int]*driver.Holder, len(other.Holders))
	for i := range other.Holders {
		byPID[other.Holders[i].PID] = &other.Holders[i]
	}
	var names []string
	for _, holder := range one.Holders {
		if match := byPID[holder.PID]; match == nil || !match.Same(holder) {
			names = append(names, holder.String())
		}
	}
	return names
}

func sameCodes(a, b []devicemgr.Finding) bool {
	return slices.EqualFunc(a, b, func(x, y devicemgr.Finding) bool { return x.Code == y.Code })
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
