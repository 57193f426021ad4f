package devicemgr

import (
	"context"
	"sync"
	"time"

	"example.com/gctools/driver"
)

// A view is the host as a reset saw it.
type view struct {
	Host
	byAddress map[driver.Address]*Device
}

// An observer looks at the host for all the batches of a plan. Those that ask at once share one look, so that
// resetting many devices costs a few surveys rather than one each.
type observer struct {
	manager *Manager

	mu                     sync.Mutex
	last                   *view
	looked, glanced, asked time.Time // when the last look, look or glance, and call of the SDK began
	sdkFailing             bool      // from the start; it is not waited for again
}

// first is the only look that an interrupt cuts short. The later ones must be right for whoever shares them.
func (o *observer) first(ctx context.Context) (*view, error) {
	if err := o.survey(ctx, driver.Thorough, true); err != nil {
		return nil, err
	}
	o.sdkFailing = o.last.SDKError() != ""
	return o.last, ctx.Err()
}

// look returns a view, all of which was gathered after the call.
func (o *observer) look() (*view, error) {
	called := time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	if began := time.Now(); !o.looked.After(called) {
		if err := o.survey(context.Background(), driver.Thorough, true); err != nil {
			return nil, err
		}
		o.looked = began
	}
	return o.last, nil
}

// glance returns a recent view, cheaply enough for a long wait. Nothing may be done on its word alone.
func (o *observer) glance() *view {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.glanced) > retryPeriod/2 {
		_ = o.survey(context.Background(), driver.Changes, time.Since(o.asked) > InventoryPeriod) // the next look will tell
	}
	return o.last
}

func (o *observer) survey(ctx context.Context, search driver.Search, askSDK bool) error {
	o.glanced = time.Now()
	host, err := o.manager.survey(ctx, search, askSDK && !o.sdkFailing)
	if err != nil {
		return err
	}
	if askSDK {
		o.asked = time.Now()
	}
	v := &view{Host: host, byAddress: map[driver.Address]*Device{}}
	for i := range v.Devices {
		v.byAddress[v.Devices[i].Address] = &v.Devices[i]
	}
	o.last = v
	return nil
}
