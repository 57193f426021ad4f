package accounting

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// Every host of an IPU-POD keeps a record of every job. Those of the hosts that the job does not run on are echoes.

// OnIPUPOD reports whether the job held or was given IPUs that other hosts may see too.
func (j *Job) OnIPUPOD() bool {
	return slices.ContainsFunc(j.Devices, driver.Address.Remote) || slices.ContainsFunc(j.AllocatedDevices, driver.Address.Remote)
}

// WithoutEchoes takes the records of several hosts, and returns records in which each use of an IPU is only once. That
// of the holder's own host comes first. Of any other, only the time is kept that no better record covers.
// It does not change the list that it is given.
func WithoutEchoes(records []Job) []Job {
	rivals := findRivals(records)
	if len(rivals) == 0 {
		return records
	}
	kept := make([]Job, 0, len(records))
	for i := range records {
		record := &records[i]
		if record.IsAllocation() {
			kept = append(kept, record.withoutAllocated(rivals[record]))
		} else {
			kept = append(kept, record.notCoveredBy(rivals[record])...)
		}
	}
	return kept
}

// findRivals returns, for each record, the better records of other hosts that have one of its IPUs at about its time.
func findRivals(records []Job) map[*Job][]*Job {
	var shared []*Job
	for i := range records {
		if records[i].OnIPUPOD() {
			shared = append(shared, &records[i])
		}
	}
	slices.SortFunc(shared, func(a, b *Job) int { return a.FirstCounted().Compare(b.FirstCounted()) })
	rivals := map[*Job][]*Job{}
	addIfBetter := func(record, other *Job) {
		if compareAsEvidence(other, record) < 0 && !slices.Contains(rivals[record], other) {
			rivals[record] = append(rivals[record], other)
		}
	}
	recent := map[driver.Address][]*Job{}
	for _, record := range shared {
		isOver := func(other *Job) bool { return record.FirstCounted().Sub(other.covered().to) > telemetry.MaxLag }
		for _, address := range record.charged() {
			recent[address] = slices.DeleteFunc(recent[address], isOver)
			for _, other := range recent[address] {
				if other.Host != record.Host && other.ipuAt(address).Is(record.ipuAt(address)) {
					addIfBetter(record, other)
					addIfBetter(other, record)
				}
			}
			recent[address] = append(recent[address], record)
		}
	}
	return rivals
}

// charged returns the IPUs whose time the record counts.
func (j *Job) charged() []driver.Address {
	if j.IsAllocation() {
		return j.AllocatedDevices
	}
	return j.Devices
}

func (j *Job) ipuAt(address driver.Address) telemetry.IPU {
	return telemetry.IPU{Address: address, Serial: j.SerialAt(address)}
}

// compareAsEvidence puts first the record that knows more of its job. Among equals, one host always wins.
func compareAsEvidence(a, b *Job) int {
	distance := func(j *Job) int {
		switch {
		case !j.Foreign:
			return 0
		case j.AttachedFrom == "": // The holder may be a process that its own host cannot look at.
			return 1
		case len(j.PIDs) > 0:
			return 2
		}
		return 3
	}
	return cmp.Or(distance(a)-distance(b), cmp.Compare(a.Host, b.Host))
}

// isEchoOf reports whether a record is only another host's sight of a rival's job, and not of the job before or after.
func (j *Job) isEchoOf(rival *Job) bool {
	switch {
	case rival.IsAllocation() != j.IsAllocation():
		return false
	case !j.Foreign: // A Slurm job may have the same IPUs on each of its hosts.
		return j.SlurmJob != "" && j.SlurmJob == rival.SlurmJob && j.covered().mostlyOverlaps(rival.covered())
	case j.AttachedFrom != "" && rival.AttachedFrom != "" && j.AttachedFrom != rival.AttachedFrom:
		return false
	case j.hasProcessOf(rival) && j.AttachedFrom == "":
		return true
	case !j.hasProcessOf(rival) && len(j.PIDs) > 0 && len(rival.PIDs) > 0 && len(rival.PIDs) < maxPIDs:
		return false
	}
	// The SDK may name a container in place of its host.
	return isSameHost(j.AttachedFrom, cmp.Or(rival.AttachedFrom, Text(rival.Host))) || j.covered().mostlyOverlaps(rival.covered())
}

// hasProcessOf reports whether two records have a pid in common, and are not known to mean two processes by it.
func (j *Job) hasProcessOf(other *Job) bool {
	bothDated := !j.ProcessStarted.IsZero() && !other.ProcessStarted.IsZero()
	if bothDated && j.Foreign && other.Foreign && !j.ProcessStarted.Equal(other.ProcessStarted) {
		return false
	}
	return slices.ContainsFunc(j.PIDs, func(pid int) bool { return slices.Contains(other.PIDs, pid) })
}

// isSameHost compares names without their domains.
func isSameHost(a, b Text) bool {
	if _, err := netip.ParseAddr(string(a)); err == nil {
		return a == b
	}
	return strings.EqualFold(words.ShortHostName(string(a)), words.ShortHostName(string(b)))
}

