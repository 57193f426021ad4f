package scenario

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// stepError is how many seconds a step's length may be off. Holders are searched for every 2 s, and each end of the
// step is put half-way between two searches.
const stepError = 2.1

// answers are what gc-jobs and gc-monitor --events would say at the end.
type answers struct {
	jobs     []accounting.Job
	usage    []history.Usage
	accounts []history.Usage
	gaps     []telemetry.Gap
	events   []telemetry.Event

	// The bills of the life's first month and of the rest, by the true time.
	bills []bill
}

type bill struct {
	period history.Period
	usage  []history.Usage
	gaps   []telemetry.Gap
}

var checks = []func(*life, *answers){
	checkJobs, checkReadings, checkResets, checkTotals, checkBills, checkGapsHaveACause, checkEvents,
	checkAllocations, checkAccounts,
}

func ask(l *life) *answers {
	reader, err := history.Open(l.t.Context(), l.stateDir)
	l.check(err)
	defer reader.Close()
	a := &answers{}
	a.jobs, err = jobreport.List(reader, history.Filter{})
	l.check(err)
	a.usage = l.addUp(reader, history.Filter{}, history.ByUser)
	a.accounts = l.addUp(reader, history.Filter{}, history.ByAccount)
	a.gaps, err = reader.Gaps("", history.OfJobs, history.Period{To: reader.Observed})
	l.check(err)
	for event, err := range reader.Events(history.Period{}) {
		l.check(err)
		a.events = append(a.events, event)
	}
	february := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	for _, period := range []history.Period{{From: birth, To: february}, {From: february, To: reader.Observed}} {
		b := bill{period: period}
		b.usage = l.addUp(reader, history.Filter{Period: period}, history.ByUser)
		b.gaps, err = reader.Gaps("", history.OfJobs, period)
		l.check(err)
		a.bills = append(a.bills, b)
	}
	return a
}

func (l *life) addUp(reader *history.Reader, filter history.Filter, by history.By) []history.Usage {
	tally, err := reader.Tally(filter, by)
	l.check(err)
	return tally.Result()
}

// recordsOf returns the jobs of the answer that have a job's command.
func (a *answers) recordsOf(j *job) []accounting.Job {
	return slices.DeleteFunc(slices.Clone(a.jobs), func(record accounting.Job) bool {
		return string(cmp.Or(record.Command, record.SlurmName)) != j.command
	})
}

// isCalm reports whether none of the periods comes near a job.
func isCalm(j *job, periods []*period) bool {
	const margin = 25 * time.Second
	from := j.steps[0].from.Add(-margin)
	to := j.steps[len(j.steps)-1].to.Add(margin)
	return !slices.ContainsFunc(periods, func(p *period) bool { return p.overlaps(from, to) })
}

// A secondsRange is the least and the most IPU-seconds that an answer may give.
type secondsRange struct{ least, most float64 }

func (r secondsRange) has(seconds float64) bool { return seconds >= r.least && seconds <= r.most }

// allowed returns what a job may be billed for a period. It may lack the time of the gaps, by any of the clocks.
func allowed(j *job, within history.Period, gaps []telemetry.Gap, clocks []time.Duration) (r secondsRange) {
	const slice = 100 * time.Millisecond
	ipus := float64(len(j.ipus))
	for _, step := range j.steps {
		var all, sure float64
		pieces := 0
		wasSure := false
		for t := step.from; t.Before(step.to); t = t.Add(slice) {
			if !within.Contains(t) {
				continue
			}
			all += slice.Seconds()
			isSure := !slices.ContainsFunc(clocks, func(off time.Duration) bool { return inGap(t.Add(off), gaps) })
			if isSure {
				sure += slice.Seconds()
			}
			if isSure && !wasSure {
				pieces++
			}
			wasSure = isSure
		}
		r.least += (sure - stepError*float64(pieces)) * ipus
		r.most += (all + stepError) * ipus
	}
	return r
}

func inGap(t time.Time, gaps []telemetry.Gap) bool {
	return slices.ContainsFunc(gaps, func(gap telemetry.Gap) bool {
		return (gap.From == nil || !t.Before(*gap.From)) && !t.After(gap.To)
	})
}

