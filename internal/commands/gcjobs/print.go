package gcjobs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func printJobs(c *urfave.Context, jobs []accounting.Job, gaps []telemetry.Gap) error {
	if c.Bool("json") {
		return cli.PrintJSON(c.App.Writer, jobreport.NewDocument(jobs, gaps...))
	}
	if len(jobs) > 0 && jobs[0].Simulated {
		cli.NoteSimulated(c, jobs[0].Host)
	}
	switch {
	case c.Bool("csv"):
		return writeJobsCSV(c, jobs)
	case len(jobs) == 0 && !c.Bool("no-headers"):
		_, err := fmt.Fprintf(c.App.Writer, "No jobs%s.\n", narrowedBy(c))
		return err
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) { writeJobsTable(w, jobs, !c.Bool("no-headers")) })
}

func writeJobsTable(w io.Writer, jobs []accounting.Job, withHeaders bool) {
	severalHosts := slices.ContainsFunc(jobs, func(job accounting.Job) bool { return job.Host != jobs[0].Host })
	row := func(host string, cells ...string) {
		if severalHosts {
			fmt.Fprint(w, host, "\t")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	if withHeaders {
		row("HOST", "JOB", "USER", "COMMAND", "IPUS", "STARTED", "TIME", "STATE", "ENERGY", "UTIL", "FINDINGS")
	}
	var anyPartial, anyUnobserved bool
	for i := range jobs {
		job := &jobs[i]
		held := jobreport.Seconds(job.HeldSeconds + job.UncountedSeconds())
		if job.UnobservedSeconds >= 1 || job.EndUnobserved {
			held += "?"
			anyUnobserved = true
		}
		energy := jobreport.Energy(job.EnergyJoules)
		if coverage := jobreport.Percent(job.Coverage()); job.EnergyJoules != nil && coverage != "100%" {
			energy += " (" + coverage + ")"
			anyPartial = true
		}
		row(job.Host, jobreport.Label(job), orDash(string(job.User)), orDash(string(job.Command)), jobreport.IPUs(job),
			job.Started.Local().Format("2006-01-02 15:04"), held, stateOf(job), energy, jobreport.Utilization(job),
			orDash(strings.Join(jobreport.Problems(job), ",")))
	}
	if anyUnobserved && withHeaders {
		fmt.Fprintln(w, "? marks a job that was not observed for some of its time.")
	}
	if anyPartial && withHeaders {
		fmt.Fprintln(w, "A percentage after the energy is the share of the job's time that it covers.")
	}
}

func stateOf(job *accounting.Job) string {
	if job.Ended == nil {
		return "running"
	}
	return "finished"
}

func orDash(text string) string { return cmp.Or(text, "-") }

// jobColumns are the columns of the CSV. Their names are the keys of the JSON.
var jobColumns = []struct {
	name string
	cell func(*accounting.Job) string
}{
	{"host", func(j *accounting.Job) string { return textCell(j.Host) }},
	{"kind", func(j *accounting.Job) string { return textCell(j.Kind) }},
	{"user", func(j *accounting.Job) string { return textCell(j.User) }},
	{"command", func(j *accounting.Job) string { return textCell(j.Command) }},
	{"pids", func(j *accounting.Job) string { return listCell(j.PIDs) }},
	{"slurm_job", func(j *accounting.Job) string { return textCell(j.SlurmJob) }},
	{"container", func(j *accounting.Job) string { return textCell(j.Container) }},
	{"pod_uid", func(j *accounting.Job) string { return textCell(j.PodUID) }},
	{"pod_namespace", func(j *accounting.Job) string { return textCell(j.PodNamespace) }},
	{"pod_name", func(j *accounting.Job) string { return textCell(j.PodName) }},
	{"started", func(j *accounting.Job) string { return timeCell(&j.Started) }},
	{"ended", func(j *accounting.Job) string { return timeCell(j.Ended) }},
	{"devices", func(j *accounting.Job) string { return listCell(j.Devices) }},
	{"device_ids", func(j *accounting.Job) string { return listCell(j.DeviceIDs) }},
	{"held_seconds", func(j *accounting.Job) string { return numberCell(&j.HeldSeconds) }},
	{"ipu_seconds", func(j *accounting.Job) string { return numberCell(&j.IPUSeconds) }},
	{"unobserved_seconds", func(j *accounting.Job) string { return numberCell(&j.UnobservedSeconds) }},
	{"energy_joules", func(j *accounting.Job) string { return numberCell(j.EnergyJoules) }},
	{"measured_seconds", func(j *accounting.Job) string { return numberCell(&j.MeasuredSeconds) }},
	{"peak_watts", func(j *accounting.Job) string { return numberCell(j.PeakWatts) }},
	{"peak_die_celsius", func(j *accounting.Job) string { return numberCell(j.PeakDieCelsius) }},
	{"mean_utilization", func(j *accounting.Job) string { return numberCell(j.MeanUtilization) }},
	{"findings", func(j *accounting.Job) string { return listCell(jobreport.Problems(j)) }},
}

func writeJobsCSV(c *urfave.Context, jobs []accounting.Job) error {
	rows := make([][]string, 1+len(jobs))
	for _, column := range jobColumns {
		rows[0] = append(rows[0], column.name)
		for i := range jobs {
			rows[1+i] = append(rows[1+i], column.cell(&jobs[i]))
		}
	}
	return cli.PrintCSV(c, rows)
}

func textCell[T ~string](text T) string { return fields.Cell(cmp.Or(string(text), fields.Missing)) }

// listCell separates the items with spaces.
func listCell[T any](items []T) string { return fields.Cell(strings.Trim(fmt.Sprint(items), "[]")) }

func timeCell(t *time.Time) string {
	if t == nil {
		return fields.Missing
	}
	return t.UTC().Format(time.RFC3339)
}

func numberCell(value *float64) string {
	if value == nil {
		return fields.Missing
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
