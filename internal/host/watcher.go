package host

import (
	"context"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// A Watcher is Host.Snapshot for a command that asks again and again. It samples the host itself only while the
// exporter cannot answer for it. No IPU changes its id or loses its row. It is not safe for concurrent use.
type Watcher struct {
	host *Host
	ctx  context.Context

	stopSampling func() // nil unless it is sampling
	last         *telemetry.Snapshot
}

// Watch returns a watcher that works until the context ends. Close it when done.
func (h *Host) Watch(ctx context.Context) *Watcher { return &Watcher{host: h, ctx: ctx} }

// Close stops the sampling, and waits until any SDK tool that was running has been killed.
func (w *Watcher) Close() {
	if w.stopSampling != nil {
		w.stopSampling()
		w.stopSampling = nil
	}
}

// Snapshot is the cheapest look. Its holders may be a few seconds old.
func (w *Watcher) Snapshot(ctx context.Context) (*telemetry.Snapshot, error) {
	return w.look(ctx, driver.Changes, func() {})
}

// Look is Snapshot after a search for holders, which is either driver.Changes or driver.Current. The second is for
// giving IPUs out, so it asks the SDK again if only an old answer calls one idle.
func (w *Watcher) Look(ctx context.Context, search driver.Search) (*telemetry.Snapshot, error) {
	s, err := w.look(ctx, search, func() {
		if search == driver.Current {
			_ = w.host.Observer().List(ctx) // A failure shows in the snapshot's sources.
		}
		w.host.Observer().FindHolders(ctx, search)
	})
	if err == nil && search == driver.Current && s.HasOldIdle(time.Now()) {
		return w.Survey(ctx)
	}
	return s, err
}

// Survey waits for a new answer from every source, including the SDK.
func (w *Watcher) Survey(ctx context.Context) (*telemetry.Snapshot, error) {
	return w.follow(w.host.Survey(ctx))
}

func (w *Watcher) look(ctx context.Context, search driver.Search, findHolders func()) (*telemetry.Snapshot, error) {
	answer := w.host.fromExporter(ctx, search)
	theirs := answer.Snapshot
	// Every reset puts the exporter behind for a few seconds. An SDK call of our own would end no sooner.
	if answer.Lacks == "" || answer.Behind && search == driver.Changes && w.last != nil {
		w.Close()
		return w.follow(theirs, nil)
	}
	if w.stopSampling == nil {
		hasOldAnswers := w.host.Sampler.HasSampled()
		w.stopSampling = w.host.Sampler.Start(w.ctx)
		if hasOldAnswers {
			return w.follow(w.host.survey(ctx, theirs))
		}
	} else {
		findHolders()
	}
	return w.follow(w.host.sample(ctx, theirs))
}

// follow makes a snapshot continue the last, whichever source each came from.
func (w *Watcher) follow(s *telemetry.Snapshot, err error) (*telemetry.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	if w.last != nil && !s.AllPartitions && !s.IsWholePartition() && !s.HasIDsOf(&w.last.Host) {
		s = s.WithHost(s.WithIDsOf(&w.last.Host))
	}
	if w.last != nil && s.Sources.Holders.FromExporter != w.last.Sources.Holders.FromExporter {
		s = s.WithoutEnergy() // The two sources count from different starts.
	}
	w.last = s
	return s, nil
}
