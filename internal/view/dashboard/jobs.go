package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry/accounting"
)

// A job is a row of the jobs table. It sums up one job on all of the hosts that are shown.
type job struct {
	key         jobKey
	first       driver.Holder
	records     []*accounting.Job
	ended       time.Time // zero while it runs
	hosts       []string
	ids         []int          // the ids of its IPUs, host by host
	partitions  []string       // of those, where a host has all partitions
	last        driver.Address // the IPU that was added last
	unopened    int            // how many more it has been given, and does not have open
	heldSeconds float64
	energy      accounting.Energy
	stale       bool
	worstHealth devicemgr.Health

	utilisation, watts, cpu, memory stats
}

// jobs returns the running jobs in the order of their first IPUs, those that have none open, and then up to maxFinished
// finished jobs, the latest first.
func (m *model) jobs(maxFinished int) []*job {
	byKey := map[jobKey]*job{}
	records := m.records()
	running := runningJobs(m.hosts(), records, m.shown().now, byKey)
	running = append(running, waitingJobs(m.hosts(), records, m.shown().now, byKey)...)
	var finished []*job
	for i := range records {
		record := &records[i]
		key := keyOf(record)
		// The records that are still open are in no order of ending, so all of them are needed to find the latest.
		isWanted := len(finished) < maxFinished || record.IsOpen()
		if byKey[key] == nil && record.Ended != nil && isWanted {
			byKey[key] = &job{key: key, first: firstOf(record), ended: *record.Ended, worstHealth: devicemgr.OK}
			finished = append(finished, byKey[key])
		}
		if j := byKey[key]; j != nil {
			j.records = append(j.records, record)
		}
	}
	jobs := slices.Concat(running, finished)
	for _, j := range jobs {
		j.addRecords()
	}
	slices.SortStableFunc(jobs[len(running):], func(a, b *job) int { return b.ended.Compare(a.ended) })
	return jobs[:min(len(jobs), len(running)+maxFinished)]
}

// runningJobs returns the jobs that hold an IPU, and adds them to byKey. A hold whose record is not among the records
// echoes another host's.
func runningJobs(hosts []*host, records []accounting.Job, now time.Time, byKey map[jobKey]*job) []*job {
	isListed := map[[2]string]bool{}
	for i := range records {
		isListed[[2]string{records[i].Host, records[i].UncutID()}] = true
	}
	var jobs []*job
	for _, h := range hosts {
		counted := map[int]bool{} // the CPU and memory of a process with several IPUs count once
		for i := range h.devices() {
			d := &h.snapshot.Devices[i]
			if d.Use != driver.Busy {
				continue
			}
			for _, hold := range h.jobs.Holds(d.Address) {
				record := *h.jobs.Record(hold.Job())
				if !isListed[[2]string{h.name, record.ID}] {
					continue
				}
				record.Host = h.name
				key := keyOf(&record)
				j := byKey[key]
				if j == nil {
					j = &job{key: key, first: hold.Holder, heldSeconds: unknown, worstHealth: devicemgr.OK}
					byKey[key] = j
					jobs = append(jobs, j)
				}
				j.addDevice(h, d, h.current(now))
				if held := secondsSince(hold.Since, h.snapshot.Time); !known(j.heldSeconds) || held > j.heldSeconds {
					j.heldSeconds = held
				}
				if !h.current(now) {
					j.stale = true
					continue
				}
				j.watts.add(scaled(hold.Watts, 1))
				if !counted[hold.PID] {
					counted[hold.PID] = true
					j.cpu.add(scaled(hold.CPU, 100))
					j.memory.add(bytesOf(hold.MemoryBytes))
				}
			}
		}
	}
	return jobs
}

// addDevice adds a device and its host to the job, unless they were the last to be added.
func (j *job) addDevice(h *host, d *devicemgr.Device, current bool) {
	if len(j.hosts) == 0 || j.hosts[len(j.hosts)-1] != h.name {
		j.hosts = append(j.hosts, h.name)
	} else if j.last == d.Address {
		return
	}
	j.last = d.Address
	j.addPartition(h.snapshot.PartitionOf(d))
	j.ids = append(j.ids, d.ID)
	if current {
		j.utilisation.add(scaled(d.Utilization, 100))
	}
	j.noteHealth(d.Health)
}

