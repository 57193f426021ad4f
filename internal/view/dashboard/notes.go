package dashboard

import (
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
)

// contactNote says why a host's values are not current, or is nil if they are.
func contactNote(h *host, now time.Time) line {
	var note line
	switch age := words.Duration(now.Sub(h.receivedAt)); {
	case h.err != nil && h.snapshot != nil:
		note = line{failedMark.With("unreachable for " + age + ": "), plain.Of(h.err.Error())}
	case h.err != nil:
		note = line{failedMark.With("unreachable: "), plain.Of(h.err.Error())}
	case h.late(now):
		note = line{degradedMark.With("slow: "), plain.Of("no answer for " + age)}
	}
	return note
}

// notesOf says what is wrong with a host and why values are missing, in at most maxLines lines. It includes the
// remedies if everything then fits in spareLines, the room that the table does not need.
func notesOf(h *host, now time.Time, width, maxLines, spareLines int) []line {
	var hostNotes, missingNotes []line
	if note := contactNote(h, now); note != nil {
		hostNotes = append(hostNotes, note)
	}
	if h.snapshot == nil {
		return wrapAll(hostNotes, width)
	}
	for _, finding := range h.snapshot.Findings {
		hostNotes = append(hostNotes, findingNote(hostMark(finding), "", finding))
	}
	for _, why := range fields.WhyMissing(&h.snapshot.Host, h.devices()) {
		missingNotes = append(missingNotes, line{grey.Of(why)})
	}

	var unhealthy []*devicemgr.Device
	for i := range h.devices() {
		if d := &h.snapshot.Devices[i]; len(h.snapshot.OwnFindings(d)) > 0 {
			unhealthy = append(unhealthy, d)
		}
	}
	slices.SortStableFunc(unhealthy, func(a, b *devicemgr.Device) int { return severity(b.Health) - severity(a.Health) })
	var deviceNotes []line
	for _, d := range unhealthy {
		for _, finding := range h.snapshot.OwnFindings(d) {
			deviceNotes = append(deviceNotes, findingNote(findingMark(finding), fields.NameIPUs(&h.snapshot.Host, d)+" ", finding))
		}
	}

	if len(deviceNotes) <= spareLines {
		if full := wrapAll(slices.Concat(hostNotes, deviceNotes, missingNotes), width); len(full) <= spareLines {
			return full
		}
	}
	for _, notes := range [][]line{hostNotes, deviceNotes} {
		for i, note := range notes {
			notes[i] = note[:2] // without the remedy
		}
	}
	missingNotes = wrapAll(missingNotes, width)
	// The notes on devices may take a few lines from a long table. If they need more, they are summarised.
	const maxDeviceNotes = 4
	if room := min(maxLines-len(hostNotes)-len(missingNotes), max(spareLines, maxDeviceNotes)); room < 1 {
		deviceNotes = nil // the table shows their health too
	} else if len(deviceNotes) > room {
		deviceNotes = []line{summarise(&h.snapshot.Host, unhealthy)}
	}
	notes := slices.Concat(hostNotes, deviceNotes, missingNotes)
	return notes[:min(len(notes), maxLines)]
}

// findingMark returns the mark of one finding of a device. A failed device may have degraded findings too.
func findingMark(finding devicemgr.Finding) span {
	return healthMark(devicemgr.HealthOf([]devicemgr.Finding{finding}))
}

func hostMark(finding devicemgr.Finding) span {
	if finding.Code == devicemgr.NoDriver || finding.Code == devicemgr.MachineLost {
		return failedMark
	}
	return degradedMark
}

func findingNote(mark span, subject string, f devicemgr.Finding) line {
	note := line{mark.With(subject + string(f.Code) + ": "), plain.Of(f.Message)}
	if f.Remedy != "" {
		note = append(note, grey.Of(" → "+f.Remedy))
	}
	return note
}

// summarise puts the findings of many devices on one line.
func summarise(host *devicemgr.Host, unhealthy []*devicemgr.Device) line {
	var summary line
	var codes []devicemgr.Code
	devices := map[devicemgr.Code][]*devicemgr.Device{}
	for _, d := range unhealthy {
		code := d.Findings[0].Code
		if devices[code] == nil {
			codes = append(codes, code)
			summary = append(summary, healthMark(d.Health))
		}
		devices[code] = append(devices[code], d)
	}
	for i, code := range codes {
		summary[i] = summary[i].With(fmt.Sprintf("%s %s  ", fields.NameIPUs(host, devices[code]...), code))
	}
	return summary
}

func wrapAll(lines []line, width int) []line {
	var wrapped []line
	for _, l := range lines {
		wrapped = append(wrapped, l.Wrap(width, 2)...)
	}
	return wrapped
}
