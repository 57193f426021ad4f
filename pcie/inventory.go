package pcie

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
)

// A claim is what the SDK says of a device's use.
type claim struct {
	node   string
	holder *driver.Holder // as the SDK names it, unchecked; nil if it names none
	local  *driver.Holder // the process of this host that matched it when the SDK answered

	attachedFrom string // on a Pod
	doubt        string // why the SDK's naming no holder proves nothing
}

// Inventory runs the SDK's gc-inventory, and remembers for Holders which processes it names.
func (b *Backend) Inventory(ctx context.Context) ([]driver.Report, error) {
	entries, err := b.inventory(ctx)
	var claims map[driver.Address]claim
	if err == nil {
		claims = b.claimsOf(ctx, entries)
	}
	b.mu.Lock()
	b.claims = claims
	b.mu.Unlock()
	return sdk.Reports(entries), err
}

func (b *Backend) inventory(ctx context.Context) ([]sdk.Entry, error) {
	if b.sdk == nil {
		return nil, fmt.Errorf("%w: no SDK", driver.ErrUnsupported)
	}
	ended := b.finder.Overlook()
	entries, err := b.sdk.Inventory(ctx)
	ended(err == nil)
	return entries, err
}

func (b *Backend) claimsOf(ctx context.Context, entries []sdk.Entry) map[driver.Address]claim {
	var elsewhere map[int]string
	var doubt string
	if sdk.HasPod(entries) {
		var err error
		if elsewhere, err = b.sdk.AttachedElsewhere(ctx); err != nil {
			doubt = fmt.Sprintf("another host may have it: %v", err)
		}
	}
	claims := make(map[driver.Address]claim, len(entries))
	for _, entry := range entries {
		c := claim{node: entry.Device.Node, holder: entry.Holder}
		if entry.Device.Address.Remote() {
			c.attachedFrom, c.doubt = elsewhere[entry.ID], doubt
		}
		if c.holder != nil && c.attachedFrom == "" {
			if process, ok := b.finder.Process(ctx, c.holder.PID); ok && matches(*c.holder, process) {
				c.local = &process
			}
		}
		claims[entry.Device.Address] = c
	}
	return claims
}

// matches reports whether a process of this host is the one that the SDK names, and not one with the same pid.
func matches(named, process driver.Holder) bool {
	const slack = time.Minute // for a clock that was set meanwhile
	sameCommand := named.Command != "" && process.Command != "" &&
		(strings.HasPrefix(named.Command, process.Command) || strings.HasPrefix(process.Command, named.Command))
	sameUser := named.User == "" || named.User == process.User
	startedInTime := named.Started.IsZero() || process.Started.Before(named.Started.Add(slack))
	return sameCommand && sameUser && startedInTime
}

func (b *Backend) currentClaims() map[driver.Address]claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.claims
}
