package gcmonitor

import (
	"cmp"
	"errors"
	"os"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/words"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
)

// chartLead is how much earlier than --from a replay may look, to fill its charts.
const chartLead = 30 * time.Minute

// A past is the period of a host's history that --from and --to choose.
type past struct {
	period  history.Period
	now     time.Time
	samples *recording.File // those of the period, and maybe more; nil if there are none
}

// A hostHistory is this host's history.
type hostHistory struct {
	past
	host   *cli.Host
	reader *history.Reader
}

func newPast(times cli.TimeRange) (h past, err error) {
	h.now = time.Now()
	h.period.From, h.period.To, err = times.At(h.now)
	return h, err
}

func openHistory(c *urfave.Context, times cli.TimeRange) (h *hostHistory, err error) {
	h = &hostHistory{}
	h.past, err = newPast(times)
	if err != nil {
		return nil, err
	}
	h.host, err = cli.OpenWholeHost(c)
	if err != nil {
		return nil, err
	}
	h.reader, err = history.Open(c.Context, h.host.StateDir)
	if err == nil {
		err = h.openSamples()
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *hostHistory) openSamples() error {
	wider := h.period
	if !wider.From.IsZero() {
		wider.From = wider.From.Add(-chartLead)
	}
	paths, err := h.reader.SampleFiles(wider)
	if err != nil {
		return err
	}
	h.samples, err = recording.OpenSeries(paths)
	if errors.Is(err, recording.ErrNoSnapshots) {
		return nil
	}
	return err
}

// close ignores errors, since everything was only read.
func (h *hostHistory) close() {
	if h.samples != nil {
		_ = h.samples.Close()
	}
	if h.reader != nil {
		_ = h.reader.Close()
	}
	_ = h.host.Close()
}

// end returns the end of the period, which is never in the future.
func (h *past) end() time.Time {
	if h.period.To.IsZero() || h.period.To.After(h.now) {
		return h.now
	}
	return h.period.To
}

// replayHistory is --from without --replay.
func replayHistory(c *urfave.Context, times cli.TimeRange, live bool, p *printer) error {
	h, err := openHistory(c, times)
	if err != nil {
		return err
	}
	defer h.close()
	shown, holes, err := h.replay(c, live, p)
	if err != nil {
		return err
	}
	gaps, err := h.reader.Gaps(h.host.Name, history.OfEvents, shown)
	noteGaps(c, history.SampleGaps(h.host.Name, gaps, holes), false)
	return err
}

// replay plays the samples. It returns the period that it has shown, and the parts of that which have no samples.
func (h *past) replay(c *urfave.Context, live bool, p *printer) (shown history.Period, holes []telemetry.Gap, err error) {
	var part clip
	found := false
	if h.samples != nil {
		h.samples.Interval = history.SamplePeriod
		from := h.period.From
		if from.Before(h.samples.First.Time) {
			from = time.Time{} // this saves a search of every file
		}
		part, found = findClip(h.samples, from, h.period.To)
	}
	if !found {
		return shown, nil, h.errNoSamples()
	}
	err = part.play(c, live, p)
	if err != nil {
		return shown, nil, err
	}
	first := part.file.At(part.offset).Time
	shown = history.Period{From: h.period.From, To: h.end()}
	if c.Bool("once") || c.IsSet("count") {
		shown.To = cmp.Or(part.stream.Latest(), first)
	}
	holes = append(part.stream.Gaps(time.Time{}, time.Time{}),
		telemetry.NewGap("", cmp.Or(shown.From, first), first, ""),
		telemetry.NewGap("", part.file.Last.Time, shown.To, ""))
	return shown, holes, nil
}

func (h *past) errNoSamples() error {
	if h.period.From.After(h.now) {
		return cli.ExitUsage.Errorf("--from: %s is in the future", words.LocalTime(h.period.From))
	}
	const why = "that time was not observed, or its samples have been pruned"
	return cli.ExitUsage.Errorf("the history has no sample from %s to %s: %s; gc-monitor --events and gc-jobs may go back further",
		words.LocalTime(h.period.From), words.LocalTime(h.end()), why)
}

// printHostEvents is --events without --replay.
func printHostEvents(c *urfave.Context, times cli.TimeRange) error {
	h, err := openHistory(c, times)
	if err != nil {
		return err
	}
	defer h.close()
	p := newEventPrinter(c, h.period)
	p.allPartitions = h.host.Partitions != nil || h.samples != nil && h.samples.Last.AllPartitions
	err = p.chooseDevices(func(item string) ([]devicemgr.Target, error) { return h.selectDevices(c, item) })
	if err != nil {
		return err
	}
	for _, serial := range p.devices.Serials {
		listing := func() (*telemetry.Snapshot, error) { return h.host.Listing(c.Context) }
		if _, err := history.ParseDevices(serial, history.OrRecorded(h.host.Host, h.reader.HasCard), listing); err != nil {
			return err
		}
	}
	if h.host.Simulated {
		cli.NoteSimulated(c, h.host.Name)
	}

	p.gaps, err = h.reader.Gaps(h.host.Name, history.OfEvents, h.period)
	if err != nil {
		return err
	}
	for event, err := range h.reader.Events(h.period) {
		if err != nil || c.Err() != nil {
			return errors.Join(err, p.flush(), c.Err())
		}
		if p.lacksSerial(&event) {
			event.Serial = h.reader.SerialAt(event.Address, event.Time)
		}
		p.print(event)
	}
	p.gaps, err = h.reader.Gaps(h.host.Name, history.OfEvents, h.period) // again, for the damage that was met
	return errors.Join(err, p.finish(h.host.Name))
}

// selectDevices prefers a stored sample to the host itself, which may have a slow SDK, or have lost the IPU.
func (h *hostHistory) selectDevices(c *urfave.Context, item string) ([]devicemgr.Target, error) {
	if h.samples != nil {
		return selectInAny(item, inChosenPartition(c, h.samples.Last.Snapshot), inChosenPartition(c, h.samples.First.Snapshot))
	}
	view, err := h.host.Listing(c.Context)
	if err != nil {
		return nil, err
	}
	return view.Select(item)
}

// inChosenPartition narrows a sample of all partitions to the one that the environment chooses, if there is one.
func inChosenPartition(c *urfave.Context, s *telemetry.Snapshot) *telemetry.Snapshot {
	chosen := os.Getenv(sdk.PartitionVariable)
	if !s.AllPartitions || chosen == "" || c.Bool("all-partitions") {
		return s
	}
	return s.WithHost(s.In(chosen))
}
