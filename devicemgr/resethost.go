package devicemgr

import (
	"context"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/reset"
)

// cachedSurveyAge is how old a survey may be for a reset that is only waiting.
const cachedSurveyAge = 100 * time.Millisecond

// A resetHost is the reset.Host of one plan. Batches that ask at once share one survey, so that resetting many
// devices costs a few surveys rather than one each.
type resetHost struct {
	driver.Backend // for Attach and Signal
	manager        *Manager
	skipSDK        bool // the SDK failed when the plan was made, so it is not waited for again

	mu       sync.Mutex
	last     Host
	state    reset.State // made from last
	thorough time.Time   // when the last thorough survey began
	devices  time.Time   // when the last SurveyDevices began
	surveyed time.Time   // when the last survey of any kind began
	sdkAsked time.Time   // when the last survey that asked the SDK ended
}

// Survey cannot be interrupted, since other batches may be sharing it.
func (h *resetHost) Survey() (reset.State, error) {
	called := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.thorough.After(called) {
		return h.state, nil
	}
	err := h.refresh(context.Background(), driver.Thorough, true)
	if err == nil {
		h.thorough = h.surveyed
	}
	return h.state, err
}

func (h *resetHost) SurveyDevices() (reset.State, error) {
	called := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.devices.After(called) {
		return h.state, nil
	}
	began := time.Now()
	err := h.manager.scanBus(context.Background())
	if err != nil {
		return h.state, err
	}
	h.manager.readDevices(context.Background(), !h.skipSDK)
	h.keep(h.manager.Host())
	h.devices = began
	return h.state, nil
}

func (h *resetHost) CachedSurvey() reset.State {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.surveyed) > cachedSurveyAge {
		// If this fails, the next Survey says why.
		_ = h.refresh(context.Background(), driver.Changes, time.Since(h.sdkAsked) > InventoryPeriod)
	}
	return h.state
}

func (h *resetHost) RecordSuccess(ipu *reset.IPU) error {
	return h.manager.saveBaseline(ipu.Address, ipu.PCIeErrors)
}

func (h *resetHost) refresh(ctx context.Context, search driver.Search, withSDK bool) error {
	h.surveyed = time.Now()
	host, err := h.manager.survey(ctx, search, withSDK && !h.skipSDK)
	if err != nil {
		return err
	}
	if withSDK {
		h.sdkAsked = time.Now()
	}
	h.keep(host)
	return nil
}

func (h *resetHost) keep(host Host) {
	h.last = host
	h.state = reset.State{IPUs: map[driver.Address]*reset.IPU{}, SDKError: host.SDKError()}
	for _, d := range host.Devices {
		h.state.IPUs[d.Address] = ipuForReset(d)
	}
}

func ipuForReset(d Device) *reset.IPU {
	ipu := &reset.IPU{
		ID: d.ID, Address: d.Address, Reading: d.Reading, Usage: d.Usage,
		Absent: d.Contact == Absent, NoAnswer: d.ContactReason, Resetting: d.Resetting,
		InSDK: d.InSDK, MissedBySDK: d.MissedBySDK, MatesUnknown: d.matesUnknown() && !d.Address.Remote(),
		LastResort: d.LastResort(),
	}
	d.Resetting = false
	d.MissedBySDK = false
	d.Drains = nil // No reset ends a drain, and none is kept from a drained IPU.
	health, findings := Diagnose(&d, time.Now())
	if health == Failed {
		ipu.Failure = findings[0].Message
		ipu.Remedy = findings[0].Remedy
	}
	return ipu
}

// findingsAfterReset diagnoses a device as it was last surveyed, but with its reset over and recorded.
func (h *resetHost) findingsAfterReset(id int) []Finding {
	d := *h.last.Device(id)
	d.Resetting = false
	d.FatalSinceReset = h.manager.fatalSinceReset(d.Address, d.PCIeErrors)
	_, findings := Diagnose(&d, time.Now())
	return findings
}
