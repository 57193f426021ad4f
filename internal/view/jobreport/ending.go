package jobreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// timeToDie is how long a job may go on after what ends it. Poplar waits five minutes for a silent IPU.
	timeToDie = 10 * time.Minute
	// firstLook is the longest time from a job's start to the look that first shows it.
	firstLook = 3 * time.Second
)

// An Outcome sums up how a job ended. Scripts match on it.
type Outcome string

// The outcomes of a job.
const (
	CardFailed   Outcome = "card-failed"
	WasReset     Outcome = "reset"
	HardwareFine Outcome = "hardware-fine"
	Troubled     Outcome = "troubled" // an IPU had a finding or a reset that does not explain the end
	Unopened     Outcome = "unopened" // the job was given IPUs, and opened none
	Unobserved   Outcome = "unobserved"
	Running      Outcome = "running"
)

// Ending is how a job ended, as far as its record shows.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"` // one sentence
}

// EndingOf says how a job ended. The gaps are what the answer lacks of the job's time, on any host.
func EndingOf(job *accounting.Job, gaps []telemetry.Gap) Ending {
	incidents := incidentsOf(job)
	if job.Ended == nil {
		return stillRunning(incidents)
	}
	last := slices.DeleteFunc(slices.Clone(incidents), func(i incident) bool {
		return i.beforeEnd > timeToDie || i.time.Before(job.Restarted)
	})
	if ending, found := fatalEnding(last); found {
		return ending
	}
	lack := whatIsLacking(job, gaps)
	switch {
	case len(incidents) > 0:
		return troubledEnding(job, incidents, lack)
	case lack != "":
		return Ending{Unobserved, "We cannot say how the job ended, since " + lack + "."}
	case len(job.Devices) == 0 && len(job.AllocatedDevices) > 0:
		return Ending{Unopened, fmt.Sprintf("The job ended at %s, and was not seen to open an IPU.", clock(*job.Ended, job))}
	}
	return Ending{HardwareFine, fmt.Sprintf("The hardware was fine, as far as we know, until the job ended at %s.",
		clock(*job.Ended, job))}
}

func stillRunning(incidents []incident) Ending {
	if len(incidents) == 0 {
		return Ending{Running, "The job is still running."}
	}
	return Ending{Running, "The job is still running, but " + gravest(incidents).clause + "."}
}

// fatalEnding blames the first failure or reset among the incidents at a job's end, since the rest may follow from it.
func fatalEnding(last []incident) (ending Ending, found bool) {
	first := slices.IndexFunc(last, func(i incident) bool { return i.outcome != Troubled })
	if first < 0 {
		return Ending{}, false
	}
	cause := last[first]
	message := cause.clause
	if next := slices.IndexFunc(last, func(i incident) bool { return i.outcome == WasReset }); next > first {
		message += "; then " + last[next].clause
	}
	return Ending{cause.outcome, capitalized(message) + "."}, true
}

func capitalized(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] }

func troubledEnding(job *accounting.Job, incidents []incident, lack string) Ending {
	worst := gravest(incidents)
	switch {
	case lack != "":
		return Ending{Troubled, fmt.Sprintf("We cannot say how the job ended, since %s, but %s.", lack, worst.clause)}
	case worst.outcome == Troubled:
		return Ending{Troubled, fmt.Sprintf("The hardware worked until the job ended at %s, but %s.",
			clock(*job.Ended, job), worst.clause)}
	case worst.time.Before(job.Restarted):
		return Ending{Troubled, fmt.Sprintf("%s, and the job ran again from %s until %s.",
			capitalized(worst.clause), clock(job.Restarted, job), clock(*job.Ended, job))}
	}
	return Ending{Troubled, fmt.Sprintf("%s, but the job went on or hung for another %s.",
		capitalized(worst.clause), words.Duration(worst.beforeEnd))}
}

// An incident is a finding or a reset.
type incident struct {
	time      time.Time
	beforeEnd time.Duration // of the job on that host, since its other hosts may hang for hours
	outcome   Outcome       // of a job that ends soon after it
	clause    string        // tells of it within a sentence
}

// gravest returns the latest failure or reset, or else the latest incident.
func gravest(incidents []incident) incident {
	for _, i := range slices.Backward(incidents) {
		if i.outcome != Troubled {
			return i
		}
	}
	return incidents[len(incidents)-1]
}

// incidentsOf returns what happened to a job's IPUs, oldest first.
func incidentsOf(job *accounting.Job) []incident {
	var incidents []incident
	for _, reset := range job.Resets {
		if reset.Result != resetlog.Refused || reset.Killed {
			incidents = append(incidents, resetIncident(job, reset))
		}
	}
	for _, finding := range job.Findings {
		// A drain does nothing to a running job, and a reset's own entry says more than its finding.
		if finding.Code != devicemgr.Drained && (finding.Code != devicemgr.Resetting || len(job.Resets) == 0) {
			incidents = append(incidents, findingIncident(job, finding))
		}
	}
	slices.SortStableFunc(incidents, func(a, b incident) int { return a.time.Compare(b.time) })
	return incidents
}

