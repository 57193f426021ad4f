package dashboard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	compared "example.com/gctools/internal/fleet"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// A hostRow is one row of the table of hosts.
type hostRow struct {
	*host
	deviceCounts
	now         time.Time
	latest      point
	differences []compared.Difference // from the other hosts, as --summary has them
	drains      []compared.PartialDrain
}

// differsMark returns the mark of a property in which the host differs, or nil.
func (r hostRow) differsMark(property compared.Property) line {
	differs := func(d compared.Difference) bool { return d.Property == property }
	return onlyIf(slices.ContainsFunc(r.differences, differs), amber.Of("*"))
}

func (r hostRow) status() span {
	notOK := strconv.Itoa(r.failed+r.degraded) + " not ok"
	switch {
	case r.err != nil:
		return failedMark.With("unreachable")
	case r.late(r.now):
		return degradedMark.With("slow, " + words.Duration(r.now.Sub(r.receivedAt)))
	case r.snapshot == nil:
		return grey.Of("connecting")
	case r.failed > 0:
		return failedMark.With(notOK)
	case r.degraded > 0:
		return degradedMark.With(notOK)
	case len(r.snapshot.Findings) > 0:
		return degradedMark.With("degraded")
	case r.took > slowAfter:
		return degradedMark.With("slow")
	}
	return grey.Of("ok")
}

// cells returns one mark for each IPU, in the order of their ids.
func (r hostRow) cells() line {
	cells := make(line, len(r.devices()))
	current := r.current(r.now)
	for i := range cells {
		cells[i] = unknownMark
		if current {
			cells[i] = markOf(r.snapshot, &r.snapshot.Devices[i])
		}
	}
	return append(cells, r.differsMark(compared.Count)...)
}

// usersAndFaults returns the error of an unreachable host. For other hosts, it lists the findings and then the users.
func (r hostRow) usersAndFaults() line {
	if r.err != nil && r.snapshot != nil {
		return line{amber.Of(words.Duration(r.now.Sub(r.receivedAt)) + " "), plain.Of(r.err.Error())}
	}
	if r.err != nil {
		return line{plain.Of(r.err.Error())}
	}
	if !r.current(r.now) {
		return nil
	}
	var words line
	add := func(s span) {
		s.Text += " "
		if !slices.Contains(words, s) && len(words) < 32 {
			words = append(words, s)
		}
	}
	for _, finding := range r.snapshot.Findings {
		add(amber.Of(string(finding.Code)))
	}
	for _, health := range []devicemgr.Health{devicemgr.Failed, devicemgr.Degraded} {
		for i := range r.snapshot.Devices {
			if d := &r.snapshot.Devices[i]; d.Health == health && len(d.Findings) > 0 {
				add(healthMark(health).Style.Of(string(d.Findings[0].Code)))
			}
		}
	}
	if slices.ContainsFunc(r.drains, func(d compared.PartialDrain) bool { return slices.Contains(d.OfferedBy, r.name) }) {
		add(amber.Of("drained-elsewhere"))
	}
	for _, difference := range r.differences {
		add(amber.Of(string(difference.Property) + "*"))
	}
	for i := range r.snapshot.Devices {
		for _, holder := range r.snapshot.Devices[i].Holders {
			add(plain.Of(holder.User))
		}
	}
	for i := range r.snapshot.Allocations {
		if user := r.snapshot.Allocations[i].User; user != "" {
			add(plain.Of(user))
		}
	}
	return words
}

func (r hostRow) words() string {
	var words wordList
	words.add(r.name, r.status().Text)
	if r.err != nil || r.snapshot != nil && len(r.snapshot.Findings) > 0 {
		words.addUnhealthy()
	}
	for _, s := range r.usersAndFaults() {
		words.add(s.Text)
	}
	for i := range r.devices() {
		words.addDevice(r.snapshot, &r.snapshot.Devices[i], r.current(r.now))
	}
	return string(words)
}

// versionColumn lists the different versions that a host's devices have.
func versionColumn(property compared.Property, priority int, version func(*devicemgr.Device) string) column[hostRow] {
	list := func(r hostRow) string {
		versions := make([]string, 0, 4)
		for i := range r.devices() {
			if v := version(&r.snapshot.Devices[i]); v != "" && !slices.Contains(versions, v) {
				versions = append(versions, v)
			}
		}
		slices.Sort(versions)
		return cmp.Or(strings.Join(versions, ","), fields.Missing)
	}
	col := textColumn(strings.ToUpper(string(property)), len(property), 24, priority, list).withoutCutting()
	col.text = func(r hostRow) line { return append(line{plain.Of(list(r))}, r.differsMark(property)...) }
	return col
}

