package jobreport

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// Report returns the one-screen report of a job, with times in the local zone. It begins with how the job ended, for
// which the gaps in its time count too.
func Report(job *accounting.Job, gaps ...telemetry.Gap) string {
	var page strings.Builder
	row := func(label, value string) { fmt.Fprintf(&page, "  %-12s %s\n", label, value) }

	fmt.Fprintf(&page, "%s\n\n", EndingOf(job, gaps).Message)
	fmt.Fprintf(&page, "%s, on %s", Title(job), Hosts(job))
	if job.Simulated {
		page.WriteString(" (simulated)")
	}
	page.WriteString("\n")
	row("When", when(job))
	if !job.Restarted.IsZero() {
		row("Requeued", "its last run began at "+clock(job.Restarted, job)+"; the figures cover all runs")
	}
	if from := HeldFrom(job); from != "" {
		row("Held from", from+"; only its own host can name its job, so ask that too with --host")
	}
	if job.Partition != "" {
		row("Partition", text(job.Partition))
	}
	if lacksHosts(job) {
		row("Hosts", fmt.Sprintf("only %d of its %d; ask them all with --host or --hosts-file", countHosts(job), job.SlurmNodes))
	}
	if job.UnobservedSeconds >= 1 || job.EndUnobserved {
		row("Not observed", unobserved(job))
	}
	if names := slurmNames(job); names != "" {
		row("In Slurm", names)
	}
	if job.IsAllocation() {
		row("Allocated", allocated(job))
	}
	if len(job.Devices) > 0 {
		writeUse(job, row)
	}
	page.WriteString(hostRows(job))
	page.WriteString(charts(job))
	page.WriteString(events(job))
	page.WriteString(advice(job))
	return page.String()
}

// writeUse writes the rows about the IPUs that the job opened.
func writeUse(job *accounting.Job, row func(label, value string)) {
	row("IPUs", devices(job))
	if serials := cards(job); serials != "" {
		row("Cards", serials)
	}
	row("Energy", energy(job))
	if job.PeakWatts != nil {
		row("Power", "mean "+watts(job.MeanWatts())+", peak "+watts(job.PeakWatts))
	} else {
		row("Power", fields.Missing)
	}
	if job.PeakDieCelsius != nil {
		row("Temperature", fmt.Sprintf("peak %.1f °C", *job.PeakDieCelsius))
	} else {
		row("Temperature", fields.Missing)
	}
	if job.MeanUtilization != nil {
		row("Utilisation", "mean "+Utilization(job))
		row("Busy", Hours(job.Busy())+" IPU-hours")
	} else {
		row("Utilisation", fields.Missing)
	}
}

func slurmNames(job *accounting.Job) string {
	var names []string
	add := func(label string, value accounting.Text) {
		if value != "" {
			names = append(names, label+" "+text(value))
		}
	}
	add("name", job.SlurmName)
	add("array task", job.SlurmArray)
	add("account", job.SlurmAccount)
	return strings.Join(names, ", ")
}

func when(job *accounting.Job) string {
	started := words.LocalTime(job.Started)
	if job.Ended == nil {
		return fmt.Sprintf("since %s, still running (%s)", started, Seconds(max(job.HeldSeconds+job.UncountedSeconds(), job.AllocatedSeconds())))
	}
	length := Seconds(job.Ended.Sub(job.Started).Seconds())
	// Between the steps of a job, it holds no IPU.
	if len(job.Devices) > 0 && job.Ended.Sub(job.FirstCounted()).Seconds()-job.HeldSeconds >= 2 {
		length += ", with IPUs for " + Seconds(job.HeldSeconds)
	}
	return fmt.Sprintf("%s to %s (%s)", started, clock(*job.Ended, job), length)
}

// clock writes a time of day, with its date if that is not the date of the job's start.
func clock(t time.Time, job *accounting.Job) string {
	t = t.Local()
	if t.Format(time.DateOnly) == job.Started.Local().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

func unobserved(job *accounting.Job) string {
	var parts []string
	if job.UncountedSeconds() >= 1 {
		parts = append(parts, "the time before "+clock(job.CountedFrom, job))
	}
	if gaps := job.UnobservedSeconds - job.UncountedSeconds(); gaps >= 1 {
		parts = append(parts, Seconds(gaps)+" of the run")
	}
	if job.EndUnobserved {
		parts = append(parts, "the end, which may have been later")
	}
	return strings.Join(parts, "; ")
}

func devices(job *accounting.Job) string {
	const maxAddresses = 2
	value := IPUs(job)
	if len(job.Devices) <= maxAddresses && len(job.Parts) == 0 {
		var addresses []string
		for _, address := range job.Devices {
			addresses = append(addresses, text(address))
		}
		value += " (" + strings.Join(addresses, ", ") + ")"
	}
	return fmt.Sprintf("%s, %.2f IPU-hours", value, job.IPUSeconds/3600)
}

// cards names the first few cards whose serials are known.
func cards(job *accounting.Job) string {
	const maxNamed = 3
	var serials []string
	for _, serial := range job.Serials {
		if name := text(serial); serial != "" && !slices.Contains(serials, name) {
			serials = append(serials, name)
		}
	}
	if len(serials) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(serials[:maxNamed], ", "), len(serials)-maxNamed)
	}
	return strings.Join(serials, ", ")
}

