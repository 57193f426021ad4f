package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/fields"
	"example.com/gctools/telemetry"
)

// A jobKey identifies a job among all hosts.
type jobKey struct {
	telemetry.JobKey
	host string // empty for a Slurm job, the only kind that can be on several hosts
}

// A job is a row of the jobs table. It sums up the holds of one job on all of the hosts that are shown.
type job struct {
	key         jobKey
	first       driver.Holder
	place       place // the detail of its first IPU
	hosts       []string
	ids         []int // the ids of its IPUs, host by host
	heldSeconds float64
	energy      telemetry.Energy
	stale       bool
	worstHealth devicemgr.Health

	utilisation, watts, cpu, memory stats
}

// jobsOf returns the jobs in the order of their first IPUs.
func jobsOf(hosts []*host, now time.Time) []*job {
	var jobs []*job
	byKey := map[jobKey]*job{}
	for _, h := range hosts {
		counted := map[int]bool{} // the CPU and memory of a process with several IPUs count once
		for i := range h.devices() {
			d := &h.snapshot.Devices[i]
			if d.Use != driver.Busy {
				continue
			}
			for _, hold := range h.jobs.Holds(d.Address) {
				key := jobKey{JobKey: telemetry.JobOf(&hold.Holder)}
				if key.Kind != telemetry.SlurmJob {
					key.host = h.name
				}
				j := byKey[key]
				if j == nil {
					j = &job{key: key, first: hold.Holder, heldSeconds: unknown, worstHealth: devicemgr.OK}
					j.place = place{tab: jobsTab, host: h.name, device: d.Address}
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
		j.energy = j.energy.Alongside(h.jobs.Energy(j.key.JobKey))
	} else if j.ids[len(j.ids)-1] == d.ID {
		return
	}
	j.ids = append(j.ids, d.ID)
	if current {
		j.utilisation.add(scaled(d.Utilization, 100))
	}
	if severity(d.Health) > severity(j.worstHealth) {
		j.worstHealth = d.Health
	}
}

func (j *job) label() string {
	if j.first.PID == 0 {
		return "-"
	}
	return cmp.Or(jobLabel(&j.first), "pid "+strconv.Itoa(j.first.PID))
}

func (j *job) ipus() line {
	text := line{plain.Of(devicemgr.FormatIDs(j.ids))}
	if len(j.hosts) > 1 {
		text[0].Text = fields.Count(len(j.ids), "IPU")
	}
	if j.worstHealth != devicemgr.OK {
		text = append(text, plain.Of(" "), healthMark(j.worstHealth))
	}
	return text
}

func (m *model) jobTable() *table[*job] {
	type col = column[*job]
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
		textColumn("USER", 7, 16, 95, func(j *job) string { return j.first.User }),
		textColumn("COMMAND", 8, 32, 80, func(j *job) string { return j.first.Command }),
		{
			title: "IPUS", width: 4, maxWidth: 16, neverCut: true, priority: 90, text: (*job).ipus,
			compare: func(a, b *job) int { return len(b.ids) - len(a.ids) },
		},
		readingColumn("UTIL", 4, 70, utilisation, percent),
		barColumn(5, -4, percent),
		readingColumn("POWER", 5, 60, power, func(j *job) float64 { return j.watts.total() }),
		number("ENERGY", 8, 85, func(j *job) float64 { return j.energy.Joules },
			func(j *job) span { return formatEnergy(j.energy) }),
		{
			title: "OVER", width: 6, priority: 62, joined: true, alignRight: true,
			text: func(j *job) line { return line{grey.Of(formatEnergyPeriod(j.energy))} },
		},
		readingColumn("CPU", 4, -1, utilisation, func(j *job) float64 { return j.cpu.total() }),
		number("MEMORY", 8, -2, memory, func(j *job) span { return formatBytes(memory(j)) }),
		number("TIME", 6, 65, func(j *job) float64 { return j.heldSeconds }, func(j *job) span {
			if !known(j.heldSeconds) {
				return notAvailable
			}
			return plain.Of(formatDuration(time.Duration(j.heldSeconds) * time.Second))
		}),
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
		columns: columns, rows: jobsOf(m.hosts(), m.shown().now), empty: "No job is known to hold an IPU.",
		key:   func(j *job) string { return fmt.Sprint(j.key) },
		faded: func(j *job) bool { return j.stale },
		words: func(j *job) string {
			return strings.Join(append([]string{j.label(), j.key.ID, j.first.User, j.first.Command}, j.hosts...), " ")
		},
	}
}

func (m *model) drawJobs(a area, c *cursor) *link {
	t := m.jobTable()
	t.arrange(c)
	j, ok := t.draw(a, c)
	if !ok {
		return nil
	}
	const text = "Power and energy are the job's share of its cards. Energy covers only the time that was watched (OVER)."
	note := a.Below(t.height() + 1).After(1)
	lines := line{grey.Of(text)}.Wrap(note.Width, 0)
	if len(lines) <= note.Height {
		note.WriteLines(lines)
	}
	return &link{place: j.place}
}
