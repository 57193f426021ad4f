package gcmonitor

import (
	"context"
	"errors"
	"io"
	"log"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/dashboard"
	"example.com/gctools/internal/recording"
	"example.com/gctools/internal/remote"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

const (
	// forever is a count.
	forever = 0
	// fewProcessors leave one for the keys while snapshots are decoded.
	fewProcessors = 4
)

// A watcher asks this host or some others for snapshots, and records them if it is to.
type watcher struct {
	interval time.Duration

	local  *cli.Host // nil if there are others
	others []remote.Host
	client *remote.Client

	recording *recording.Writer // may be nil
	mu        sync.Mutex
	recorded  []string // the name under which each host is recorded
}

func newWatcher(c *urfave.Context) (w *watcher, err error) {
	w = &watcher{interval: cli.Duration(c, "interval")}
	if c.IsSet("host") || c.IsSet("hosts-file") {
		err = w.openOthers(c)
	} else {
		w.local, err = cli.OpenHost(c)
	}
	if err != nil || !c.IsSet("record") {
		return w, err
	}
	w.recording, err = recording.Append(c.String("record"))
	if err != nil {
		return w, errors.Join(err, w.close(c))
	}
	if w.recording.FoundDamage {
		cli.Note(c, "%s has a line that is cut off or damaged; it is kept, and a replay skips it", c.String("record"))
	}
	return w, nil
}

func (w *watcher) openOthers(c *urfave.Context) (err error) {
	useProcessors(fewProcessors)
	log.SetOutput(io.Discard) // net/http logs a host's misbehaviour, which would land in the dashboard
	options := remote.Options{CAFile: c.String("ca-file"), User: c.String("user")}
	secure := options != remote.Options{} // a password goes in the clear only to a host given with http://
	if c.IsSet("hosts-file") {
		w.others, err = remote.ReadHosts(c.String("hosts-file"), secure)
		if err != nil {
			return err
		}
	}
	for _, list := range c.StringSlice("host") {
		if strings.Contains(list, "@") { // a password may hold a comma, and no part of it may be repeated
			list = "@"
		}
		for text := range strings.SplitSeq(list, ",") {
			host, err := remote.ParseHost(text, secure)
			if err != nil {
				return cli.ExitUsage.Errorf("--host: %w", err)
			}
			w.others = append(w.others, host)
		}
	}
	w.others = remote.Distinct(w.others)
	if len(w.others) > remote.MaxHosts {
		return cli.ExitUsage.Errorf("%d hosts are more than the limit of %d", len(w.others), remote.MaxHosts)
	}
	if c.IsSet("password-file") {
		const maxPassword = 4096
		text, err := userfile.Read(c.String("password-file"), maxPassword)
		if err != nil {
			return err
		}
		options.Password = strings.TrimRight(string(text), "\r\n")
	}
	w.client, err = remote.NewClient(options)
	return err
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

// names has one for each host, which is "" for this one.
func (w *watcher) names() []string {
	names := make([]string, max(len(w.others), 1))
	for i, host := range w.others {
		names[i] = host.Name
	}
	return names
}

// watch asks each host so many times, each at its own pace. It calls deliver from one goroutine for each, and
// ends early if that fails, or if this host has no IPUs to watch. The end of the context is no error.
func (w *watcher) watch(ctx context.Context, count int, deliver func(dashboard.Answer) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if w.local != nil && count != 1 {
		defer w.local.Sampler.Start(ctx)()
	}
	var failure error
	var failed sync.Once
	var hosts sync.WaitGroup
	for i := range w.names() {
		hosts.Go(func() {
			if err := w.watchHost(ctx, i, count, deliver); err != nil {
				failed.Do(func() { failure = err })
				stop()
			}
		})
	}
	hosts.Wait()
	return failure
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
		case w.local != nil && len(answer.Snapshot.Devices) == 0:
			return &noIPUsError{w.local.NoIPUs(&answer.Snapshot.Host), answer.Snapshot}
		case w.recording != nil && answer.Err == nil:
			answer.RecordErr = w.record(host, answer.Snapshot)
		}
		if err := deliver(answer); err != nil || asked == count {
			return err
		}
		if asked == 1 {
			w.settleDown(ctx, host)
			ticks = time.Tick(w.interval)
		}
		wait(ctx, ticks)
	}
}

// settleDown follows a host's first snapshot, which alone is in a hurry.
func (w *watcher) settleDown(ctx context.Context, host int) {
	if w.local == nil { // many hosts take turns, or their answers would all need the processor at one moment
		wait(ctx, time.After(min(w.interval, time.Second)*time.Duration(host)/time.Duration(len(w.others))))
	} else { // a second thread would cost more in being woken than it saves
		useProcessors(1)
	}
}

func wait(ctx context.Context, until <-chan time.Time) {
	select {
	case <-until:
	case <-ctx.Done():
	}
}

// useProcessors sets a limit, since Go's memory grows with the host's cores.
func useProcessors(most int) { runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), most)) }

func (w *watcher) ask(ctx context.Context, host int) dashboard.Answer {
	answer := dashboard.Answer{Host: host}
	start := time.Now()
	if w.local != nil {
		answer.Snapshot, answer.Err = w.local.Sampler.Snapshot(ctx, 0)
	} else {
		answer.Snapshot, answer.Err = w.client.Snapshot(ctx, w.others[host])
	}
	answer.Took = time.Since(start)
	return answer
}

// record gives each host a name of its own for good, since a replay knows them by nothing else.
func (w *watcher) record(host int, s *telemetry.Snapshot) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recorded == nil {
		w.recorded = make([]string, len(w.names()))
	}
	if w.recorded[host] == "" {
		name := s.HostName
		if w.local == nil && slices.Contains(w.recorded, name) {
			name = strings.TrimSpace(name + " at " + w.others[host].Name)
		}
		w.recorded[host] = name
	}
	named := *s
	named.HostName = w.recorded[host]
	return w.recording.Write(&named)
}
