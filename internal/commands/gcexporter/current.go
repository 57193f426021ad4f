package gcexporter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/internal/host"
	"example.com/gctools/telemetry"
)

// A source gives the pages their content. A *telemetry.Sampler is one.
type source interface {
	Snapshot(ctx context.Context, maxAge time.Duration) (*telemetry.Snapshot, error)
	Stuck() bool
}

// A currentSampler is the sampler that has the newest settings. While one replaces another, a scrape waits. It
// therefore never fails for that reason, and never sees energy that the old sampler counted after its last save.
type currentSampler struct {
	replacing sync.RWMutex // locked for writing between withdraw and offer
	host      atomic.Pointer[host.Host]
}

// newCurrentSampler returns one that waits for its first offer.
func newCurrentSampler() *currentSampler {
	c := &currentSampler{}
	c.withdraw()
	return c
}

func (c *currentSampler) offer(h *host.Host) {
	c.host.Store(h)
	c.replacing.Unlock()
}

// withdraw waits for the scrapes that are reading the sampler.
func (c *currentSampler) withdraw() { c.replacing.Lock() }

func (c *currentSampler) Snapshot(ctx context.Context, maxAge time.Duration) (*telemetry.Snapshot, error) {
	c.replacing.RLock()
	defer c.replacing.RUnlock()
	return c.host.Load().Sampler.Snapshot(ctx, maxAge)
}

// Host returns the sampler's host.
func (c *currentSampler) Host() *host.Host {
	c.replacing.RLock()
	defer c.replacing.RUnlock()
	return c.host.Load()
}

func (c *currentSampler) Stuck() bool {
	h := c.host.Load()
	return h != nil && h.Sampler.Stuck()
}
