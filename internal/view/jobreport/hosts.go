package jobreport

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry/accounting"
)

// Hosts names a job's host, or its first few.
func Hosts(job *accounting.Job) string {
	const maxNamed = 3
	switch {
	case len(job.Parts) == 0:
		return text(job.Host)
	case len(job.Hosts) > maxNamed:
		return fmt.Sprintf("%s+%d", text(job.Host), len(job.Hosts)-1)
	}
	return text(strings.Join(job.Hosts, ","))
}

// HeldFrom says where the holder of an IPU-POD's IPUs runs, or is "" if that is the host of the record.
func HeldFrom(job *accounting.Job) string {
	switch {
	case job.AttachedFrom != "":
		return text(job.AttachedFrom)
	case job.Foreign && len(job.PIDs) > 0 && !job.Simulated: // The simulator's own holders are made up.
		return "elsewhere"
	}
	return ""
}

func countHosts(job *accounting.Job) int { return max(len(job.Hosts), 1) }

// lacksHosts reports whether Slurm gave the job IPUs on a host of which the record has nothing.
func lacksHosts(job *accounting.Job) bool { return job.SlurmNodes > countHosts(job) }

// hostRows is a table of what a job did on each of its hosts. It is "" for a job on one.
func hostRows(job *accounting.Job) string {
	if len(job.Parts) == 0 {
		return ""
	}
	var page strings.Builder
	table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n  HOST\tGIVEN\tIPUS\tENDED\tALLOCATED\tHELD\tBUSY\tENERGY\tFINDINGS\n")
	for i := range job.Parts {
		part := &job.Parts[i]
		given := fields.Missing
		if part.IsAllocation() {
			given = strconv.Itoa(len(part.AllocatedDevices))
		}
		ended := "running"
		if part.Ended != nil {
			ended = clock(*part.Ended, job)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", text(part.Host), given, IPUs(part), ended,
			Hours(part.AllocatedIPUSeconds), Hours(&part.IPUSeconds), Hours(part.Busy()), Energy(part.EnergyJoules),
			ProblemList(part))
	}
	table.Flush()
	return page.String()
}
