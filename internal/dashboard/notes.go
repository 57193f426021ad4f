package dashboard

import (
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/fields"
)

// contactNote says why a host's values are not current, or is nil if they are.
func contactNote(h *host, now time.Time) line {
	var note line
	switch age := brief(now.Sub(h.heard)); {
	case h.err != nil && h.snapshot != nil:
		note = line{failedMark.With("unreachable for " + age + ": "), plain.Of(h.err.Error())}
	case h.err != nil:
		note = line{failedMark.With("unreachable: "), plain.Of(h.err.Error())}
	case h.late(now):
		note = line{degradedMark.With("slow: "), plain.Of("no news for " + age)}
	}
	return note
}

// notesOf says what is wrong with a host, and why values are missing, in at most so many lines. With spare ones
// it gives the remedies too.
func notesOf(h *host, now time.Time, width, most, spare int) []line {
	var ofHost, gaps []line
	if note := contactNote(h, now); note != nil {
		ofHost = append(ofHost, note)
	}
	if h.snapshot == nil {
		return wrapAll(ofHost, width)
	}
	for _, finding := range h.snapshot.Findings {
		ofHost = append(ofHost, findingNote(hostMark(finding), "", finding))
	}
	for _, why := range fields.WhyMissing(h.devices()) {
		gaps = append(gaps, line{grey.Of(why)})
	}

	var unwell []*devicemgr.Device
	for i := range h.devices() {
		if d := &h.snapshot.Devices[i]; len(h.snapshot.OwnFindings(d)) > 0 {
			unwell = append(unwell, d)
		}
	}
	slices.SortStableFunc(unwell, func(a, b *devicemgr.Device) int { return severity(b.Health) - severity(a.Health) })
	var ofDevices []line
	for _, d := range unwell {
		for _, finding := range h.snapshot.OwnFindings(d) {
			ofDevices = append(ofDevices, findingNote(healthMark(d.Health), fmt.Sprintf("IPU %d ", d.ID), finding))
		}
	}

	if len(ofDevices) <= spare {
		if full := wrapAll(slices.Concat(ofHost, ofDevices, gaps), width); len(full) <= spare {
			return full
		}
	}
	for _, notes := range [][]line{ofHost, ofDevices} {
		for i, note := range notes {
			notes[i] = note[:2] // without the remedy
		}
	}
	gaps = wrapAll(gaps, width)
	// A line for each device may scroll a long table by a little, and no more.
	const mostOfDevices = 4
	if room := min(most-len(ofHost)-len(gaps), max(spare, mostOfDevices)); room < 1 {
		ofDevices = nil // the table shows their health too
	} else if len(ofDevices) > room {
		ofDevices = []line{summarise(unwell)}
	}
	notes := slices.Concat(ofHost, ofDevices, gaps)
	return notes[:min(len(notes), most)]
}

func hostMark(finding devicemgr.Finding) span {
	if finding.Code == devicemgr.NoDriver {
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
func summarise(unwell []*devicemgr.Device) line {
	var summary line
	var codes []devicemgr.Code
	ids := map[devicemgr.Code][]int{}
	for _, d := range unwell {
		code := d.Findings[0].Code
		if ids[code] == nil {
			codes = append(codes, code)
			summary = append(summary, healthMark(d.Health))
		}
		ids[code] = append(ids[code], d.ID)
	}
	for i, code := range codes {
		summary[i] = summary[i].With(fmt.Sprintf("IPU %s %s  ", devicemgr.FormatIDs(ids[code]), code))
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
