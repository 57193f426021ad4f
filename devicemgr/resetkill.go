package devicemgr

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"example.com/gctools/driver"
)

const (
	evictPeriod = 50 * time.Millisecond
	// exitTime is how long a killed holder may take to let go. Freeing much memory is slow, but not slower.
	exitTime = 30 * time.Second
)

// An eviction is one holder's notice.
type eviction struct {
	holder driver.Holder
	warned time.Time
	killed bool
}

// evict ends the holders of the named devices, and attaches. The caller has checked that nothing else is in the
// way, so that no job dies for a reset that is then refused. A process that turns up meanwhile, as a holder's
// child does, gets a grace period of its own.
func (b *batch) evict(ctx context.Context, v *view) (*view, obstacles) {
	request := &b.plan.request
	patience := request.Grace + min(exitTime, request.Timeout)
	deadline := time.Now().Add(patience)
	b.evicted = map[driver.Address]bool{}
	var notices []*eviction
	for ctx.Err() == nil {
		for _, t := range b.tasks {
			if err := t.serveNotices(v.byAddress[t.device.Address], &notices); err != nil {
				return nil, obstacles{{&t.device, err}}
			}
		}
		sleep(ctx, evictPeriod)

		var inTheWay obstacles
		if v, inTheWay = b.lookAndCheck(true); inTheWay != nil {
			return nil, inTheWay
		}
		if inTheWay = b.check(v, false); inTheWay == nil {
			inTheWay = b.attach(v) // the driver may need a moment more than /proc
		}
		if !inTheWay.mayPass() {
			return v, inTheWay
		}
		if time.Now().After(deadline) {
			first := &inTheWay[0]
			first.err = fmt.Errorf("%w, %v after the first signal; if SIGKILL does not end a holder, power-cycle the host",
				first.err, patience)
			return nil, inTheWay
		}
	}
	return nil, nil
}

// serveNotices sends each of a device's holders the signal that is due, once however many devices it has.
func (t *task) serveNotices(d *Device, notices *[]*eviction) error {
	p := t.batch.plan
	for _, holder := range d.Holders {
		t.batch.evicted[d.Address] = true
		if !slices.ContainsFunc(t.result.Killed, holder.Same) {
			holder.CPUSeconds, holder.MemoryBytes = nil, nil
			t.result.Killed = append(t.result.Killed, holder)
		}
	}
	if len(d.Holders) > 0 {
		t.begin()
	}
	for _, holder := range d.Holders {
		i := slices.IndexFunc(*notices, func(n *eviction) bool { return n.holder.Same(holder) })
		signal, name := syscall.SIGTERM, "SIGTERM"
		if i < 0 {
			*notices = append(*notices, &eviction{holder: holder, warned: time.Now()})
		} else if n := (*notices)[i]; !n.killed && time.Since(n.warned) >= p.request.Grace {
			n.killed, signal, name = true, syscall.SIGKILL, "SIGKILL"
		} else {
			continue
		}
		p.report(d, "sending %s to %s", name, holder)
		if err := p.manager.backend.Signal(holder, signal); err != nil {
			return fmt.Errorf("held by %s, and killing that is %w", holder, err)
		}
	}
	return nil
}