func energy(job *accounting.Job) string {
	switch {
	case job.EnergyJoules != nil:
		return fmt.Sprintf("%s (%.0f J), over %s of the time", Energy(job.EnergyJoules), *job.EnergyJoules,
			Percent(job.Coverage()))
	case job.HeldByOthers && job.HeldSeconds == 0:
		return fields.Missing + ": it is billed to the user whose processes held the IPUs"
	case job.PeakWatts != nil || job.HeldSeconds == 0:
		return fields.Missing + ": the job was seen only once"
	}
	return fields.Missing + ": no power was read; real IPUs need GCDA_MONITOR=1 in the job, which monitor_jobs sets"
}

// charts draws each series that has a reading. Power and utilisation start at 0.
func charts(job *accounting.Job) string {
	const coolCelsius = 20
	chart := &job.Chart
	points := max(len(chart.Watts), len(chart.DieCelsius), len(chart.Utilization))
	if points < 2 {
		return ""
	}
	var page strings.Builder
	fmt.Fprintf(&page, "\nHighest in each %s", Seconds(float64(chart.StepSeconds)))
	if len(job.Parts) > 0 {
		page.WriteString(", on any one host")
	}
	page.WriteString("\n")
	for _, series := range []struct {
		label     string
		levels    []accounting.Level
		low, high accounting.Level
	}{
		{"Power", chart.Watts, 0, 1},
		{"Temperature", chart.DieCelsius, coolCelsius, 100},
		{"Utilisation", chart.Utilization, 0, 100},
	} {
		if len(series.levels) > 0 {
			high := max(series.high, slices.Max(series.levels))
			fmt.Fprintf(&page, "  %-12s %s\n", series.label, sparkline(series.levels, points, series.low, high))
		}
	}
	return page.String()
}

// sparkline draws a bar for each point, and a dot where there was no reading.
func sparkline(levels []accounting.Level, points int, low, high accounting.Level) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	line := []rune(strings.Repeat("·", points))
	for i, level := range levels {
		if level >= 0 {
			height := float64(max(level-low, 0)) / float64(high-low)
			line[i] = bars[min(int(height*float64(len(bars))), len(bars)-1)]
		}
	}
	return string(line)
}

// An event is one line of the report. A finding that came back has one line.
type event struct {
	time, last time.Time
	host       string // set in a job of several hosts
	address    driver.Address
	message    string
	count      int
}

func events(job *accounting.Job) string {
	list := findingEvents(job)
	for _, reset := range job.Resets {
		message := fmt.Sprintf("reset by %s: %s", reset.User, reset.Result)
		if reset.Killed {
			message += "; it killed this job"
		}
		if reset.Message != "" {
			message += "; " + string(reset.Message)
		}
		list = append(list, event{time: reset.Time, host: reset.Host, address: reset.Address, message: message})
	}
	if len(list) == 0 {
		return "\nNo findings or resets were seen on its IPUs.\n"
	}
	slices.SortStableFunc(list, func(a, b event) int { return a.time.Compare(b.time) })

	var page strings.Builder
	page.WriteString("\nFindings and resets\n")
	for _, e := range list {
		fmt.Fprintf(&page, "  %s  %s  %s", clock(e.time, job), deviceName(job, e.host, e.address), text(e.message))
		if e.count > 1 {
			fmt.Fprintf(&page, " (%d times, last at %s)", e.count, clock(e.last, job))
		}
		page.WriteString("\n")
	}
	if job.EventsOmitted > 0 {
		fmt.Fprintf(&page, "  and %d more, which gc-monitor --events lists\n", job.EventsOmitted)
	}
	return page.String()
}

func findingEvents(job *accounting.Job) []event {
	var list []event
	index := map[[3]string]int{}
	for _, finding := range job.Findings {
		key := [3]string{finding.Host, string(finding.Address), string(finding.Code)}
		if _, seen := index[key]; !seen {
			index[key] = len(list)
			message := string(finding.Code) + ": " + finding.Message
			list = append(list, event{time: finding.Time, host: finding.Host, address: finding.Address, message: message})
		}
		list[index[key]].count++
		list[index[key]].last = finding.Time
	}
	return list
}

// deviceName names an IPU of a job. The host is "" unless the job has several.
func deviceName(job *accounting.Job, host string, address driver.Address) string {
	part := job
	if n := slices.IndexFunc(job.Parts, func(part accounting.Job) bool { return part.Host == host }); n >= 0 {
		part = &job.Parts[n]
	}
	name := text(address)
	if slices.Contains(part.AllocatedDevices, address) {
		name = "the unopened IPU " + name
	}
	if i := slices.Index(part.Devices, address); i >= 0 && i < len(part.DeviceIDs) {
		name = fmt.Sprintf("IPU %d", part.DeviceIDs[i])
	}
	if host != "" {
		name += " on " + text(host)
	}
	return name
}
