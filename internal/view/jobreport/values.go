// Package jobreport writes job records for people and for programs: the one-screen report, a one-line summary, and
// the JSON document of gc-jobs and gc-run exec.
package jobreport

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// Document is the JSON form of some jobs.
type Document struct {
	Version int              `json:"version"`
	Jobs    []accounting.Job `json:"jobs"`
	Gaps    []telemetry.Gap  `json:"gaps"`
}

// NewDocument returns the document of jobs that accounting.MergeJobs has returned, and of the time that they lack.
func NewDocument(jobs []accounting.Job, gaps ...telemetry.Gap) Document {
	if jobs == nil {
		jobs = []accounting.Job{}
	}
	return Document{Version: accounting.JobsVersion, Jobs: jobs, Gaps: append([]telemetry.Gap{}, gaps...)}
}

// Summary returns a job's figures on one line, as in
// "IPUs 0-1 for 10m04s, 27.29 Wh, mean 164 W, peak 181 W, 99 °C, 91% utilisation; findings: hot".
func Summary(job *accounting.Job) string {
	var parts []string
	if len(job.Devices) > 0 {
		parts = append(parts, namedIPUs(job)+" for "+Seconds(job.HeldSeconds))
	}
	if len(job.Devices) > 0 && job.EnergyJoules == nil {
		parts = append(parts, "energy not measured")
	}
	if job.EnergyJoules != nil {
		energy := Energy(job.EnergyJoules)
		if coverage := Percent(job.Coverage()); coverage != "100%" {
			energy += " over " + coverage + " of the time"
		}
		parts = append(parts, energy, "mean "+watts(job.MeanWatts()), "peak "+watts(job.PeakWatts))
	}
	if job.PeakDieCelsius != nil {
		parts = append(parts, fmt.Sprintf("%.0f °C", *job.PeakDieCelsius))
	}
	if job.MeanUtilization != nil {
		parts = append(parts, Utilization(job)+" utilisation")
	}
	if len(job.Devices) < len(job.AllocatedDevices) {
		parts = append(parts, givenAndOpened(job))
	}
	summary := strings.Join(parts, ", ")
	if problems := Problems(job); len(problems) > 0 {
		summary += "; findings: " + strings.Join(problems, ", ")
	}
	return summary
}

// Label returns the short name by which a table shows the job, and by which gc-jobs finds it.
func Label(job *accounting.Job) string {
	switch job.Kind {
	case accounting.SlurmJob:
		return text(job.SlurmJob)
	case accounting.KubernetesPod:
		return "pod " + cmp.Or(podName(job), fmt.Sprintf("%.8s", text(job.PodUID)))
	case accounting.Container:
		return fmt.Sprintf("container %.12s", text(job.Container))
	}
	if len(job.PIDs) == 0 {
		return "-"
	}
	return fmt.Sprintf("pid %d", job.PIDs[0])
}

// Title names the job, its command and its user, as in "Slurm job 42427: python3, user ada".
func Title(job *accounting.Job) string {
	title := Label(job)
	switch {
	case job.Kind == accounting.SlurmJob:
		title = "Slurm job " + title
	case job.Kind == accounting.KubernetesPod:
		title = "Kubernetes " + title
	case title == "-":
		title = "unknown process"
	}
	if job.Command != "" {
		title += ": " + text(job.Command)
	}
	if job.User != "" {
		title += ", user " + text(job.User)
	}
	return title
}

func podName(job *accounting.Job) string {
	if job.PodName == "" {
		return ""
	}
	return text(job.PodNamespace) + "/" + text(job.PodName)
}

// Problems returns each code among the job's findings once, and "reset" if one of its IPUs was reset.
func Problems(job *accounting.Job) []string {
	var problems []string
	for _, finding := range job.Findings {
		if code := text(finding.Code); !slices.Contains(problems, code) {
			problems = append(problems, code)
		}
	}
	if slices.ContainsFunc(job.Resets, func(r accounting.JobReset) bool { return r.Result != resetlog.Refused }) {
		problems = append(problems, "reset")
	}
	return problems
}

// ProblemList is Problems for a table's cell.
func ProblemList(job *accounting.Job) string { return cmp.Or(strings.Join(Problems(job), ","), "-") }

// IPUs returns the ids of the IPUs that the job opened, as in "0-3,6". Of a job on several hosts, it counts them.
func IPUs(job *accounting.Job) string {
	if len(job.Devices) == 0 {
		return "none"
	}
	if len(job.Parts) > 0 {
		return fmt.Sprintf("%d in all", len(job.Devices))
	}
	return devicemgr.FormatIDs(slices.Compact(slices.Sorted(slices.Values(job.DeviceIDs))))
}

func namedIPUs(job *accounting.Job) string {
	if len(job.Devices) == 1 {
		return "IPU " + IPUs(job)
	}
	return "IPUs " + IPUs(job)
}

// Energy writes joules as watt-hours, or N/A.
func Energy(joules *float64) string {
	if joules == nil {
		return fields.Missing
	}
	return words.WattHours(*joules)
}

// Hours writes IPU-seconds as IPU-hours, or N/A.
func Hours(seconds *float64) string {
	if seconds == nil {
		return fields.Missing
	}
	return fmt.Sprintf("%.2f", *seconds/3600)
}

// Utilization writes the job's mean utilisation, or N/A.
func Utilization(job *accounting.Job) string {
	if job.MeanUtilization == nil {
		return fields.Missing
	}
	return Percent(*job.MeanUtilization)
}

// Percent writes a share from 0 to 1.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", share*100) }

// Seconds writes a duration in its two largest units.
func Seconds(seconds float64) string {
	return words.Duration(time.Duration(math.Min(seconds, 1e9) * float64(time.Second)))
}

func watts(value *float64) string {
	if value == nil {
		return fields.Missing
	}
	return fmt.Sprintf("%.0f W", *value)
}

// text makes a record's text safe to show. Records are read from files, which anyone may have written.
func text[T ~string](value T) string { return driver.Printable(string(value)) }