func (j *job) addPartition(name string) {
	if name != "" && !slices.Contains(j.partitions, name) {
		j.partitions = append(j.partitions, name)
	}
}

// addRecords takes the job's energy from its records, and if it has finished, its other figures too.
func (j *job) addRecords() {
	for _, record := range mergeRecords(j.records) {
		if record.EnergyJoules != nil {
			j.energy = j.energy.Alongside(accounting.Energy{Joules: *record.EnergyJoules, Seconds: record.MeasuredSeconds})
		}
		if !j.finished() {
			continue
		}
		if record.Ended != nil && record.Ended.After(j.ended) {
			j.ended = *record.Ended
		}
		j.hosts = append(j.hosts, record.Host)
		j.addPartition(string(record.Partition))
		j.ids = append(j.ids, slices.Sorted(slices.Values(record.DeviceIDs))...)
		j.heldSeconds = max(j.heldSeconds, record.HeldSeconds+record.UncountedSeconds(), record.AllocatedSeconds())
		j.utilisation.add(scaled(record.MeanUtilization, 100))
		j.watts.add(scaled(record.MeanWatts(), 1))
		for _, finding := range record.Findings {
			j.noteHealth(devicemgr.HealthOf([]devicemgr.Finding{{Code: finding.Code}}))
		}
	}
}

func (j *job) noteHealth(health devicemgr.Health) {
	if severity(health) > severity(j.worstHealth) {
		j.worstHealth = health
	}
}

// heldFrom says where the job runs, if that is not on the host that tells of it.
func (j *job) heldFrom() (host string) {
	for _, record := range j.records {
		host = cmp.Or(host, jobreport.HeldFrom(record))
	}
	return host
}

func (j *job) finished() bool { return !j.ended.IsZero() }

func (j *job) words() string {
	var words wordList
	words.add(j.label())
	words.add(j.hosts...)
	words.add(j.partitions...)
	words.add(j.heldFrom())
	words.addHolders(j.first)
	words.addHealth(j.worstHealth)
	for _, record := range j.records {
		words.add(jobreport.Problems(record)...)
		words.add(string(record.SlurmAccount), string(record.SlurmArray), string(record.SlurmName))
		for _, serial := range record.Serials {
			words.add(string(serial))
		}
	}
	if j.finished() {
		words.add("finished")
	} else {
		words.add("running")
	}
	if !j.finished() && len(j.ids) > 0 {
		words.add(string(driver.Busy))
	}
	if j.unopened > 0 {
		words.add("unopened")
	}
	return string(words)
}

func (j *job) label() string {
	if j.first.PID == 0 {
		return cmp.Or(jobLabel(&j.first), "-")
	}
	return cmp.Or(jobLabel(&j.first), "pid "+strconv.Itoa(j.first.PID))
}

func (j *job) ipus() line {
	text := line{plain.Of(devicemgr.FormatIDs(j.ids))}
	if len(j.hosts) > 1 || len(j.partitions) > 1 {
		text[0].Text = words.Count(len(j.ids), "IPU")
	} else if len(j.partitions) == 1 {
		text[0].Text += " of " + j.partitions[0]
	}
	if len(j.ids) == 0 {
		text = line{grey.Of("none")}
	}
	if j.unopened > 0 {
		text = append(text, plain.Of(" "), unopenedMark.With(strconv.Itoa(j.unopened)))
	}
	if j.worstHealth != devicemgr.OK {
		text = append(text, plain.Of(" "), healthMark(j.worstHealth))
	}
	return text
}