// checkJobs checks that no job is split, doubled or missing, and that each has its own user and its true time.
func checkJobs(l *life, a *answers) {
	found := len(a.jobs) - len(slices.DeleteFunc(slices.Clone(a.jobs), isIdler))
	for _, j := range l.jobs {
		gaps := a.gaps
		if isCalm(j, l.troubled) {
			gaps = nil
		}
		want := allowed(j, history.Period{}, gaps, l.clocks)
		records := a.recordsOf(j)
		found += len(records)
		switch {
		case len(records) == 0 && want.least > 0 && !l.mayBeLostWithState(j.steps[len(j.steps)-1].to):
			l.t.Errorf("missing: %v", j)
		case len(records) > 1:
			l.t.Errorf("%d jobs for %v", len(records), j)
		case len(records) == 0:
		case !j.user.is(string(records[0].User)):
			l.t.Errorf("billed to %s: %v", records[0].User, j)
		case !want.has(records[0].IPUSeconds):
			l.t.Errorf("%.1f IPU-seconds, want %+v: %v", records[0].IPUSeconds, want, j)
		case records[0].Ended == nil || records[0].Ended.Before(records[0].Started):
			l.t.Errorf("from %v to %v: %v", records[0].Started, records[0].Ended, j)
		}
	}
	if found != len(a.jobs) || found < 10 {
		l.t.Errorf("%d of the answer's %d jobs are real", found, len(a.jobs))
	}
}

// mayBeLostWithState reports whether running.json was damaged when it alone had a job that had ended. A full disk
// prolongs that time.
func (l *life) mayBeLostWithState(ended time.Time) bool {
	return slices.ContainsFunc(l.damagedAt, func(at time.Time) bool { return at.After(ended) && at.Sub(ended) < 5*time.Minute })
}

// checkReadings checks that a job's figures come from its own readings, and that its energy covers what it says.
func checkReadings(l *life, a *answers) {
	for _, j := range l.jobs {
		for _, record := range a.recordsOf(j) {
			if mean := record.MeanUtilization; mean != nil && math.Abs(*mean-j.user.utilization) > 0.005 {
				l.t.Errorf("a utilisation of %.3f: %v", *mean, j)
			}
			want := j.user.watts * record.MeasuredIPUSeconds
			if joules := record.EnergyJoules; joules != nil && math.Abs(*joules-want) > 1+want/100 {
				l.t.Errorf("%.0f J in %.1f measured IPU-seconds, want %.0f: %v", *joules, record.MeasuredIPUSeconds, want, j)
			}
			isShort := slices.ContainsFunc(j.steps, func(p *period) bool { return p.to.Sub(p.from) < 10*time.Second })
			if !isShort && isCalm(j, l.troubled) && isCalm(j, l.sdkTroubled) && record.Coverage() < 0.99 {
				l.t.Errorf("the energy covers %.2f of the time: %v", record.Coverage(), j)
			}
		}
	}
}

// checkResets checks that a job which a reset killed has that reset, and the refusal before it.
func checkResets(l *life, a *answers) {
	for _, j := range l.jobs {
		for _, record := range a.recordsOf(j) {
			killed := slices.ContainsFunc(record.Resets, func(r accounting.JobReset) bool { return r.Killed })
			refused := slices.ContainsFunc(record.Resets, func(r accounting.JobReset) bool { return r.Result == resetlog.Refused })
			wasKilled := !j.killedAt.IsZero()
			if isCalm(j, l.troubled) && (killed != wasKilled || refused != wasKilled) {
				l.t.Errorf("the resets are %+v, and it was killed at %v: %v", record.Resets, j.killedAt, j)
			}
		}
	}
}

func totalOf(usage []history.Usage, who user) (total history.Usage) {
	total.EnergyJoules = new(0.0)
	for _, u := range usage {
		if !who.is(u.Name) {
			continue
		}
		total.Jobs += u.Jobs
		total.IPUSeconds += u.IPUSeconds
		total.MeasuredIPUSeconds += u.MeasuredIPUSeconds
		if u.EnergyJoules != nil {
			*total.EnergyJoules += *u.EnergyJoules
		}
	}
	return total
}

// checkTotals checks that the totals by user are those of the list.
func checkTotals(l *life, a *answers) {
	listed := history.TallyOf(a.jobs, history.Filter{}, history.ByUser).Result()
	for _, who := range users {
		got := totalOf(a.usage, who)
		want := totalOf(listed, who)
		if got.Jobs != want.Jobs || math.Abs(got.IPUSeconds-want.IPUSeconds) > 0.1 {
			l.t.Errorf("%s has %+v, and in the list %+v", who.name, got, want)
		}
	}
}

