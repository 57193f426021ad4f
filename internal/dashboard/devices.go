package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// A deviceRow is one IPU in the overview.
type deviceRow struct {
	*devicemgr.Device
	*track
	values  point
	hold    hold // the first; empty if there is none
	age     time.Duration
	current bool

	bracket      string // joins it to the other rows of its card
	repeatsPower bool   // one of those has shown the card's
}

// deviceRows returns a host's devices, card by card.
func deviceRows(h *host, now time.Time) []deviceRow {
	if h.snapshot == nil {
		return nil
	}
	rows := make([]deviceRow, 0, len(h.devices()))
	for _, card := range h.snapshot.Cards {
		for _, id := range card.Devices {
			d := h.snapshot.Device(id)
			row := deviceRow{
				Device: d, track: h.tracks[d.Address], values: pointOf(d), age: h.staleness(d, now), current: h.current(now),
			}
			if d.Use == driver.Busy {
				row.hold = row.holds[0]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// bracketCards joins the neighbours that are on one card.
func bracketCards(rows []deviceRow) {
	for i := range rows {
		above, below := i > 0 && rows[i-1].Card == rows[i].Card, i+1 < len(rows) && rows[i+1].Card == rows[i].Card
		rows[i].repeatsPower = above && (rows[i-1].repeatsPower || rows[i-1].BoardWatts != nil)
		switch {
		case above && below:
			rows[i].bracket = "│"
		case above:
			rows[i].bracket = "└"
		case below:
			rows[i].bracket = "┌"
		}
	}
}

func (r deviceRow) use() span {
	mark, word := useOf(r.Device)
	if !r.current || mark == unknownMark {
		return unknownMark.with("N/A")
	}
	return mark.with(word)
}

// shortCodes stand for findings where their codes do not fit.
var shortCodes = map[devicemgr.Code]string{
	devicemgr.Unresponsive: "hung", devicemgr.NoDriver: "driver", devicemgr.DeviceError: "error",
	devicemgr.LinkDegraded: "link", devicemgr.NeedsParityInit: "parity", devicemgr.PCIeErrors: "pcie",
	devicemgr.Resetting: "reset",
}

// health names the worst finding: by its code if there is room, and else by a word.
func (r deviceRow) health(roomy bool) line {
	if r.Health == devicemgr.OK {
		return line{grey.of("ok")}
	} else if len(r.Findings) == 0 {
		return line{healthMark(r.Health).with(string(r.Health))}
	}
	code := string(r.Findings[0].Code)
	if !roomy {
		code = cmp.Or(shortCodes[r.Findings[0].Code], code)
	} else if others := len(r.Findings) - 1; others > 0 {
		code += " +" + strconv.Itoa(others)
	}
	return line{healthMark(r.Health).with(code)}
}

func (r deviceRow) command() string {
	if others := len(r.Holders) - 1; others > 0 {
		return r.hold.Command + " +" + strconv.Itoa(others)
	}
	return r.hold.Command
}

// jobLabel names a holder's job briefly, or is empty for a process that is in none.
func jobLabel(h *driver.Holder) string {
	switch {
	case h.SlurmJob != "":
		return h.SlurmJob
	case h.PodUID != "":
		return fmt.Sprintf("pod %.8s", h.PodUID)
	case h.Container != "":
		return fmt.Sprintf("ctr %.8s", h.Container)
	}
	return ""
}

func (r deviceRow) words() string { return string(appendWords(nil, r.Device, r.current)) }

// appendWords appends what a filter can find a device by.
func appendWords(words []byte, d *devicemgr.Device, current bool) []byte {
	add := func(more ...string) {
		for _, word := range more {
			words = append(append(words, word...), ' ')
		}
	}
	_, use := useOf(d)
	if !current {
		use = "unknown"
	}
	if add(string(d.Address), d.Board, d.Card, use, string(d.Health)); d.Health != devicemgr.OK {
		add("unwell")
	}
	for _, finding := range d.Findings {
		add(string(finding.Code), shortCodes[finding.Code])
	}
	for _, h := range holdersOf(d) {
		add(strconv.Itoa(h.PID), h.User, h.Command, jobLabel(&h), h.PodUID, h.Container)
	}
	return words
}

// heat warns of a die near the limit that it states.
func (r deviceRow) heat() line {
	text := reading(temperature, r.values.get(temperature))
	const margin = 5
	if r.DieCelsius != nil && r.DieLimitCelsius != nil && *r.DieCelsius >= *r.DieLimitCelsius-margin {
		text[0].style, text[1].style = amber|bold, amber
	}
	return text
}

func deviceColumns(h *host, rows []deviceRow, roomy bool) []column[deviceRow] {
	type col = column[deviceRow]
	value := func(m metric) func(deviceRow) float64 { return func(r deviceRow) float64 { return r.values.get(m) } }
	has := func(test func(deviceRow) bool) bool { return slices.ContainsFunc(rows, test) }
	sparkline := func(width, worth int, m metric, low, high float64) col {
		return historyColumn(width, worth, func(a area, r deviceRow) {
			if m != power || !r.repeatsPower {
				drawSparkline(a, r.history, m, low, high)
			}
		})
	}
	peak := h.peaks.get

	columns := []col{{
		title: "ID", width: 3, most: 6, worth: 100, right: true, whole: true,
		compare: func(a, b deviceRow) int { return cmp.Compare(a.ID, b.ID) },
		text: func(r deviceRow) line {
			return line{grey.of(r.bracket), plain.of(fmt.Sprintf("%2d", r.ID))}
		},
	}}
	add := func(wanted bool, more ...col) {
		if wanted {
			columns = append(columns, more...)
		}
	}
	address := textColumn("ADDRESS", 12, 24, -6, func(r deviceRow) string { return string(r.Address) }).uncut()
	address.text = func(r deviceRow) line { return line{grey.of(string(r.Address))} }
	add(true, address, col{
		title: "USE", width: 6, worth: 99, text: func(r deviceRow) line { return line{r.use()} },
		compare: func(a, b deviceRow) int { return cmp.Compare(a.use().text, b.use().text) },
	}, col{
		title: "HEALTH", width: 6, most: 22, worth: 98, whole: true, text: func(r deviceRow) line { return r.health(roomy) },
		compare: func(a, b deviceRow) int { return severity(b.Health) - severity(a.Health) },
	})
	add(has(func(r deviceRow) bool { return r.age > 0 }), col{
		title: "AGE", width: 3, most: 7, worth: 97, right: true, whole: true,
		text: func(r deviceRow) line {
			if r.age <= 0 {
				return nil
			}
			return line{amber.of(brief(r.age))}
		},
	})

	add(true, readingColumn("UTIL", 4, 90, utilisation, value(utilisation)))
	add(known(peak(utilisation)), barColumn(4, 50, value(utilisation)), sparkline(10, -1, utilisation, 0, 100))
	heat := readingColumn("TEMP", 4, 80, temperature, value(temperature))
	heat.text = deviceRow.heat
	add(true, heat)
	add(known(peak(temperature)), sparkline(8, -3, temperature, 20, 100))
	watts := readingColumn("POWER", 5, 75, power, value(power))
	watts.text = func(r deviceRow) line {
		if r.repeatsPower {
			return nil
		}
		return reading(power, r.values.get(power))
	}
	add(true, watts)
	add(known(peak(power)), sparkline(10, -2, power, 0, peak(power)))
	megahertz := readingColumn("MHz", 4, 45, clock, value(clock))
	megahertz.text = func(r deviceRow) line { return reading(clock, r.values.get(clock))[:1] }
	add(true, megahertz)
	fastest := peak(clock)
	add(known(fastest), col{
		width: 4, worth: -5, close: true,
		draw: func(a area, r deviceRow) { drawBar(a, r.values.get(clock)/fastest, looks[clock].colour) },
	})

	add(true,
		textColumn("USER", 5, 16, 95, func(r deviceRow) string { return r.hold.User }),
		textColumn("COMMAND", 7, 32, 85, deviceRow.command))
	add(has(func(r deviceRow) bool { return r.hold.PID != 0 }), col{
		title: "PID", width: 7, worth: -4, right: true,
		text: func(r deviceRow) line {
			if r.hold.PID == 0 {
				return nil
			}
			return line{grey.of(strconv.Itoa(r.hold.PID))}
		},
	})
	add(has(func(r deviceRow) bool { return jobLabel(&r.hold.Holder) != "" }),
		textColumn("JOB", 5, 14, 70, func(r deviceRow) string { return jobLabel(&r.hold.Holder) }))
	add(true, col{
		title: "TIME", width: 6, worth: 60, right: true,
		compare: highestFirst(func(r deviceRow) float64 { return secondsSince(r.hold.since, h.snapshot.Time) }),
		text: func(r deviceRow) line {
			if r.Use != driver.Busy {
				return nil
			}
			return line{elapsed(r.hold.since, h.snapshot.Time)}
		},
	})
	return columns
}

func secondsSince(since, now time.Time) float64 {
	if since.IsZero() {
		return unknown
	}
	return now.Sub(since).Seconds()
}

// drawDevices draws a host's overview: its IPUs, what is wrong, and in any room that is left, charts, jobs and events.
func (m *model) drawDevices(a area, h *host) {
	now := m.shown().now
	if h.snapshot == nil {
		status := contactNote(h, now)
		if status == nil {
			status = line{grey.of("Reading the IPUs…")}
		}
		a.after(1).writeLines(status.wrap(a.width-1, 2))
		return
	}
	rows := deviceRows(h, now)
	t := table[deviceRow]{
		columns: deviceColumns(h, rows, a.width >= 140), rows: rows, words: deviceRow.words, empty: "This host has no IPUs.",
		key:   func(r deviceRow) string { return string(r.Address) },
		faded: func(r deviceRow) bool { return !r.current },
	}
	t.arrange(m.cursor())
	bracketCards(t.rows)

	const usualRows = 1 + 16
	notes := notesOf(h, now, a.width-2, max(a.height-min(t.height(), usualRows), min(a.height/8, 2)), a.height-t.height())
	height := min(t.height(), a.height-len(notes))
	if row, ok := t.draw(a.rows(0, height), m.cursor()); ok {
		m.opens(place{host: h.name, device: row.Address})
	}
	a = a.below(height)
	if len(notes) > 0 && a.height > len(notes)+minChartHeight+1 {
		a = a.below(1)
	}
	a.after(2).writeLines(notes)
	m.drawExtras(a.below(len(notes)+1), h)
}

// drawExtras fills a tall screen.
func (m *model) drawExtras(a area, h *host) {
	overall := overallOf(h.snapshot)
	var charts []chart
	for _, c := range []chart{
		{title: "Total power", metric: power}, {title: "Mean utilisation", metric: utilisation},
		{title: "Hottest die", metric: temperature},
	} {
		c.times, c.history, c.value, c.stale = h.times, h.overall, overall.get(c.metric), !h.current(m.shown().now)
		if h.overall.tally(c.metric).count > 0 && (len(charts)+1)*36 <= a.width {
			charts = append(charts, c)
		}
	}
	const listHeight, mostChartHeight = 6, 17
	if len(charts) > 0 && a.height >= minChartHeight {
		height := a.height
		if a.height >= 2*minChartHeight+listHeight {
			height = min(a.height*3/5, mostChartHeight)
		}
		height -= 1 - height%2 // an odd one has a row for the middle of the axis
		drawCharts(a.rows(0, height).columns(1, a.width-2), charts, len(charts))
		a = a.below(height + 1)
	}
	if a.height < listHeight-2 {
		return
	}
	jobs := m.jobTable()
	if a.width >= 180 {
		drawPanel(a.part(0, 2), "Jobs", jobs)
		a = a.part(1, 2)
	} else if height := 1 + jobs.height(); a.height >= height+listHeight-1 {
		drawPanel(a.rows(0, height), "Jobs", jobs)
		a = a.below(height + 1)
	}
	drawPanel(a, "Latest events", m.eventTable(m.eventsSoFar(a.height)))
}

// drawPanel draws the top of a table that has no cursor.
func drawPanel[Row any](a area, title string, t *table[Row]) {
	a.heading(title)
	t.drawRows(a.below(1), &cursor{shown: min(max(a.height-2, 0), len(t.rows))})
}
