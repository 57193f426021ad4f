package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry/accounting"
)

// maxRecords is how many finished job records are kept, of all hosts together.
const maxRecords = 1000

// A jobKey identifies a job among all hosts, while it runs and afterwards.
type jobKey struct {
	kind    accounting.JobKind
	id      string
	user    string          // set for a Slurm job
	host    string          // empty for a Slurm job, the only kind that can be on several hosts
	from    accounting.Text // the host of a process that is not on that one
	pid     int
	started int64 // tells a process from another that had its pid
}

func keyOf(record *accounting.Job) jobKey {
	key := jobKey{kind: record.Kind, host: record.Host, from: record.AttachedFrom}
	switch {
	case record.Kind == accounting.SlurmJob:
		return jobKey{kind: record.Kind, id: string(record.SlurmJob), user: string(record.User)}
	case record.Kind != accounting.Process:
		key.id = string(cmp.Or(record.PodUID, record.Container, accounting.Text(record.ID)))
	case len(record.PIDs) > 0 && !record.ProcessStarted.IsZero():
		key.pid = record.PIDs[0]
		key.started = record.ProcessStarted.Unix()
	default:
		key.id = record.ID
	}
	return key
}

func (f *fleet) addFinished(h *host, records []accounting.Job) {
	for _, record := range records {
		record.Host = h.name
		f.finished = append(f.finished, record)
	}
	f.finished = f.finished[max(len(f.finished)-maxRecords, 0):]
}

// records returns the job records of the hosts on the screen, without echoes: the open ones, and then the others, the
// latest first. Each has the name by which the dashboard knows its host.
func (m *model) records() []accounting.Job {
	f := m.shown()
	var open []accounting.OpenRecords
	count := len(f.finished)
	for _, h := range m.hosts() {
		running := h.jobs.Running()
		for i := range running {
			running[i].Host = h.name
		}
		open = append(open, running)
		count += len(running)
	}
	records := make([]accounting.Job, 0, count)
	for _, running := range open {
		records = append(records, running...)
	}
	allHosts := len(m.hosts()) == len(f.hosts)
	for i := len(f.finished) - 1; i >= 0; i-- {
		if allHosts || f.finished[i].Host == m.place().host {
			records = append(records, f.finished[i])
		}
	}
	return accounting.WithoutEchoes(records)
}

// mergeRecords joins the records of one job, and returns one for each of its hosts.
func mergeRecords(records []*accounting.Job) []accounting.Job {
	list := make([]accounting.Job, len(records))
	for i, record := range records {
		list[i] = *record
		list[i].ID += record.Host // two hosts that give themselves the same name may use the same ID
	}
	if len(list) == 1 {
		return list
	}
	merged := accounting.MergeJobs(list)
	slices.SortStableFunc(merged, func(a, b accounting.Job) int { return cmp.Compare(a.Host, b.Host) })
	return merged
}

// drawReport draws a job's report, as a page that scrolls. Enter leads to its first IPU.
func (m *model) drawReport(body area, scroll *cursor, key jobKey) *link {
	body = body.After(1)
	var records []*accounting.Job
	all := m.records()
	for i := range all {
		if keyOf(&all[i]) == key {
			records = append(records, &all[i])
		}
	}
	if len(records) == 0 {
		body.Write(grey.Of("There is no record of this job at this time."))
		return nil
	}
	merged := mergeRecords(records)
	var lines []line
	for i, job := range accounting.JoinHosts(merged) {
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, reportLines(&job, body.Width)...)
	}
	scroll.page(body, len(lines)).WriteLines(lines)
	if len(merged[0].Devices) == 0 {
		return nil
	}
	return &link{place: place{tab: jobsTab, host: merged[0].Host, device: merged[0].Devices[0]}}
}

// reportLines returns the report that gc-jobs prints, wrapped, and with its headings in bold.
func reportLines(record *accounting.Job, width int) []line {
	const valueColumn = 15
	var lines []line
	for text := range strings.Lines(jobreport.Report(record)) {
		s := bold
		if strings.HasPrefix(text, " ") {
			s = plain
		}
		lines = append(lines, line{s.Of(strings.TrimSuffix(text, "\n"))}.Wrap(width, min(valueColumn, width/4))...)
	}
	return lines
}
