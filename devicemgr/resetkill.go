package devicemgr

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"example.com/gctools/driver"
)

const (
	evictPeriod = 50 * time.Millisecond
	// exitTime is how long a killed holder may take to let go, as when it has much memory to free.
	exitTime = 30 * time.Second
)

// evict ends the holders of the named devices, and attaches. The caller has checked that nothing else is in the
// way, so that no job dies for a reset that is then refused. A process that turns up meanwhile, as a holder's
// child does, gets a grace period of its own.
func (b *batch) evict(ctx context.Context, v *view) (*view, obstacles) {
	request := &b.plan.request
	patience := request.Grace + min(exitTime, request.Timeout)
	deadline := time.Now().Add(patience)
	b.evicted = map[driver.Address]bool{}
	for ctx.Err() == nil {
		for _, t := range b.tasks {
			if err := t.signalHolders(v.byAddress[t.device.Address]); err != nil {
				return nil, obstacles{{&t.device, err}}
			}
		}
		sleep(ctx, evictPeriod)

		var inTheWay obstacles
		v, inTheWay = b.lookAndCheck(false)
		if inTheWay == nil {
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

// signalHolders sends each of a device's holders the signal that is due. A foreign one can only be waited for: it
// is how a holder looks that has ended, while the SDK still names it.
func (t *task) signalHolders(d *Device) error {
	p := t.batch.plan
	holders := slices.DeleteFunc(slices.Clone(d.Holders), func(h driver.Holder) bool {
		return h.Foreign || h.PID == os.Getpid()
	})
	for _, holder := range holders {
		t.batch.evicted[d.Address] = true
		if !slices.ContainsFunc(t.result.Killed, holder.Same) {
			holder.CPUSeconds = nil
			holder.MemoryBytes = nil
			t.result.Killed = append(t.result.Killed, holder)
		}
	}
	for _, holder := range holders {
		t.begin()
		if signal, name := p.notices.due(holder, p.request.Grace); signal != 0 {
			p.report(d, "sending %s to %s", name, holder)
			if err := p.manager.backend.Signal(holder, signal); err != nil {
				return cannotKill(holder, err)
			}
		}
	}
	return nil
}

func cannotKill(holder driver.Holder, err error) error {
	return fmt.Errorf("held by %s, and killing that is %w", holder, err)
}

// notices are the signals sent so far. A job gets each once however many devices it has, since many take a second
// SIGTERM for an order to quit without saving.
type notices struct {
	mu   sync.Mutex
	sent []notice
}

type notice struct {
	holder driver.Holder
	warned time.Time
	killed bool
}

// due returns the signal to send now, or 0.
func (n *notices) due(holder driver.Holder, grace time.Duration) (signal syscall.Signal, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch i := slices.IndexFunc(n.sent, func(sent notice) bool { return sent.holder.Same(holder) }); {
	case i < 0:
		n.sent = append(n.sent, notice{holder: holder, warned: time.Now()})
		return syscall.SIGTERM, "SIGTERM"
	case !n.sent[i].killed && time.Since(n.sent[i].warned) >= grace:
		n.sent[i].killed = true
		return syscall.SIGKILL, "SIGKILL"
	}
	return 0, ""
}