// notCoveredBy returns what is left of a record beside those that it echoes. That is nothing, unless their hosts missed
// more of the job than a lag explains.
func (j *Job) notCoveredBy(rivals []*Job) []Job {
	originals := slices.DeleteFunc(slices.Clone(rivals), func(rival *Job) bool { return !j.isEchoOf(rival) })
	if len(originals) == 0 {
		return []Job{*j}
	}
	left := []period{{j.FirstCounted(), j.LastCounted()}}
	for _, original := range originals {
		left = original.covered().cutFrom(left)
	}
	best := slices.MinFunc(originals, compareAsEvidence)
	var parts []Job
	for _, missed := range left {
		if missed.length() <= telemetry.MaxLag {
			continue
		}
		part := j.during(missed)
		if j.hasProcessOf(best) {
			part.continueRecord(best)
		}
		parts = append(parts, part)
	}
	return parts
}

// during returns a part of the record, with that share of its figures.
func (j *Job) during(p period) Job {
	share := p.length().Seconds() / j.LastCounted().Sub(j.FirstCounted()).Seconds()
	part := *j
	part.progress = nil
	part.ID = fmt.Sprint(j.ID, "+", p.from.Sub(j.FirstCounted()).Milliseconds())
	part.Boot.Seconds += p.from.Sub(j.FirstCounted()).Seconds()
	if p.from.After(j.FirstCounted()) {
		part.Started = p.from
		part.CountedFrom = time.Time{}
	}
	if p.to.Before(j.LastCounted()) {
		part.Ended = &p.to
		part.EndUnobserved = false
	}
	for _, figure := range []*float64{
		&part.HeldSeconds, &part.IPUSeconds, &part.UnobservedSeconds, &part.MeasuredSeconds, &part.MeasuredIPUSeconds,
		&part.UtilizationIPUSeconds,
	} {
		*figure *= share
	}
	if j.EnergyJoules != nil {
		part.EnergyJoules = new(*j.EnergyJoules * share)
	}
	part.Chart = Chart{}
	part.Findings = slices.DeleteFunc(slices.Clone(j.Findings), func(f JobFinding) bool { return !p.contains(f.Time) })
	part.Resets = slices.DeleteFunc(slices.Clone(j.Resets), func(r JobReset) bool { return !p.contains(r.Time) })
	return part
}

// UncutID returns the ID of the record of which WithoutEchoes has left this part, or else the record's own.
func (j *Job) UncutID() string {
	id, _, _ := strings.Cut(j.ID, "+")
	return id
}

// continueRecord makes a part of an echo a further record of the original's job, so that MergeJobs joins the two.
func (j *Job) continueRecord(original *Job) {
	j.Host = original.Host
	j.Boot = original.Boot
	j.Boot.Seconds += j.FirstCounted().Sub(original.FirstCounted()).Seconds()
	j.Foreign = original.Foreign
	j.AttachedFrom = original.AttachedFrom
	j.Kind = original.Kind
	j.User = original.User
	j.UID = original.UID
	j.Command = original.Command
	j.PIDs = original.PIDs
	j.ProcessStarted = original.ProcessStarted
	j.ProcessStartSeconds = original.ProcessStartSeconds
	j.SlurmJob = original.SlurmJob
	j.SlurmAccount = original.SlurmAccount
	j.SlurmArray = original.SlurmArray
	j.SlurmName = original.SlurmName
	j.Container = original.Container
	j.PodUID = original.PodUID
	j.PodNamespace = original.PodNamespace
	j.PodName = original.PodName
}

// withoutAllocated returns the record of an allocation without the IPUs that its job was given on another host too.
func (j *Job) withoutAllocated(rivals []*Job) Job {
	job := *j
	for _, rival := range rivals {
		if !j.isEchoOf(rival) {
			continue
		}
		isTheirs := func(address driver.Address) bool {
			return slices.Contains(rival.AllocatedDevices, address) && rival.ipuAt(address).Is(j.ipuAt(address))
		}
		job.AllocatedDevices = slices.DeleteFunc(slices.Clone(job.AllocatedDevices), isTheirs)
		job.AllocatedIPUSeconds = new(j.AllocatedSeconds() * float64(len(job.AllocatedDevices)))
	}
	return job
}

type period struct{ from, to time.Time }

// covered returns the time that a record accounts for. Another host's running record does not say when it was last
// brought up to date, so it has no end.
func (j *Job) covered() period {
	const endless = 100 * 365 * 24 * time.Hour
	if j.Ended == nil && !j.IsOpen() {
		return period{j.FirstCounted(), j.FirstCounted().Add(endless)}
	}
	return period{j.FirstCounted(), j.LastCounted()}
}

func (p period) length() time.Duration     { return p.to.Sub(p.from) }
func (p period) contains(t time.Time) bool { return !t.Before(p.from) && !t.After(p.to) }

// mostlyOverlaps reports whether the middle of either period is in the other.
func (p period) mostlyOverlaps(other period) bool {
	return p.contains(other.from.Add(other.length()/2)) || other.contains(p.from.Add(p.length()/2))
}

// cutFrom returns the parts of some periods that lie outside this one.
func (p period) cutFrom(periods []period) (left []period) {
	for _, whole := range periods {
		if !p.from.Before(whole.to) || !p.to.After(whole.from) {
			left = append(left, whole)
			continue
		}
		if p.from.After(whole.from) {
			left = append(left, period{whole.from, p.from})
		}
		if p.to.Before(whole.to) {
			left = append(left, period{p.to, whole.to})
		}
	}
	return left
}