// checkBills checks each user's IPU-seconds and energy for each month.
func checkBills(l *life, a *answers) {
	for _, b := range a.bills {
		for _, who := range users {
			want := l.allowedBill(who, b)
			got := totalOf(b.usage, who)
			if !want.has(got.IPUSeconds) {
				l.t.Errorf("%s has %.1f IPU-seconds in %v, want %+v", who.name, got.IPUSeconds, b.period, want)
			}
			if joules := who.watts * got.MeasuredIPUSeconds; math.Abs(*got.EnergyJoules-joules) > 1+joules/100 {
				l.t.Errorf("%s has %.0f J in %v, want %.0f", who.name, *got.EnergyJoules, b.period, joules)
			}
		}
	}
}

// allowedBill adds up a user's jobs. One that ran while the clock was wrong may be dated in the other month, and one
// with a pause that lies across the edge is shared out by its time.
func (l *life) allowedBill(who user, b bill) (total secondsRange) {
	for _, j := range l.jobs {
		if j.user != who {
			continue
		}
		gaps := b.gaps
		if isCalm(j, l.troubled) { // A record stays open for a minute after its job, and a step of the clock moves it.
			gaps = slices.DeleteFunc(slices.Clone(gaps), func(gap telemetry.Gap) bool { return !strings.Contains(gap.Reason, "clock") })
		}
		r := allowed(j, b.period, gaps, []time.Duration{0})
		crosses := b.period.Contains(j.steps[0].from) != b.period.Contains(j.steps[len(j.steps)-1].to)
		if crosses && (len(j.steps) > 1 || !isCalm(j, l.troubled)) {
			r.least = 0
		}
		if crosses && len(j.steps) > 1 || len(l.clocks) > 1 && !isCalm(j, l.troubled) {
			r.most = allowed(j, history.Period{}, nil, nil).most
		}
		total.least += r.least
		total.most += r.most
	}
	return total
}

// checkGapsHaveACause checks that the answer does not excuse itself without reason.
func checkGapsHaveACause(l *life, a *answers) {
	const margin = 15 * time.Second
	for _, gap := range a.gaps {
		hasCause := func(off time.Duration) bool {
			return gap.From != nil && slices.ContainsFunc(l.troubled, func(p *period) bool {
				return p.overlaps(gap.From.Add(-off-margin), gap.To.Add(-off+margin))
			})
		}
		if !slices.ContainsFunc(l.clocks, hasCause) {
			l.t.Errorf("nothing happened %v", gap)
		}
	}
	// A gap that is dated by a wrong clock may lie over any job, but no trouble that shows in the dates lasts an hour.
	long := slices.DeleteFunc(slices.Clone(a.gaps), func(gap telemetry.Gap) bool {
		return gap.From != nil && gap.To.Sub(*gap.From) < time.Hour
	})
	for _, j := range l.jobs {
		if isCalm(j, l.troubled) && inGap(j.steps[0].from, long) {
			l.t.Errorf("the answer says that it lacks the time of %v", j)
		}
	}
}

// checkEvents checks that no event names a holder from before a reboot, and that each step of a calm job has its own.
func checkEvents(l *life, a *answers) {
	for _, j := range l.jobs {
		attaches := 0
		for _, event := range a.events {
			if len(event.Holders) == 0 || event.Holders[0].Command != j.command || event.Kind == telemetry.Reset {
				continue
			}
			if event.Kind == telemetry.Attached {
				attaches++
			}
			if len(l.clocks) == 1 && l.rebootedBetween(j.steps[0].from, event.Time) {
				l.t.Errorf("after a reboot there is the event %+v: %v", event, j)
			}
		}
		want := len(j.steps) * len(j.ipus)
		wholeSteps := !slices.ContainsFunc(j.steps, func(p *period) bool { return p.to.Sub(p.from) < 2100*time.Millisecond })
		if attaches > want || attaches < want && wholeSteps && isCalm(j, l.troubled) {
			l.t.Errorf("%d events of attaching, want %d: %v", attaches, want, j)
		}
	}
}

func (l *life) rebootedBetween(from, to time.Time) bool {
	return slices.ContainsFunc(l.boots, func(booted time.Time) bool { return booted.After(from) && booted.Before(to) })
}