func (m *model) jobTable(maxFinished int) *table[*job] {
	type col = column[*job]
	rows := m.jobs(maxFinished)
	number := func(title string, width, priority int, value func(*job) float64, text func(*job) span) col {
		return col{
			title: title, width: width, maxWidth: width + 3, priority: priority, alignRight: true, neverCut: true,
			compare: highestFirst(value),
			text:    func(j *job) line { return line{text(j)} },
		}
	}
	percent := func(j *job) float64 { return j.utilisation.mean() }
	memory := func(j *job) float64 { return j.memory.total() }
	columns := []col{
		textColumn("JOB", 3, 14, 100, (*job).label).withoutCutting(),
		textColumn("USER", 7, maxUserWidth, 95, func(j *job) string { return j.first.User }),
		textColumn("COMMAND", 8, 32, 80, func(j *job) string { return j.first.Command }),
		{
			title: "IPUS", width: 4, maxWidth: 32, neverCut: true, priority: 90, text: (*job).ipus,
			compare: func(a, b *job) int { return len(b.ids) - len(a.ids) },
		},
		readingColumn("UTIL", 4, 70, utilisation, percent),
		barColumn(5, -4, percent),
		readingColumn("POWER", 5, 60, power, func(j *job) float64 { return j.watts.total() }),
		number("ENERGY", 8, 85, func(j *job) float64 { return j.energy.Joules },
			func(j *job) span { return formatEnergy(j.energy) }),
		{
			title: "OVER", width: 6, maxWidth: maxTimeWidth, priority: 62, joined: true, alignRight: true, neverCut: true,
			text: func(j *job) line { return line{grey.Of(formatEnergyPeriod(j.energy))} },
		},
		readingColumn("CPU", 4, -1, utilisation, func(j *job) float64 { return j.cpu.total() }),
		number("MEMORY", 8, -2, memory, func(j *job) span { return formatBytes(memory(j)) }),
		number("TIME", 6, 65, func(j *job) float64 { return j.heldSeconds }, func(j *job) span {
			if !known(j.heldSeconds) {
				return notAvailable
			}
			return plain.Of(words.Duration(time.Duration(j.heldSeconds) * time.Second))
		}),
	}
	if slices.ContainsFunc(rows, (*job).finished) {
		columns = append(columns, endedColumn(m.shown().now))
	}
	if slices.ContainsFunc(rows, func(j *job) bool { return j.heldFrom() != "" }) {
		columns = slices.Insert(columns, 3, textColumn("HELD FROM", 9, 20, 76, (*job).heldFrom))
	}
	if m.host() == nil {
		columns = slices.Insert(columns, 3, textColumn("HOST", 4, 20, 92, func(j *job) string {
			if len(j.hosts) > 1 {
				return fmt.Sprintf("%s +%d", j.hosts[0], len(j.hosts)-1)
			}
			return j.hosts[0]
		}).withoutCutting())
	}
	return &table[*job]{
		columns: columns, rows: rows, empty: "No job is known to hold an IPU.",
		key:   func(j *job) string { return fmt.Sprint(j.key) },
		faded: func(j *job) bool { return j.stale || j.finished() },
		words: (*job).words,
	}
}

// endedColumn shows when a job ended, with the date if that was not today.
func endedColumn(now time.Time) column[*job] {
	const withDate = "Jan _2 15:04"
	today := now.Local().Format(time.DateOnly)
	return column[*job]{
		title: "ENDED", width: len(time.TimeOnly), maxWidth: len(withDate), priority: 88, alignRight: true, neverCut: true,
		compare: func(a, b *job) int { return b.ended.Compare(a.ended) },
		text: func(j *job) line {
			switch {
			case !j.finished():
				return line{plain.Of("running")}
			case j.ended.Local().Format(time.DateOnly) == today:
				return line{plain.Of(j.ended.Local().Format(time.TimeOnly))}
			}
			return line{plain.Of(j.ended.Local().Format(withDate))}
		},
	}
}

func (m *model) drawJobs(a area, c *cursor) *link {
	a = drawLacks(a, m.jobsLack)
	t := m.jobTable(maxRecords)
	t.arrange(c)
	j, ok := t.draw(a, c)
	if !ok {
		return nil
	}
	const text = "Power and energy are the job's share of its cards. Energy covers only the time that was watched (OVER). " +
		"A finished job shows its mean utilisation and power."
	note := a.Below(t.height() + 1).After(1)
	lines := line{grey.Of(text)}.Wrap(note.Width, 0)
	if len(lines) <= note.Height {
		note.WriteLines(lines)
	}
	return &link{place: place{tab: jobsTab, host: m.place().host, job: j.key}}
}
