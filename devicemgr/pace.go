package devicemgr

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
)

// This file paces the calls of the SDK by the processor time that they take.

const (
	// InventoryPeriod is how often a program that keeps watching asks the SDK, if that is cheap enough.
	InventoryPeriod = 5 * time.Second
	// longestRest leaves time for the next tick, so that the SDK is asked once a minute whatever it costs.
	longestRest = time.Minute - InventoryPeriod
	// lastTick is the latest time after a call at which that tick comes, since it may be a little late.
	lastTick = time.Minute - time.Second

	// The shares of a core that the SDK may take: on a host of cards that are all known to be idle, and on any other.
	idleShare = 0.02
	busyShare = 0.2
)

// restFor returns the time between calls that keeps their cost within a share of a core.
func restFor(cost time.Duration, share float64) time.Duration {
	return min(time.Duration(float64(cost)/share), longestRest)
}

// FollowSDK asks the SDK again and again until the context ends. If that is costly, it asks less often, but at once
// when FindHolders has seen a job come or go, a reset, or a change on the bus.
func (m *Manager) FollowSDK(ctx context.Context) { m.followSDK(ctx, 0) }

// followSDK shortens its first rest by a share from 0 to 1, so that costly calls for many partitions do not coincide.
func (m *Manager) followSDK(ctx context.Context, headStart float64) {
	began := time.Now()
	m.mu.Lock()
	m.following = true
	m.mu.Unlock()
	m.planRest(true)
	for {
		// Waking up costs about as much as the work, so this wakes at the same moment as other loops do.
		tick := time.After(min(InventoryPeriod-time.Since(began)%time.Second, m.untilLastTick()))
		if !m.awaitTurn(ctx, tick) {
			return
		}
		rest, rested := m.planRest(false)
		if rested.Seconds() >= (1-headStart)*rest.Seconds() || m.hasNews() {
			headStart = 0
			m.Inventory(ctx)
			m.planRest(true)
		}
	}
}

// untilLastTick returns how long the next tick may take at most.
func (m *Manager) untilLastTick() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if left := lastTick - time.Since(m.sdkAsked); left > 0 {
		return left
	}
	return InventoryPeriod // The last call took longer than that, or there was none.
}

// awaitTurn waits for the tick, or for news that cuts a rest short. It returns false if the context ends first.
func (m *Manager) awaitTurn(ctx context.Context, tick <-chan time.Time) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-tick:
			return true
		case <-m.searched:
			if m.isPaced() && m.hasNews() {
				return true
			}
		}
	}
}

// planRest returns how long the SDK must rest, and how long it has rested. It keeps the longest rest since the last
// answer in PacedSeconds, so that this answer does not count as too old meanwhile.
func (m *Manager) planRest(afterCall bool) (rest, rested time.Duration) {
	cost := m.costOfRound()
	m.mu.Lock()
	defer m.mu.Unlock()
	sdk := m.sources.SDK
	if sdk == nil {
		return 0, 0
	}
	rest = restFor(cost, m.allowedShare())
	if afterCall {
		sdk.PacedSeconds = 0
	}
	if rest > InventoryPeriod {
		sdk.PacedSeconds = max(sdk.PacedSeconds, rest.Round(time.Second).Seconds())
	}
	return rest, time.Since(m.sdkAsked)
}

// ownCost returns the processor time of the last call of the SDK.
func (m *Manager) ownCost() time.Duration { return time.Duration(m.sdkCost.Load()) }

func (m *Manager) allowedShare() float64 {
	mayBeInUse := func(e *entry) bool {
		usage := m.usage[e.address]
		isKnownIdle := usage.Use == driver.Idle && usage.Unconfirmed == ""
		return e.address.Remote() || (e.listed || e.report != nil) && !isKnownIdle
	}
	if len(m.entries) == 0 || slices.ContainsFunc(m.entries, mayBeInUse) {
		return busyShare
	}
	return idleShare
}

func (m *Manager) isPaced() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sources.SDK != nil && m.sources.SDK.PacedSeconds > 0
}

// hasNews reports whether something has happened on this host since the SDK was last asked.
func (m *Manager) hasNews() bool {
	logged := m.resetLogTime()
	m.mu.Lock()
	defer m.mu.Unlock()
	cameBack := func(e *entry) bool { return e.cameBack.After(m.sdkAsked) }
	return m.changed.After(m.sdkAsked) || m.resetSeen.After(m.sdkAsked) || !logged.Equal(m.resetsLogged) ||
		slices.ContainsFunc(m.entries, cameBack)
}

// resetLogTime returns when the reset log last changed, or the zero time if there is none.
func (m *Manager) resetLogTime() time.Time {
	log, err := os.Stat(filepath.Join(m.options.StateDir, resetlog.FileName))
	if err != nil {
		return time.Time{}
	}
	return log.ModTime()
}

// processorTime returns what a backend's SDK has used so far, or 0 if it does not say.
func processorTime(backend driver.Backend) time.Duration {
	counter, ok := backend.(driver.CostCounter)
	if !ok {
		return 0
	}
	return counter.SDKProcessorTime()
}

// Period returns about how long the SDK rests between two answers, while a program keeps watching.
func (s *Source) Period() time.Duration {
	return max(InventoryPeriod, min(time.Duration(s.PacedSeconds)*time.Second, longestRest))
}

// HasOldIdle reports whether an IPU is idle only by an answer of the SDK that is too old to give it out on.
func (h *Host) HasOldIdle(now time.Time) bool {
	return slices.ContainsFunc(h.Devices, func(d Device) bool {
		isSDKsWord := d.Address.Remote() || d.Unconfirmed != ""
		return isSDKsWord && d.Use == driver.Idle && now.Sub(d.ReadAt) > MaxAge
	})
}

// longestWait is Period, and the wait for the next tick if the SDK is paced.
func (s *Source) longestWait() time.Duration {
	if s.PacedSeconds > 0 {
		return s.Period() + InventoryPeriod
	}
	return InventoryPeriod
}
