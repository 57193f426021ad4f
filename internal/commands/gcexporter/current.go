package gcexporter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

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
	sampler   atomic.Pointer[telemetry.Sampler]
}

// newCurrentSampler returns one that waits for its first offer.
func newCurrentSampler() *currentSampler {
	c := &currentSampler{}
	c.withdraw()
	return c
}

func (c *currentSampler) offer(sampler *telemetry.Sampler) {
	c.sampler.Store(sampler)
	c.replacing.Unlock()
}

// withdraw waits for the scrapes that are reading the sampler.
func (c *currentSampler) withdraw() { c.replacing.Lock() }

func (c *currentSampler) Snapshot(ctx context.Context, maxAge time.Duration) (*telemetry.Snapshot, error) {
	c.replacing.RLock()
	defer c.replacing.RUnlock()
	return c.sampler.Load().Snapshot(ctx, maxAge)
}

func (c *currentSampler) Stuck() bool {
	sampler := c.sampler.Load()
	return sampler != nil && sampler.Stuck()
}
