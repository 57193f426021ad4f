package gcjobs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func printJobs(c *urfave.Context, jobs *jobreport.Listing, gaps []telemetry.Gap) error {
	if c.Bool("json") {
		return writeJobsJSON(c.App.Writer, jobs, gaps)
	}
	if jobs.SimulatedHost != "" {
		cli.NoteSimulated(c, jobs.SimulatedHost)
	}
	switch {
	case c.Bool("csv"):
		return writeJobsCSV(c, jobs)
	case len(jobs.Hosts) == 0 && !c.Bool("no-headers"):
		_, err := fmt.Fprintf(c.App.Writer, "No jobs%s.\n", narrowedBy(c))
		return err
	}
	spare := []string{"UTIL", "ENERGY", "COMMAND", "STARTED"}
	err := cli.PrintFitted(c, spare, func(w io.Writer) { writeJobsTable(w, jobs, !c.Bool("no-headers")) })
	return cmp.Or(jobs.Err(), err)
}

// writeJobsJSON prints a jobreport.Document, but has only one job in memory at a time.
func writeJobsJSON(w io.Writer, jobs *jobreport.Listing, gaps []telemetry.Gap) error {
	var frame bytes.Buffer
	if err := cli.PrintJSON(&frame, jobreport.NewDocument(nil, gaps...)); err != nil {
		return err
	}
	head, tail, _ := strings.Cut(frame.String(), "]") // The jobs are the first list.
	out := bufio.NewWriter(w)
	fmt.Fprint(out, head)

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("    ", "  ")
	encoder.SetEscapeHTML(false)
	separator := ""
	for job := range jobs.All() {
		text.Reset()
		if err := encoder.Encode(job); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s", separator, bytes.TrimSpace(text.Bytes()))
		separator = ","
	}
	if separator != "" {
		fmt.Fprint(out, "\n  ")
	}
	fmt.Fprint(out, "]", tail)
	return cmp.Or(jobs.Err(), out.Flush())
}

func writeJobsTable(w io.Writer, jobs *jobreport.Listing, withHeaders bool) {
	row := func(host, allocated, partition, from string, cells ...string) {
		if len(jobs.Hosts) > 1 {
			cells = slices.Insert(cells, 0, host)
		}
		if jobs.AnyAllocated {
			cells = append(cells, allocated)
		}
		if jobs.AnyPartition {
			cells = append(cells, partition)
		}
		if jobs.AnyFromElsewhere {
			cells = append(cells, from)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	if withHeaders {
		row("HOST", "ALLOCATED", "PARTITION", "HELD FROM",
			"JOB", "USER", "COMMAND", "IPUS", "STARTED", "TIME", "STATE", "ENERGY", "UTIL", "FINDINGS")
	}
	var anyPartial, anyUnobserved bool
	for job := range jobs.All() {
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
		row(jobreport.Hosts(job), allocatedTo(job), orDash(string(job.Partition)), orDash(jobreport.HeldFrom(job)),
			jobreport.Label(job), orDash(string(job.User)),
			orDash(string(job.Command)), jobreport.IPUs(job), words.LocalTime(job.Started), held, stateOf(job), energy,
			jobreport.Utilization(job), jobreport.ProblemList(job))
	}
	if anyUnobserved && withHeaders {
		fmt.Fprintln(w, "? marks a job that was not observed for some of its time.")
	}
	if anyPartial && withHeaders {
		fmt.Fprintln(w, "A percentage after the energy is the share of the job's time that it covers.")
	}
}

func allocatedTo(job *accounting.Job) string {
	if !job.IsAllocation() {
		return "-"
	}
	return fmt.Sprintf("%d for %s", len(job.AllocatedDevices), jobreport.Seconds(job.AllocatedSeconds()))
}

func stateOf(job *accounting.Job) string {
	if job.Ended == nil {
		return "running"
	}
	return "finished"
}

func orDash(text string) string { return cmp.Or(text, "-") }

// serialsOf returns the serial of each of a job's devices.
func serialsOf(job *accounting.Job) []string {
	serials := make([]string, len(job.Devices))
	for i := range serials {
		serials[i] = fields.Missing
		if i < len(job.Serials) && job.Serials[i] != "" {
			serials[i] = string(job.Serials[i])
		}
	}
	return serials
}

// writeJobsCSV names its columns as the keys of the JSON are named.
func writeJobsCSV(c *urfave.Context, jobs *jobreport.Listing) error {
	rows := cli.NewRows(c,
		"host", "kind", "user", "command", "pids",
		"slurm_job", "container", "pod_uid", "pod_namespace", "pod_name",
		"started", "ended", "devices", "device_ids", "held_seconds", "ipu_seconds", "unobserved_seconds",
		"energy_joules", "measured_seconds", "peak_watts", "peak_die_celsius", "mean_utilization", "findings",
		"serials", "hosts", "slurm_account", "slurm_array", "slurm_name", "allocated_devices", "allocated_ipu_seconds",
		"busy_ipu_seconds", "partition", "foreign", "attached_from")
	text := cli.OrMissing[accounting.Text]
	for j := range jobs.All() {
		rows.Add(
			cli.OrMissing(j.Host), cli.OrMissing(j.Kind), text(j.User), text(j.Command), j.PIDs,
			text(j.SlurmJob), text(j.Container), text(j.PodUID), text(j.PodNamespace), text(j.PodName),
			j.Started, j.Ended, j.Devices, j.DeviceIDs, j.HeldSeconds, j.IPUSeconds, j.UnobservedSeconds,
			j.EnergyJoules, j.MeasuredSeconds, j.PeakWatts, j.PeakDieCelsius, j.MeanUtilization, jobreport.Problems(j),
			serialsOf(j), j.Hosts, text(j.SlurmAccount), text(j.SlurmArray), text(j.SlurmName), j.AllocatedDevices,
			j.AllocatedIPUSeconds, j.BusyIPUSeconds, text(j.Partition), j.Foreign, text(j.AttachedFrom))
	}
	return cmp.Or(jobs.Err(), rows.Close())
}
