package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// detailCharts lists the detail's charts, with the readings that they show.
var detailCharts = []struct {
	metric   metric
	quantity driver.Quantity
}{
	{utilisation, driver.Utilization}, {power, driver.BoardWatts},
	{temperature, driver.DieCelsius}, {clock, driver.ClockHertz},
}

// drawDetail draws one device as a page that scrolls: its state, its charts and its attributes.
func (m *model) drawDetail(body area, scroll *cursor, h *host, address driver.Address) {
	body = body.Columns(1, body.Width-2)
	now := m.shown().now
	rows := deviceRows(h, now)
	i := slices.IndexFunc(rows, func(r deviceRow) bool { return r.Address == address })
	if i < 0 {
		body.Write(grey.Of(fmt.Sprintf("There is no data for %s at this time.", address)))
		return
	}
	r := rows[i]
	summary := wrapAll(describe(h, r, now), body.Width)
	attributes := attributesOf(r.Device)

	const attributeWidth, chartWidth = 56, 36
	lists := max(body.Width/attributeWidth, 1)
	listHeight := (len(attributes) + lists - 1) / lists
	across := min(max(body.Width/chartWidth, 1), 2)
	down := len(detailCharts) / across
	// The charts take the height that the attributes leave. If that is too little, they fill the screen, and the user
	// scrolls to the attributes.
	chartHeight := (body.Height - len(summary) - listHeight - 3) / down
	if chartHeight < minChartHeight+4 {
		chartHeight = min((body.Height-len(summary)-1)/down, 11)
	}
	chartHeight = max(chartHeight-1+chartHeight%2, minChartHeight)

	page := scroll.page(body, len(summary)+1+down*chartHeight+2+listHeight)
	page = page.WriteLines(summary).Below(1)
	charts := make([]chart, len(detailCharts))
	for i, c := range detailCharts {
		charts[i] = h.chartOf(address, m.zoom.window)
		charts[i].title = metricStyles[c.metric].name
		charts[i].metric = c.metric
		charts[i].value = r.values.get(c.metric)
		charts[i].missing = r.Missing[c.quantity]
		charts[i].stale = !r.current
		if c.metric == power {
			charts[i].title = "Card power"
		}
	}
	drawCharts(page.Rows(0, down*chartHeight), charts, across)
	page = page.Below(down*chartHeight + 1)
	page.Heading("Attributes")
	for i, attribute := range attributes {
		row := page.Row(1+i%listHeight).Part(i/listHeight, lists)
		name := min(max(row.Width/2, 1), 27)
		row.Columns(0, name-1).Write(grey.Of(attribute[0]))
		row.After(name).Write(plain.Of(attribute[1]))
	}
}

// describe returns a device's health, its findings with their remedies, its failures, its last reset, its allocation
// and its holders.
func describe(h *host, r deviceRow, now time.Time) []line {
	identity := strings.TrimSpace(string(r.Address) + "  " + r.Board)
	title := line{bold.Of(fields.NameIPUs(&h.snapshot.Host, r.Device) + "  "), plain.Of(identity + "  "), r.use()}
	if r.Health == devicemgr.OK {
		title = append(title, grey.Of("  ok"))
	} else {
		title = append(title, plain.Of("  "), healthMark(r.Health).With(string(r.Health)))
	}
	title = append(title, r.ageText("  last read ", " ago")...)
	lines := []line{title}
	if note := contactNote(h, now); note != nil {
		lines = append(lines, note)
	}
	for _, finding := range r.Findings {
		lines = append(lines, findingNote(findingMark(finding), "", finding))
	}
	if r.RecentFailures != nil && *r.RecentFailures > 0 {
		failures := words.Count(*r.RecentFailures, "recent failure")
		lines = append(lines, line{amber.Of(failures), grey.Of("; gc-card show " + string(r.Address) + " has its record")})
	}
	for _, reset := range slices.Backward(h.snapshot.Resets.Recent) {
		if reset.Address == r.Address && !telemetry.OtherCard(reset.Serial, r.Serial) {
			ago := words.Duration(h.snapshot.Time.Sub(reset.Time))
			lines = append(lines, line{grey.Of(fmt.Sprintf("last reset %s ago by %s: %s", ago, reset.Who(), reset.Result))})
			break
		}
	}
	if a := h.snapshot.AllocationOf(r.Address); a != nil {
		lines = append(lines, describeAllocation(h.snapshot, a))
	}
	if r.Use == driver.Unknown {
		return append(lines, line{unknownMark.With("use unknown: "), plain.Of(r.Reason)})
	}
	const maxHolders = 8
	for _, hold := range r.holds[:min(len(r.holds), maxHolders)] {
		lines = append(lines, describeHold(hold, h.snapshot.Time)...)
	}
	if others := len(r.holds) - maxHolders; others > 0 {
		lines = append(lines, line{grey.Of(fmt.Sprintf("and %d more", others))})
	}
	return lines
}

func describeHold(h accounting.Hold, now time.Time) []line {
	who := h.Command
	if h.PID != 0 {
		who = h.String()
	}
	usage := slices.Concat(
		line{grey.Of("  time "), formatElapsed(h.Since, now), grey.Of("  CPU ")},
		formatReading(utilisation, scaled(h.CPU, 100)),
		line{grey.Of("  memory "), formatBytes(bytesOf(h.MemoryBytes)), grey.Of("  energy "), formatEnergy(h.Energy)})
	if h.Energy.Seconds > 0 {
		usage = append(usage, grey.Of(" over "+formatEnergyPeriod(h.Energy)))
	}
	return []line{{busyMark, plain.Of(" " + who)}, usage}
}

// attributesOf returns pairs of name and value: first our own fields, then the SDK's other attributes.
func attributesOf(d *devicemgr.Device) [][2]string {
	var list [][2]string
	for _, field := range fields.All {
		if _, known := field.Plain(d); known || field.IsSensor() {
			list = append(list, [2]string{field.Key, field.Styled(d)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Attributes)) {
		list = append(list, [2]string{name, d.Attributes[name]})
	}
	return list
}
