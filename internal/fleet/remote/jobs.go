package remote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

// Tally adds up the totals that the hosts make of their own records, and the records of those that share IPUs.
func (h *Histories) Tally(ctx context.Context, filter history.Filter, by history.By) (*history.Tally, error) {
	tallies := map[*member]*history.Tally{}
	err := h.each(ctx, func(m *member) error {
		if m.shares {
			return nil
		}
		return h.ask(ctx, m, AboutTotals, Question{Filter: filter, By: by}, func(line *Line) error {
			if line.Tally == nil || tallies[m] != nil {
				return errors.New("its answer is not a total")
			}
			tallies[m] = line.Tally
			return nil
		})
	})
	total := history.NewTally(by)
	for _, m := range h.members {
		if tallies[m] != nil {
			total.Add(m.name, tallies[m])
		}
	}
	return total, cmp.Or(err, h.addSharedTallies(ctx, total, filter))
}

// Jobs visits the records that a filter chooses, in no order, and never two at once. Unless the filter has a name, a
// Slurm job that it chooses on one host also gets the records of the hosts on which it does not.
func (h *Histories) Jobs(ctx context.Context, filter history.Filter, visit func(*accounting.Job)) error {
	mayLackHosts := len(h.members) > 1 && filter.Name == "" && (filter.Period != history.Period{} || !filter.IsAll())
	chosen := chosenJobs{}
	senders := map[string]*member{}
	makeUnique := func(job *accounting.Job, m *member) {
		// A record would replace another that has its ID.
		if sender := senders[job.ID]; sender != nil && sender != m {
			job.ID += "@" + m.name
		}
		senders[job.ID] = m
	}
	choose := func(job *accounting.Job) {
		if mayLackHosts {
			chosen.add(job)
		}
		visit(job)
	}
	err := h.each(ctx, func(m *member) error {
		if m.shares {
			return nil
		}
		return h.askForJobs(ctx, m, AboutJobs, Question{Filter: filter}, func(job *accounting.Job) {
			makeUnique(job, m)
			choose(job)
		})
	})
	shared, sharedErr := h.sharedJobs(ctx, filter, makeUnique)
	if err := cmp.Or(err, sharedErr); err != nil {
		return err
	}
	for i := range shared {
		choose(&shared[i])
	}
	return h.each(ctx, func(m *member) error {
		for ids := range slices.Chunk(chosen.notOn(m.name), MaxSlurmJobs) {
			err := h.askForJobs(ctx, m, AboutSlurmJobs, Question{SlurmJobs: ids}, func(job *accounting.Job) {
				if chosen.hasPart(job) {
					makeUnique(job, m)
					visit(job)
				}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// askForJobs takes the records that are possible, and fails afterwards if any was not.
func (h *Histories) askForJobs(
	ctx context.Context, m *member, topic Topic, question Question, take func(*accounting.Job),
) error {
	var refusal error
	err := h.ask(ctx, m, topic, question, func(line *Line) error {
		if line.Job == nil || !isPossible(line.Job) {
			refusal = errors.New("it sent a record with impossible figures, which is left out")
			return nil
		}
		claim(line.Job, m.name)
		take(line.Job)
		return nil
	})
	return cmp.Or(err, refusal)
}

// claim makes a record that of the host which sent it, and of no other.
func claim(job *accounting.Job, host string) {
	job.Host = host
	job.Hosts = nil
	job.Parts = nil
	for i := range job.Findings {
		job.Findings[i].Host = ""
	}
	for i := range job.Resets {
		job.Resets[i].Host = ""
	}
}

// isPossible reports whether a tracker could have made a record's times and figures.
func isPossible(job *accounting.Job) bool {
	const (
		maxSeconds = 1e9 // some 30 years
		maxFigure  = 1e15
		maxPoints  = 256
	)
	within := func(low, high float64, values ...*float64) bool {
		return !slices.ContainsFunc(values, func(value *float64) bool { return value != nil && (*value < low || *value > high) })
	}
	chart := &job.Chart
	return job.ID != "" && !job.Started.IsZero() && (job.Ended == nil || !job.Ended.IsZero()) &&
		len(job.DeviceIDs) == len(job.Devices) && max(len(chart.Watts), len(chart.DieCelsius), len(chart.Utilization)) <= maxPoints &&
		within(0, maxSeconds, &job.HeldSeconds, &job.UnobservedSeconds, &job.MeasuredSeconds, new(float64(chart.StepSeconds))) &&
		within(-maxSeconds, maxSeconds, &job.Boot.Seconds, &job.ProcessStartSeconds, job.PeakDieCelsius) &&
		within(0, maxFigure, &job.IPUSeconds, &job.MeasuredIPUSeconds, &job.UtilizationIPUSeconds, job.AllocatedIPUSeconds) &&
		within(0, maxFigure, job.BusyIPUSeconds, job.EnergyJoules, job.PeakWatts, new(float64(job.EventsOmitted))) &&
		within(0, 1.001, job.MeanUtilization)
}

// chosenJobs has the records of each Slurm job that a filter has chosen.
type chosenJobs map[accounting.Text][]chosenRecord

// A chosenRecord is the little of a record that tells its job from another with the same number.
type chosenRecord struct {
	host       string
	user, uid  accounting.Text
	start, end time.Time
}

func (c chosenJobs) add(job *accounting.Job) {
	if job.Kind == accounting.SlurmJob && job.SlurmJob != "" {
		c[job.SlurmJob] = append(c[job.SlurmJob], chosenRecord{job.Host, job.User, job.UID, job.Started, job.LastCounted()})
	}
}

// notOn returns the numbers of the jobs that have no chosen record on a host.
func (c chosenJobs) notOn(host string) (ids []string) {
	for id, records := range c {
		if !slices.ContainsFunc(records, func(record chosenRecord) bool { return record.host == host }) {
			ids = append(ids, string(id))
		}
	}
	return ids
}

// hasPart reports whether a record is another host's part of a chosen job.
func (c chosenJobs) hasPart(job *accounting.Job) bool {
	return slices.ContainsFunc(c[job.SlurmJob], func(record chosenRecord) bool {
		chosen := accounting.Job{
			Kind: accounting.SlurmJob, SlurmJob: job.SlurmJob, Host: record.host, User: record.user, UID: record.uid,
			Started: record.start, Ended: &record.end,
		}
		return len(accounting.JoinHosts([]accounting.Job{chosen, *job})) == 1
	})
}
