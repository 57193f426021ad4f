package kubelet

import (
	"context"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

const (
	// watchPeriod is how often the IPUs are read and the holders looked for. The second also fetches the exporter's
	// findings, so this is about the longest that a finding takes to reach the kubelet.
	watchPeriod = 1500 * time.Millisecond
	// busPeriod is how often new cards are looked for. A card that goes is noticed by reading it.
	busPeriod = 4 * watchPeriod
)

// watch keeps the manager's sources fresh until the context ends, and calls updated after each answer. Each source
// has a goroutine, so that a slow one delays no other. A telemetry.Sampler does the same, but more slowly, and
// without telling anyone.
func watch(ctx context.Context, manager *devicemgr.Manager, updated func()) {
	var loops sync.WaitGroup
	began := time.Now()
	every := func(period time.Duration, ask func()) {
		loops.Go(func() {
			for {
				// The loops wake at the same moments, because waking up costs processor time too.
				select {
				case <-time.After(period - time.Since(began)%watchPeriod):
					ask()
					updated()
				case <-ctx.Done():
					return
				}
			}
		})
	}
	every(watchPeriod, func() { manager.Read(ctx) })
	every(watchPeriod, func() { manager.FindHolders(ctx, driver.Changes) })
	every(busPeriod, func() { _ = manager.List(ctx) }) // If it fails, the last listing stays.
	every(devicemgr.InventoryPeriod.Truncate(watchPeriod), func() {
		sdk := manager.Host().Sources.SDK
		if sdk != nil && !sdk.FromExporter {
			manager.Inventory(ctx)
		}
	})
	loops.Wait()
}
