package host

import (
	"context"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/telemetry"
)

// This file answers "What is the host's state now?" for every command.

// Snapshot returns the exporter's snapshot if that can be trusted, and otherwise surveys the host.
func (h *Host) Snapshot(ctx context.Context) (*telemetry.Snapshot, error) {
	theirs, isWhole := h.fromExporter(ctx, driver.Current)
	if isWhole {
		return theirs, nil
	}
	return h.survey(ctx, theirs)
}

// Survey asks every source itself, including the SDK. What only the exporter knows is still added.
func (h *Host) Survey(ctx context.Context) (*telemetry.Snapshot, error) {
	theirs, _ := h.fromExporter(ctx, driver.Changes)
	return h.survey(ctx, theirs)
}

// Listing is for a command that only names IPUs. Their readings, use and health may be missing or old.
func (h *Host) Listing(ctx context.Context) (*telemetry.Snapshot, error) {
	if h.SDK != nil { // Without one, the bus is quicker to ask than the exporter.
		if theirs, isWhole := h.fromExporter(ctx, driver.Changes); isWhole {
			return theirs, nil
		}
	}
	if err := h.Manager.List(ctx); err != nil {
		return nil, err
	}
	return &telemetry.Snapshot{HostName: h.Name, Simulated: h.Simulated, Host: h.Manager.Host()}, nil
}

func (h *Host) survey(ctx context.Context, theirs *telemetry.Snapshot) (*telemetry.Snapshot, error) {
	if h.Sampler.HasSampled() { // Only a sampler's first snapshot asks every source.
		if _, err := h.Manager.Survey(ctx); err != nil {
			return nil, err
		}
	}
	return h.sample(ctx, theirs)
}

// sample takes a snapshot of our own. The exporter's may be nil.
func (h *Host) sample(ctx context.Context, theirs *telemetry.Snapshot) (*telemetry.Snapshot, error) {
	s, err := h.Sampler.Snapshot(ctx, 0)
	if err != nil {
		return nil, err
	}
	if theirs != nil {
		s = s.WithHost(s.Adding(&theirs.Host))
	}
	if h.HidesOthers() {
		s = h.withOwnHolders(s)
	}
	return s, nil
}

// fromExporter returns the exporter's snapshot, or nil. It reports whether that makes a survey needless.
func (h *Host) fromExporter(ctx context.Context, search driver.Search) (s *telemetry.Snapshot, isWhole bool) {
	if !h.usesExporter() {
		return nil, false
	}
	answer, err := h.AskExporter(ctx, search)
	if err != nil { // gc-info --doctor says why.
		return nil, false
	}
	s = answer.Snapshot
	s.HostName = h.Name
	s.Sources.Holders.FromExporter = true
	if s.Sources.SDK != nil {
		s.Sources.SDK.FromExporter = true
	}
	allowed, denied := h.checkAccess(s.Devices)
	// An SDK that may open only some of the IPUs may give them other ids.
	isConfined := h.SDK != nil && allowed > 0 && denied > 0
	return s, answer.Lacks == "" && !isConfined
}

func (h *Host) usesExporter() bool { return !h.options.Fresh && !h.Captured }

// checkAccess replaces the exporter's access to each device with our own, and counts both outcomes.
func (h *Host) checkAccess(devices []devicemgr.Device) (allowed, denied int) {
	for i := range devices {
		d := &devices[i]
		if h.Simulated || d.Node == "" || !d.Up() {
			continue
		}
		d.Accessible = new(pcie.MayOpen(h.Root, d.Node))
		if *d.Accessible {
			allowed++
		} else {
			denied++
		}
	}
	return allowed, denied
}

// busyByExporter returns the devices that the exporter knows to be in use.
func (h *Host) busyByExporter(ctx context.Context, search driver.Search) []devicemgr.Device {
	s, _ := h.fromExporter(ctx, search)
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(s.Devices, func(d devicemgr.Device) bool { return d.Use != driver.Busy })
}
