package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// pastTimeout is how long the first answer may be held back while the history's jobs are read.
const pastTimeout = 500 * time.Millisecond

// pastJobs is a message with the local host's job records of the last day. It comes before the first snapshot.
type pastJobs struct {
	open, finished []accounting.Job // the latest first
	lacks          []string
}

// pastEvents is a message with the local host's events of the last day.
type pastEvents struct {
	events []telemetry.Event
	lacks  []string
}

// readJobs gives up after pastTimeout.
func (l *Live) readJobs(ctx context.Context) pastJobs {
	ctx, cancel := context.WithTimeout(ctx, pastTimeout)
	defer cancel()
	jobs, err := deadline.Call(ctx, 0, func() (jobs pastJobs, _ error) {
		jobs.lacks = l.readHistory(ctx, history.OfJobs, func(reader *history.Reader, day history.Period) error {
			for record, err := range reader.Jobs(history.Filter{Period: day}) {
				switch {
				case err != nil || ctx.Err() != nil:
					return errors.Join(err, ctx.Err())
				case len(jobs.finished) == maxRecords:
					return errors.New("there are more than fit here; gc-jobs lists them all")
				case record.IsOpen():
					jobs.open = append(jobs.open, record)
				default:
					jobs.finished = append(jobs.finished, record)
				}
			}
			return reader.Damage
		})
		return jobs, nil
	})
	if err != nil {
		return pastJobs{lacks: []string{"incomplete: reading the history took too long; gc-jobs lists the earlier jobs"}}
	}
	return jobs
}

func (l *Live) readEvents(ctx context.Context) (past pastEvents) {
	past.lacks = l.readHistory(ctx, history.OfEvents, func(reader *history.Reader, day history.Period) error {
		for e, err := range reader.Events(day) {
			if err != nil {
				return err
			}
			past.events = append(past.events[max(len(past.events)-maxEvents, 0):], e)
		}
		return nil
	})
	return past
}

// readHistory calls read with the day before the dashboard began, and returns notes on what that day lacks. A host
// without a history has no past to show, and gets no note.
func (l *Live) readHistory(
	ctx context.Context, of history.Subject, read func(*history.Reader, history.Period) error,
) (lacks []string) {
	reader, err := history.Open(ctx, l.StateDir)
	if errors.Is(err, history.ErrNone) {
		return nil
	}
	if err == nil {
		defer reader.Close()
		day := history.Period{From: l.began.Add(-24 * time.Hour)}
		readErr := read(reader, day)
		var gaps []telemetry.Gap
		gaps, err = reader.Gaps("", of, day)
		lacks = telemetry.DescribeGaps(gaps, false)
		err = errors.Join(readErr, err)
	}
	if err != nil {
		lacks = append(lacks, "incomplete: earlier "+string(of)+" are missing: "+err.Error())
	}
	return lacks
}

// resumeJobs continues the history's records, so that a job's figures include the time before the dashboard started.
func (f *fleet) resumeJobs(jobs pastJobs) {
	f.hosts[0].jobs.Resume(jobs.open)
	f.finished = jobs.finished
	slices.Reverse(f.finished)
}

func (f *fleet) addPastEvents(events []telemetry.Event) {
	for _, e := range events {
		if e.Time.Before(f.began) { // The dashboard finds the later ones itself.
			f.events.add(event{Event: e, host: e.Host, jobs: affectedJobs(&e, &accounting.Tracker{})})
		}
	}
}

// drawLacks writes what a list lacks at the bottom of its area, and returns the rest. A low area gets the last note.
func drawLacks(a area, lacks []string) area {
	notes := make([]line, len(lacks))
	for i, text := range lacks {
		notes[i] = line{amber.Of(text)}
	}
	lines := wrapAll(notes, a.Width-1)
	if last := len(notes) - 1; last > 0 && len(lines) > a.Height/4 {
		lines = append(notes[last], grey.Of(fmt.Sprintf(" (and %d more)", last))).Wrap(a.Width-1, 2)
	}
	top := max(a.Height-len(lines), a.Height/2)
	a.Below(top).After(1).WriteLines(lines)
	return a.Rows(0, top)
}