func resetIncident(job *accounting.Job, reset accounting.JobReset) incident {
	deed := "reset"
	if reset.Result != resetlog.OK {
		deed = "tried to reset"
	}
	who := "someone"
	if reset.User != "" {
		who = "user " + text(reset.User)
	}
	part := partAt(job, reset.Host, reset.Time)
	clause := fmt.Sprintf("%s %s %s at %s", who, deed, deviceName(part, reset.Host, reset.Address), clock(reset.Time, job))
	if reset.Killed {
		clause += ", which killed the job"
	}
	outcome := WasReset
	if reset.Unheld {
		outcome = Troubled
		clause += ", while the job did not have it open"
	}
	return incident{reset.Time, part.LastCounted().Sub(reset.Time), outcome, clause}
}

func findingIncident(job *accounting.Job, finding accounting.JobFinding) incident {
	part := partAt(job, finding.Host, finding.Time)
	place := deviceName(part, finding.Host, finding.Address)
	when := "at " + clock(finding.Time, job)
	failed := "failed"
	if finding.Time.Sub(part.FirstCounted()) < firstLook {
		when = "when the job was first seen"
		failed = "had already failed"
	}
	i := incident{time: finding.Time, beforeEnd: part.LastCounted().Sub(finding.Time)}
	if isFailure(finding.Code) {
		i.outcome = CardFailed
		i.clause = fmt.Sprintf("a card %s %s (%s, %s)", failed, when, place, text(finding.Code))
	} else {
		i.outcome = Troubled
		i.clause = fmt.Sprintf("%s had a finding %s (%s)", place, when, text(finding.Code))
	}
	return i
}

// isFailure counts a fatal PCIe error too. The card may work afterwards, but the job's link to it was broken.
func isFailure(code devicemgr.Code) bool {
	return code == devicemgr.PCIeFatal || devicemgr.HealthOf([]devicemgr.Finding{{Code: code}}) == devicemgr.Failed
}

// partAt returns the record that one of a job's hosts had at a time. For a job on one host, that is the job.
func partAt(job *accounting.Job, host string, at time.Time) *accounting.Job {
	found := job
	for i := range job.Parts {
		if part := &job.Parts[i]; part.Host == host && (found == job || !part.Started.After(at)) {
			found = part
		}
	}
	return found
}

// whatIsLacking says why a fault could have passed unseen, or returns "".
func whatIsLacking(job *accounting.Job, gaps []telemetry.Gap) string {
	for _, part := range job.OnEachHost() {
		where := ""
		if len(job.Parts) > 0 {
			where = " on " + text(part.Host)
		}
		switch {
		case part.EndUnobserved && wasRestarted(&part, gaps):
			return fmt.Sprintf("the host was restarted after it was last seen%s at %s", where, clock(*part.Ended, job))
		case part.EndUnobserved:
			return "its end" + where + " was not observed"
		case part.SDKFailing:
			return "the SDK, which reports a card's errors, was failing at its end" + where
		}
	}
	hosts := hostsWithGaps(job, gaps)
	switch {
	case couldHideAFault(telemetry.DurationOf(job.UnobservedSeconds), job):
		return "part of its time was not observed"
	case len(hosts) == 1:
		return "we lack records of its time from " + text(hosts[0])
	case len(hosts) > 1:
		return "we lack records of its time from " + words.Count(len(hosts), "host")
	case lacksHosts(job):
		return fmt.Sprintf("it had IPUs on %d hosts, and this answer has %d", job.SlurmNodes, countHosts(job))
	}
	return ""
}

// wasRestarted reports whether a reboot hid the end of a job on one host.
func wasRestarted(part *accounting.Job, gaps []telemetry.Gap) bool {
	return slices.ContainsFunc(gaps, func(gap telemetry.Gap) bool {
		return gap.Reason == telemetry.WhyRebooted && cmp.Or(gap.Host, part.Host) == part.Host && !gap.To.Before(*part.Ended)
	})
}

// couldHideAFault reports whether so much unobserved time matters. A fault outlasts a quick restart of the exporter.
func couldHideAFault(unobserved time.Duration, job *accounting.Job) bool {
	return unobserved >= time.Second && unobserved > min(devicemgr.MaxAge, job.Ended.Sub(job.Started)/2)
}

// hostsWithGaps returns the job's hosts that lack some of its time, and other hosts on which it may have run unseen.
func hostsWithGaps(job *accounting.Job, gaps []telemetry.Gap) []string {
	var hosts []string
	end := job.Ended.Truncate(time.Second)
	mayHaveMoreHosts := job.Kind == accounting.SlurmJob && (job.SlurmNodes == 0 || lacksHosts(job))
	for _, gap := range telemetry.GapsWithin(gaps, job.Started, *job.Ended) {
		host := cmp.Or(gap.Host, job.Host)
		isItsHost := host == job.Host || slices.Contains(job.Hosts, host)
		hidesAll := gap.Start().Sub(job.Started) < time.Second && !gap.To.Before(end)
		if isItsHost && (gap.Lost || couldHideAFault(gap.To.Sub(gap.Start()), job)) || hidesAll && mayHaveMoreHosts {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
