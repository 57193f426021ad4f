package gcmonitor

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/view/dashboard"
	"example.com/gctools/telemetry"
)

const (
	// forever is the count that means "until stopped".
	forever = 0
	// decodeProcessors is enough processors to handle keys while snapshots are decoded.
	decodeProcessors = 4
	// statusPeriod makes the dashboard read links and error counters in every fifth snapshot at the default interval.
	statusPeriod = 4500 * time.Millisecond
)

// A watcher asks the local host or some remote hosts for snapshots, and records them if --record is given.
type watcher struct {
	interval time.Duration

	local   *cli.Host // nil if remote hosts are watched
	remotes []remote.Host
	client  *remote.Client
	look    func(context.Context) (*telemetry.Snapshot, error) // at the local host

	recording     *recording.Writer // may be nil
	mu            sync.Mutex
	recordedNames []string // the name under which each host is recorded
}

func newWatcher(c *urfave.Context, live bool) (w *watcher, err error) {
	w = &watcher{interval: cli.Duration(c, "interval")}
	if remoteflags.Given(c) {
		limitProcessors(decodeProcessors)
		w.client, w.remotes, err = remoteflags.Open(c)
	} else {
		var options host.Options
		if live && !c.IsSet("record") {
			options.StatusPeriod = statusPeriod
		}
		w.local, err = cli.OpenHostWith(c, options)
	}
	if err != nil || !c.IsSet("record") {
		return w, err
	}
	surviveHangUp()
	w.recording, err = recording.Append(c.String("record"))
	if err != nil {
		return w, errors.Join(err, w.close(c))
	}
	if w.recording.FoundDamage {
		cli.Note(c, "%s has a line that is cut off or damaged; it is kept, and a replay skips it", c.String("record"))
	}
	return w, nil
}

func (w *watcher) close(c *urfave.Context) (err error) {
	if w.recording != nil {
		if count := w.recording.Shortened(); count > 0 {
			cli.Note(c, "too many holders for one line: some are left out of %d of the recorded snapshots", count)
		}
		err = w.recording.Close()
	}
	if w.local != nil {
		_ = w.local.Close() // it was only read
	}
	return err
}

// names returns the name of each host. That of the local host is "".
func (w *watcher) names() []string {
	names := make([]string, max(len(w.remotes), 1))
	for i, host := range w.remotes {
		names[i] = host.Name
	}
	return names
}

// watch asks each host for count snapshots, and calls deliver from one goroutine for each host. It ends early if
// deliver fails, or if the local host has no IPUs. The end of the context is not an error.
func (w *watcher) watch(ctx context.Context, count int, deliver func(dashboard.Answer) error) error {
	hosts, ctx := errgroup.WithContext(ctx)
	if w.local != nil && count != 1 {
		watcher := w.local.Watch(ctx)
		defer watcher.Close()
		w.look = watcher.Snapshot
	} else if w.local != nil {
		w.look = w.local.Snapshot
	}
	for i := range w.names() {
		hosts.Go(func() error { return w.watchHost(ctx, i, count, deliver) })
	}
	return hosts.Wait()
}

func (w *watcher) watchHost(ctx context.Context, host, count int, deliver func(dashboard.Answer) error) error {
	var ticks <-chan time.Time
	for asked := 1; ; asked++ {
		answer := w.ask(ctx, host)
		switch {
		case ctx.Err() != nil:
			return nil
		case w.local != nil && answer.Err != nil:
			return answer.Err
		case w.local != nil && len(answer.Snapshot.Devices) == 0 && (count == 1 || !answer.Snapshot.AllPartitions):
			return &noIPUsError{w.local.NoIPUs(&answer.Snapshot.Host), answer.Snapshot}
		case w.recording != nil && answer.Err == nil:
			answer.RecordErr = w.record(host, answer.Snapshot)
		}
		if err := deliver(answer); err != nil || asked == count {
			return err
		}
		if asked == 1 {
			w.prepareToRepeat(ctx, host)
			ticks = time.Tick(w.interval)
		}
		wait(ctx, ticks)
	}
}

// prepareToRepeat is called after a host's first snapshot. From then on, low CPU use matters more than speed.
func (w *watcher) prepareToRepeat(ctx context.Context, host int) {
	if w.local != nil {
		limitProcessors(1) // waking a second thread would cost more CPU than it saves
		return
	}
	// Spread the requests over the interval, so that the answers are not all decoded at the same moment.
	delay := min(w.interval, time.Second) * time.Duration(host) / time.Duration(len(w.remotes))
	wait(ctx, time.After(delay))
}

func wait(ctx context.Context, until <-chan time.Time) {
	select {
	case <-until:
	case <-ctx.Done():
	}
}

// limitProcessors lowers GOMAXPROCS, because the Go runtime's memory grows with the number of processors.
func limitProcessors(limit int) { runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), limit)) }

func (w *watcher) ask(ctx context.Context, host int) dashboard.Answer {
	answer := dashboard.Answer{Host: host}
	start := time.Now()
	if w.local != nil {
		answer.Snapshot, answer.Err = w.look(ctx)
	} else {
		answer.Snapshot, answer.Err = w.client.Snapshot(ctx, w.remotes[host])
	}
	answer.Took = time.Since(start)
	return answer
}

// record writes a snapshot under a name that is unique to its host and never changes, because a replay tells hosts
// apart only by name.
func (w *watcher) record(host int, s *telemetry.Snapshot) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recordedNames == nil {
		w.recordedNames = make([]string, len(w.names()))
	}
	if w.recordedNames[host] == "" {
		name := s.HostName
		if w.local == nil && slices.Contains(w.recordedNames, name) {
			name = strings.TrimSpace(name + " at " + w.remotes[host].Name)
		}
		w.recordedNames[host] = name
	}
	named := *s
	named.HostName = w.recordedNames[host]
	return w.recording.Write(&named)
}