func hostColumns() []column[hostRow] {
	type col = column[hostRow]
	value := func(m metric) func(hostRow) float64 { return func(r hostRow) float64 { return r.latest.get(m) } }
	statusColour := func(r hostRow) style { return r.status().Style.Colour() }
	return []col{
		textColumn("HOST", 4, 32, 100, func(r hostRow) string { return r.name }).withoutCutting(),
		{
			title: "STATUS", width: 10, maxWidth: 14, neverCut: true, priority: 90,
			text:    func(r hostRow) line { return line{r.status()} },
			compare: func(a, b hostRow) int { return cmp.Compare(statusColour(b), statusColour(a)) },
		},
		{title: "IPUS", width: 4, maxWidth: 32, neverCut: true, priority: 95, text: hostRow.cells},
		{
			title: "FREE", width: 4, priority: 80, alignRight: true, compare: func(a, b hostRow) int { return b.free - a.free },
			text: func(r hostRow) line {
				if !r.current(r.now) {
					return line{notAvailable}
				}
				if r.free == 0 {
					return line{grey.Of("0")}
				}
				return line{green.Of(strconv.Itoa(r.free))}
			},
		},
		readingColumn("UTIL", 4, 60, utilisation, value(utilisation)),
		historyColumn(10, -4, func(a area, r hostRow) {
			drawSparkline(a, r.past.of[wholeHost], r.cell, utilisation, 0, 100)
		}),
		readingColumn("TEMP", 4, -3, temperature, value(temperature)),
		readingColumn("POWER", 6, 50, power, value(power)),
		historyColumn(10, -5, func(a area, r hostRow) {
			recent := r.past.of[wholeHost].last(recentPoints * r.cell)
			drawSparkline(a, recent, r.cell, power, 0, recent.stats(power).highest())
		}),
		versionColumn(compared.Driver, 45, func(d *devicemgr.Device) string { return d.DriverVersion }),
		versionColumn(compared.Firmware, 44, func(d *devicemgr.Device) string { return d.Firmware }),
		{title: "USERS, TROUBLE", width: 14, maxWidth: 44, priority: 70, text: hostRow.usersAndFaults},
	}
}

func (m *model) drawHosts(a area, c *cursor) *link {
	f := m.shown()
	snapshots := make([]*telemetry.Snapshot, len(f.hosts))
	names := make([]string, len(f.hosts))
	for i, h := range f.hosts {
		names[i] = h.name
		if h.err == nil {
			snapshots[i] = h.snapshot
		}
	}
	differences := compared.Differences(snapshots...)
	sharing := compared.Share(snapshots)
	rows := make([]hostRow, len(f.hosts))
	for i, h := range f.hosts {
		rows[i] = hostRow{
			host: h, deviceCounts: countDevices(f.hosts[i:i+1], f.now), now: f.now, latest: noPoint,
			differences: compared.MergeCards(differences[i]), drains: sharing.PartialDrains(i, names),
		}
		if h.current(f.now) {
			rows[i].latest = summaryOf(h.snapshot)
		}
	}
	t := table[hostRow]{
		columns: hostColumns(), rows: rows, words: hostRow.words, empty: "Reading…",
		key:   func(r hostRow) string { return r.name },
		faded: func(r hostRow) bool { return !r.current(r.now) },
	}
	t.arrange(c)
	height := min(t.height(), a.Height-min(a.Height/7, 3))
	row, ok := t.draw(a.Rows(0, height), c)
	if !ok {
		return nil
	}

	// Below the table come the selected host's findings in full, and then what there is room for.
	a = a.Below(height + 1)
	notes := notesOf(row.host, f.now, a.Width-2, a.Height, a.Height)
	for _, drain := range row.drains {
		notes = append(notes, line{amber.Of(drain.String())}.Wrap(a.Width-2, 2)...)
	}
	for _, difference := range row.differences {
		notes = append(notes, line{amber.Of("* "), plain.Of(difference.String())}.Wrap(a.Width-2, 2)...)
	}
	a.After(2).WriteLines(notes)
	if len(notes) > 0 {
		a = a.Below(len(notes) + 1)
	}
	const tall = 24
	if a.Height >= tall {
		m.drawExtras(a, row.host)
	} else if a.Height >= minPanelHeight {
		drawPanel(a, "Latest events", m.eventTable(m.eventsSoFar(a.Height)))
	}
	return &link{place: place{host: row.name}}
}
