package gcjobs

import (
	"errors"
	"iter"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A source is this host or a recording.
type source interface {
	store
	// now is what relative times count from.
	now() time.Time
	// chooseDevices limits the answers to the jobs that held any of a list of devices. The filter has its other parts.
	chooseDevices(list string, filter *history.Filter) error
	// unplaced returns the host's jobs that the last answer left out, because their card is not known.
	unplaced() (host string, jobs history.Unplaced)
	// catchUp brings the records up to the present, and reports whether it had to.
	catchUp() (changed bool, err error)
	// gaps returns what the records that have been read lack of a period.
	gaps(history.Period) ([]telemetry.Gap, error)
	close()
}

// A store holds job records.
type store interface {
	jobreport.Records
	Tally(history.Filter, history.By) (*history.Tally, error)
}

// records is a store in memory.
type records []accounting.Job

func (r records) Jobs(filter history.Filter) iter.Seq2[accounting.Job, error] {
	return func(yield func(accounting.Job, error) bool) {
		for i := range r {
			if filter.Matches(&r[i]) && !yield(r[i], nil) {
				return
			}
		}
	}
}

func (r records) Tally(filter history.Filter, by history.By) (*history.Tally, error) {
	return history.TallyOf(r, filter, by), nil
}

// A hostSource reads this host's history. Unless an exporter answers, it looks at the host itself too.
type hostSource struct {
	state *telemetry.Snapshot // nil until it is needed
	store
	c         *urfave.Context
	host      *cli.Host
	history   *history.Reader // nil if there is none that may be read
	noHistory string          // why there is none
	// otherPartition says why the history lacks the partition that the command has chosen, if it does.
	otherPartition string
}

func openHost(c *urfave.Context) (source, error) {
	host, err := cli.OpenWholeHost(c)
	if err != nil {
		return nil, err
	}
	h := &hostSource{c: c, host: host, store: records{}}
	h.history, err = history.Open(c.Context, host.StateDir)
	switch {
	case errors.Is(err, history.ErrNone):
		cli.Note(c, "showing only the jobs that are running now: %v.\n%s", err, howToStart(host))
		h.noHistory = "there is no history"
	case errors.Is(err, history.ErrHidden):
		cli.Note(c, "showing only the jobs that are running now: %v", err)
		h.noHistory = "you may not read the history"
	case err != nil:
		host.Close()
		return nil, err
	default:
		h.store = h.history
		h.noteLimits()
		h.checkPartition()
	}
	return h, nil
}

func howToStart(host *cli.Host) string {
	if host.Simulated || host.Root != "" {
		return "To keep a history of jobs, leave gc-exporter running for this host."
	}
	return "To start it: sudo systemctl enable --now gc-exporter"
}

func (h *hostSource) noteLimits() {
	if h.history.OwnOnly {
		cli.Note(h.c, "showing only your own jobs, because /proc hides other users' processes")
	}
	if h.history.Damage != nil {
		cli.Note(h.c, "%v", h.history.Damage)
	}
	if !h.history.Live && !h.history.Observed.IsZero() {
		cli.Note(h.c, "gc-exporter is not answering; it last looked at %s", words.LocalTime(h.history.Observed))
	}
	if !h.history.Live && !h.history.HasJobs() { // gc-diag alone may have made the history.
		cli.Note(h.c, "showing only the jobs that are running now: no exporter has recorded any.\n%s", howToStart(h.host))
	}
}

// checkPartition finds out whether the exporter watches another partition than the command's.
func (h *hostSource) checkPartition() {
	if !h.history.IsOfOnePartition() {
		return
	}
	s, err := h.snapshot()
	if err != nil {
		cli.Note(h.c, "the history is of one partition, which may not be the chosen one: %v", err)
	} else if why := h.history.OtherPartition(s); why != "" {
		h.otherPartition = why + "; gc-exporter records all partitions if only the controller is named to it"
	}
}

func (h *hostSource) now() time.Time { return time.Now() }

func (h *hostSource) snapshot() (*telemetry.Snapshot, error) {
	var err error
	if h.state == nil { // One is enough for a run.
		h.state, err = h.host.Snapshot(h.c.Context)
	}
	return h.state, err
}

func (h *hostSource) chooseDevices(list string, filter *history.Filter) (err error) {
	isStored := func(string) (bool, error) { return false, nil }
	if h.history != nil {
		isStored = h.history.HasCard
	}
	filter.Devices, err = history.ParseDevices(list, history.OrRecorded(h.host.Host, isStored), h.snapshot)
	return err
}

func (h *hostSource) unplaced() (string, history.Unplaced) {
	if h.history == nil {
		return h.host.Name, history.Unplaced{}
	}
	return h.host.Name, h.history.UnplacedJobs()
}

func (h *hostSource) catchUp() (changed bool, err error) {
	if h.history != nil && h.history.Live && h.otherPartition == "" {
		return false, nil
	}
	s, err := h.snapshot()
	if err != nil {
		return false, err
	}
	h.noteUnknown(s)
	if h.history != nil {
		h.history.CatchUp(s)
		return true, nil
	}
	if len(s.Devices) == 0 && (!s.AllPartitions || s.SDKError() != "") {
		return false, h.host.NoIPUs(&s.Host)
	}
	var tracker accounting.Tracker
	tracker.Observe(s)
	h.store = records(tracker.Running())
	return true, nil
}

// noteUnknown says which IPUs may have a job that is not shown.
func (h *hostSource) noteUnknown(s *telemetry.Snapshot) {
	for _, part := range s.EachPartition() {
		var ids []int
		var reason, where string
		for i := range part.Devices {
			if d := &part.Devices[i]; d.Use == driver.Unknown {
				ids = append(ids, d.ID)
				reason = d.Reason
			}
		}
		if s.AllPartitions {
			where = " in partition " + part.Partitions[0].Name
		}
		if len(ids) > 0 {
			cli.Note(h.c, "the use of IPU %s%s is unknown: %s", devicemgr.FormatIDs(ids), where, reason)
		}
	}
}

func (h *hostSource) gaps(period history.Period) ([]telemetry.Gap, error) {
	allTime := func(reason string) []telemetry.Gap {
		all := telemetry.NewGap(h.host.Name, time.Time{}, h.now(), reason)
		return telemetry.GapsWithin([]telemetry.Gap{all}, period.From, period.To)
	}
	if h.history == nil {
		return allTime(h.noHistory), nil
	}
	gaps, err := h.history.Gaps(h.host.Name, history.OfJobs, period)
	if h.otherPartition != "" {
		gaps = append(gaps, allTime(h.otherPartition)...)
	}
	return gaps, err
}

func (h *hostSource) close() {
	if h.history != nil {
		h.history.Close()
	}
	h.host.Close()
}
