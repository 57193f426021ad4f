package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A deviceRow is one IPU in the overview.
type deviceRow struct {
	*devicemgr.Device
	snapshot *telemetry.Snapshot
	past     series
	values   point
	holds    []accounting.Hold
	hold     accounting.Hold // the first of the holds if the device is busy, or else what stands for its allocation
	age      time.Duration   // 0 unless its values are older than they should be
	current  bool

	bracket      string // joins the row to the other rows of its card
	repeatsPower bool   // a row above has already shown this card's power
}

type deviceColumn = column[deviceRow]

// deviceRows returns a host's devices, card by card.
func deviceRows(h *host, now time.Time) []deviceRow {
	if h.snapshot == nil {
		return nil
	}
	rows := make([]deviceRow, 0, len(h.devices()))
	for _, card := range h.snapshot.Cards {
		for _, d := range h.snapshot.DevicesOf(&card) {
			row := deviceRow{
				Device: d, snapshot: h.snapshot, past: h.past.of[d.Address], values: pointOf(d),
				age: h.staleness(d, now), current: h.current(now),
			}
			row.holds = h.jobs.Holds(d.Address)
			if d.Use == driver.Busy {
				row.hold = row.holds[0]
			} else if a := h.snapshot.AllocationOf(d.Address); a != nil {
				row.hold = accounting.Hold{Holder: holderFor(a), Since: beginningOf(h.snapshot, a)}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// bracketCards draws a bracket beside adjacent rows that are on the same card.
func bracketCards(rows []deviceRow) {
	for i := range rows {
		above := i > 0 && rows[i-1].Card == rows[i].Card
		below := i+1 < len(rows) && rows[i+1].Card == rows[i].Card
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
	mark, word := useOf(r.snapshot, r.Device)
	if !r.current || mark == unknownMark {
		return unknownMark.With("N/A")
	}
	return mark.With(word)
}

// shortCodes replace the codes of findings on a narrow screen.
var shortCodes = map[devicemgr.Code]string{
	devicemgr.Unresponsive: "hung", devicemgr.NoDriver: "driver", devicemgr.DeviceError: "error",
	devicemgr.LinkDegraded: "link", devicemgr.NeedsParityInit: "parity", devicemgr.PCIeErrors: "pcie",
	devicemgr.Resetting: "reset",
}

// health names the worst finding: by its code on a wide screen, and otherwise by its short code.
func (r deviceRow) health(wide bool) line {
	if r.Health == devicemgr.OK {
		return line{grey.Of("ok")}
	}
	if len(r.Findings) == 0 {
		return line{healthMark(r.Health).With(string(r.Health))}
	}
	code := string(r.Findings[0].Code)
	if !wide {
		code = cmp.Or(shortCodes[r.Findings[0].Code], code)
	} else if others := len(r.Findings) - 1; others > 0 {
		code += " +" + strconv.Itoa(others)
	}
	return line{healthMark(r.Health).With(code)}
}

func (r deviceRow) command() string {
	if r.AttachedFrom != "" && len(r.Holders) > 0 {
		return r.hold.Command + " on " + r.AttachedFrom
	}
	if others := len(r.Holders) - 1; others > 0 {
		return r.hold.Command + " +" + strconv.Itoa(others)
	}
	return r.hold.Command
}

// jobLabel returns a short name for a holder's job, or "" for a process that is not part of a job.
func jobLabel(h *driver.Holder) string {
	switch {
	case h.SlurmJob != "":
		return h.SlurmJob
	case h.PodName != "":
		return "pod " + h.PodName
	case h.PodUID != "":
		return fmt.Sprintf("pod %.8s", h.PodUID)
	case h.Container != "":
		return fmt.Sprintf("ctr %.8s", h.Container)
	}
	return ""
}

func (r deviceRow) words() string {
	var words wordList
	words.addDevice(r.snapshot, r.Device, r.current)
	return string(words)
}

// temperatureText shows the die's temperature, in amber if it is near its limit.
func (r deviceRow) temperatureText() line {
	text := formatReading(temperature, r.values.get(temperature))
	const margin = 5
	if r.DieCelsius != nil && *r.DieCelsius >= r.HeatLimit()-margin {
		text[0].Style = amber | bold
		text[1].Style = amber
	}
	return text
}

// stateColumns returns the columns that identify an IPU and show its use and health.
func stateColumns(rows []deviceRow, wide bool) []deviceColumn {
	address := textColumn("ADDRESS", 12, 24, -6, func(r deviceRow) string { return string(r.Address) }).withoutCutting()
	address.text = func(r deviceRow) line { return line{grey.Of(string(r.Address))} }
	columns := []deviceColumn{
		{
			title: "ID", width: 3, maxWidth: 6, priority: 100, alignRight: true, neverCut: true,
			text:    func(r deviceRow) line { return line{grey.Of(r.bracket), plain.Of(fmt.Sprintf("%2d", r.ID))} },
			compare: func(a, b deviceRow) int { return a.snapshot.CompareDevices(a.Device, b.Device) },
		},
		address,
		{
			title: "USE", width: 6, maxWidth: 10, priority: 99, neverCut: true,
			text:    func(r deviceRow) line { return line{r.use()} },
			compare: func(a, b deviceRow) int { return cmp.Compare(a.use().Text, b.use().Text) },
		},
		{
			title: "HEALTH", width: 6, maxWidth: 22, priority: 98, neverCut: true,
			text:    func(r deviceRow) line { return r.health(wide) },
			compare: func(a, b deviceRow) int { return severity(b.Health) - severity(a.Health) },
		},
	}
	if len(rows) > 0 && rows[0].snapshot.AllPartitions {
		columns = slices.Insert(columns, 0, partitionColumn(rows))
	}
	if slices.ContainsFunc(rows, func(r deviceRow) bool { return r.age > 0 || r.isPaced() }) {
		columns = append(columns, deviceColumn{
			title: "AGE", width: 3, maxWidth: maxTimeWidth, priority: 97, alignRight: true, neverCut: true,
			text: func(r deviceRow) line { return r.ageText("", "") },
		})
	}
	return columns
}

// partitionColumn is as wide as the usual names, which often differ only in their last digits.
func partitionColumn(rows []deviceRow) deviceColumn {
	const title, usualWidth, maxWidth = "PARTITION", 16, 48
	width := len(title)
	for _, r := range rows {
		width = max(width, min(len(r.Partition), usualWidth))
	}
	return textColumn(title, width, maxWidth, 99, func(r deviceRow) string { return r.Partition })
}

// isPaced reports whether the row has values of an SDK that is asked less often than usual.
func (r deviceRow) isPaced() bool { return r.InSDK && !r.ReadAt.IsZero() && fields.IsPaced(r.snapshot) }

// ageText shows the age of the row's values between two texts: in amber if they are overdue, and in grey if they are paced.
func (r deviceRow) ageText(before, after string) line {
	switch {
	case r.age > 0:
		return line{amber.Of(before + words.Duration(r.age) + after)}
	case r.isPaced():
		return line{grey.Of(before + words.Duration(max(r.snapshot.Time.Sub(r.ReadAt), 0)) + after)}
	}
	return nil
}

// sensorColumns returns the columns of readings. A metric gets a bar or a sparkline only if the host has ever reported
// it.
func sensorColumns(h *host) []deviceColumn {
	peaks := h.past.peaks
	value := func(m metric) func(deviceRow) float64 { return func(r deviceRow) float64 { return r.values.get(m) } }
	sparkline := func(width, priority int, m metric, low, high float64) deviceColumn {
		return historyColumn(width, priority, func(a area, r deviceRow) {
			if m != power || !r.repeatsPower {
				drawSparkline(a, r.past, h.cell, m, low, high)
			}
		})
	}
	celsius := readingColumn("TEMP", 4, 80, temperature, value(temperature))
	celsius.text = deviceRow.temperatureText
	watts := readingColumn("POWER", 5, 75, power, value(power))
	watts.text = func(r deviceRow) line { return onlyIf(!r.repeatsPower, formatReading(power, r.values.get(power))...) }
	megahertz := readingColumn("MHz", 4, 45, clock, value(clock))
	megahertz.text = func(r deviceRow) line { return formatReading(clock, r.values.get(clock))[:1] }

	var columns []deviceColumn
	add := func(m metric, number deviceColumn, pictures ...deviceColumn) {
		columns = append(columns, number)
		if known(peaks.get(m)) {
			columns = append(columns, pictures...)
		}
	}
	add(utilisation, readingColumn("UTIL", 4, 90, utilisation, value(utilisation)),
		barColumn(4, 50, value(utilisation)), sparkline(10, -1, utilisation, 0, 100))
	add(temperature, celsius, sparkline(8, -3, temperature, 20, 100))
	add(power, watts, sparkline(10, -2, power, 0, peaks.get(power)))
	return append(columns, megahertz)
}

// holderColumns returns the columns that show who holds an IPU.
func holderColumns(rows []deviceRow, now time.Time) []deviceColumn {
	columns := []deviceColumn{
		textColumn("USER", 5, maxUserWidth, 95, func(r deviceRow) string { return r.hold.User }),
		textColumn("COMMAND", 7, 32, 85, deviceRow.command),
		{
			title: "PID", width: 7, maxWidth: 20, priority: -4, alignRight: true, neverCut: true,
			text: func(r deviceRow) line { return onlyIf(r.hold.PID != 0, grey.Of(strconv.Itoa(r.hold.PID))) },
		},
	}
	job := func(r deviceRow) string { return jobLabel(&r.hold.Holder) }
	if slices.ContainsFunc(rows, func(r deviceRow) bool { return job(r) != "" }) {
		// A Kubernetes pod's id may be cut short. A Slurm job's number may not, because it would then name another job.
		const maxDigits = 10
		width := 5
		for _, r := range rows {
			width = max(width, min(len(r.hold.SlurmJob), maxDigits))
		}
		columns = append(columns, textColumn("JOB", width, 14, 70, job))
	}
	return append(columns, deviceColumn{
		title: "TIME", width: 6, maxWidth: maxTimeWidth, priority: 60, alignRight: true, neverCut: true,
		text: func(r deviceRow) line {
			return onlyIf(r.Use == driver.Busy || !r.hold.Since.IsZero(), formatElapsed(r.hold.Since, now))
		},
		compare: highestFirst(func(r deviceRow) float64 { return secondsSince(r.hold.Since, now) }),
	})
}

func onlyIf(wanted bool, spans ...span) line {
	if !wanted {
		return nil
	}
	return spans
}

func secondsSince(since, now time.Time) float64 {
	if since.IsZero() {
		return unknown
	}
	return now.Sub(since).Seconds()
}
