package gcexporter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"sync"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// topics has the function that answers each topic.
var topics = map[remote.Topic]func(*answer){
	remote.AboutDevices:   inLines((*answer).devices),
	remote.AboutJobs:      inLines((*answer).jobs),
	remote.AboutSlurmJobs: inLines((*answer).slurmJobs),
	remote.AboutTotals:    inLines((*answer).totals),
	remote.AboutEvents:    inLines((*answer).events),
	remote.AboutGaps:      inLines(func(a *answer) error { return a.gaps(history.OfEvents, nil) }),
	remote.AboutSamples:   (*answer).samples,
}

var errTooMany = fmt.Errorf("more than %d records match; choose fewer with --from and --to", remote.MaxItems)

// An answer is the work on one question.
type answer struct {
	remote.Question
	ctx      context.Context
	host     *host.Host
	reader   *history.Reader
	response http.ResponseWriter

	lines *fastjson.Encoder
	sent  int // lines
}

// Write sends a part of the answer. It fails if the client has stopped reading.
func (a *answer) Write(part []byte) (int, error) {
	// Only a writer that has no connection lacks deadlines.
	_ = http.NewResponseController(a.response).SetWriteDeadline(time.Now().Add(stallTimeout))
	return a.response.Write(part)
}

// inLines adds the last line to those that a function sends.
func inLines(sendLines func(*answer) error) func(*answer) {
	return func(a *answer) {
		a.response.Header().Set("Content-Type", "application/jsonl")
		out := bufio.NewWriterSize(a, 32<<10)
		a.lines = fastjson.NewEncoder(out)
		last := remote.Line{End: true}
		err := sendLines(a)
		if err := cmp.Or(context.Cause(a.ctx), err); err != nil {
			last.Error = err.Error()
		}
		// These fail when the client has gone.
		_ = a.lines.Encode(last)
		_ = out.Flush()
	}
}

func (a *answer) send(line remote.Line) error {
	a.sent++
	if a.sent > remote.MaxItems {
		return errTooMany
	}
	return cmp.Or(a.ctx.Err(), a.lines.Encode(line))
}

func (a *answer) devices() error {
	listing := sync.OnceValues(func() (*telemetry.Snapshot, error) { return a.host.Sampler.Snapshot(a.ctx, telemetry.BusPeriod) })
	for _, item := range a.DeviceList {
		devices, err := history.ParseDevices(item, history.OrRecorded(a.host, a.reader.HasCard), listing)
		resolved := remote.Resolved{Devices: devices, Invalid: errors.Is(err, devicemgr.ErrSelection)}
		if resolved.Invalid || errors.Is(err, devicemgr.ErrNoDevice) {
			resolved.Error = err.Error()
		} else if err != nil {
			return err
		}
		if err := a.send(remote.Line{Resolved: &resolved}); err != nil {
			return err
		}
	}
	return nil
}

func (a *answer) jobs() error {
	if err := a.sendJobs(a.reader.Jobs(a.Filter)); err != nil {
		return err
	}
	return a.gapsOfJobs()
}

func (a *answer) slurmJobs() error { return a.sendJobs(a.reader.SlurmJobs(a.SlurmJobs)) }

func (a *answer) sendJobs(jobs iter.Seq2[accounting.Job, error]) error {
	for job, err := range jobs {
		if err == nil {
			err = a.send(remote.Line{Job: &job})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *answer) totals() error {
	if !a.By.IsValid() {
		return fmt.Errorf("it cannot add up by %q; upgrade gc-exporter there", a.By)
	}
	tally, err := a.reader.Tally(a.Filter, a.By)
	if err != nil {
		return err
	}
	if err := a.send(remote.Line{Tally: tally}); err != nil {
		return err
	}
	return a.gapsOfJobs()
}

func (a *answer) events() error {
	devices := &a.Filter.Devices
	var unplaced history.Unplaced
	for event, err := range a.reader.Events(a.Filter.Period) {
		if err := cmp.Or(err, a.ctx.Err()); err != nil {
			return err
		}
		if devices.CannotPlace(&event) {
			event.Serial = a.reader.SerialAt(event.Address, event.Time)
		}
		if devices.IsAll() || devices.Concern(&event) {
			err = a.send(remote.Line{Event: &event})
		} else if devices.CannotPlace(&event) {
			unplaced.Add(event.Time, event.Time)
		}
		if err != nil {
			return err
		}
	}
	return a.gaps(history.OfEvents, unplaced.Gaps(a.host.Name, "event"))
}

func (a *answer) gapsOfJobs() error {
	unplaced := a.reader.UnplacedJobs()
	return a.gaps(history.OfJobs, unplaced.Gaps(a.host.Name, "job"))
}

// gaps sends what the history lacks, and the gaps of the records that were left out because their card is not known.
func (a *answer) gaps(of history.Subject, unplaced []telemetry.Gap) error {
	period := a.Filter.Period
	if a.Filter.Name != "" && period.From.IsZero() {
		period.From = remote.LongAgo
	}
	gaps, err := a.reader.Gaps(a.host.Name, of, period)
	for _, gap := range gaps {
		err = cmp.Or(err, a.send(remote.Line{Gap: &gap, Lost: gap.Lost}))
	}
	for _, gap := range unplaced {
		err = cmp.Or(err, a.send(remote.Line{Gap: &gap, Lost: true}))
	}
	return err
}

// samples sends the stored bytes as they are, which takes no decoding. Their stated length shows if they are cut off.
func (a *answer) samples() {
	var samples *recording.File
	paths, err := a.reader.SampleFiles(a.Filter.Period)
	if err == nil {
		samples, err = recording.OpenSeries(paths)
	}
	if errors.Is(err, recording.ErrNoSnapshots) {
		return
	}
	if err != nil {
		http.Error(a.response, err.Error(), http.StatusInternalServerError)
		return
	}
	defer samples.Close()
	stop := context.AfterFunc(a.ctx, func() { samples.Close() }) // That ends a search, and the copying.
	defer stop()
	excerpt := samples.Excerpt(a.Filter.From, a.Filter.To)
	if a.ctx.Err() != nil {
		http.Error(a.response, errTooSlow.Error(), http.StatusServiceUnavailable)
		return
	}
	if excerpt.Size() > remote.MaxBytes {
		refusal := fmt.Sprintf("the samples of that time take more than %d MiB; choose less with --to", remote.MaxBytes>>20)
		http.Error(a.response, refusal, http.StatusUnprocessableEntity)
		return
	}
	a.response.Header().Set("Content-Type", "application/gzip")
	a.response.Header().Set("Content-Length", strconv.FormatInt(excerpt.Size(), 10))
	_, _ = io.Copy(a, excerpt) // The client sees that the answer is short.
}
