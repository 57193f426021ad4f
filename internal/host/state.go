package host

import (
	"context"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
)

// This file answers "What is the host's state now?" for every command.

// Snapshot returns the exporter's snapshot if that can be trusted, and otherwise surveys the host.
func (h *Host) Snapshot(ctx context.Context) (*telemetry.Snapshot, error) {
	answer := h.fromExporter(ctx, driver.Current)
	if answer.Lacks == "" {
		return answer.Snapshot, nil
	}
	return h.survey(ctx, answer.Snapshot)
}

// Survey asks every source itself, including the SDK. What only the exporter knows is still added.
func (h *Host) Survey(ctx context.Context) (*telemetry.Snapshot, error) {
	return h.survey(ctx, h.fromExporter(ctx, driver.Changes).Snapshot)
}

// Listing is for a command that only names IPUs. Their readings, use and health may be missing or old.
func (h *Host) Listing(ctx context.Context) (*telemetry.Snapshot, error) {
	if h.SDK != nil { // Without one, the bus is quicker to ask than the exporter.
		if answer := h.fromExporter(ctx, driver.Changes); answer.Lacks == "" {
			return answer.Snapshot, nil
		}
	}
	if err := h.Observer().List(ctx); err != nil {
		return nil, err
	}
	return &telemetry.Snapshot{HostName: h.Name, Simulated: h.Simulated, Host: h.Observer().Host()}, nil
}

func (h *Host) survey(ctx context.Context, theirs *telemetry.Snapshot) (*telemetry.Snapshot, error) {
	if h.Sampler.HasSampled() { // Only a sampler's first snapshot asks every source.
		if _, err := h.Observer().SurveyWith(ctx, driver.Afresh); err != nil {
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
		if len(s.Allocations) == 0 { // The notes may be closed to this user.
			s.Allocations = theirs.Allocations
		}
	}
	if h.HidesOthers() {
		s = h.withOwnHolders(s)
	}
	return s, nil
}

// fromExporter returns the exporter's answer as it holds for this process. If there is none, it lacks its snapshot.
func (h *Host) fromExporter(ctx context.Context, search driver.Search) Answer {
	if !h.usesExporter() {
		return Answer{Lacks: "it was not asked"}
	}
	answer, err := h.AskExporter(ctx, search)
	if err != nil {
		return Answer{Lacks: err.Error()}
	}
	s := answer.Snapshot
	s.HostName = h.Name
	if s.AllPartitions {
		chosen := h.sdkVariables()[sdk.PartitionVariable]
		for i := range s.Partitions {
			s.Partitions[i].Active = s.Partitions[i].Name == chosen
		}
	}
	s.Sources.Holders.FromExporter = true
	if s.Sources.SDK != nil {
		s.Sources.SDK.FromExporter = true
	}
	allowed, denied := h.checkAccess(s.Devices)
	if h.SDK != nil && allowed > 0 && denied > 0 {
		return Answer{Snapshot: s, Lacks: "an SDK that may open only some of the IPUs may give them other ids"}
	}
	if answer.Unrecorded && answer.Lacks == "" && search != driver.Changes && h.Manager.Cards().CheckWritable() == nil {
		return Answer{Snapshot: s, Lacks: "it has seen something that is not in the cards' record"}
	}
	return answer
}

func (h *Host) usesExporter() bool { return !h.options.Fresh && !h.Captured }

// checkAccess replaces the exporter's access to each device with our own, and counts both outcomes.
func (h *Host) checkAccess(devices []devicemgr.Device) (allowed, denied int) {
	for i := range devices {
		d := &devices[i]
		if h.Simulated || d.Node == "" {
			continue
		}
		d.Accessible = new(pcie.MayOpen(h.Root, d.Node))
		switch {
		case !d.Up(): // Its node may have gone with it.
		case d.MayUse():
			allowed++
		default:
			denied++
		}
	}
	return allowed, denied
}

// busyByExporter returns the devices that the exporter knows to be in use.
func (h *Host) busyByExporter(ctx context.Context, search driver.Search) []devicemgr.Device {
	s := h.fromExporter(ctx, search).Snapshot
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(s.Devices, func(d devicemgr.Device) bool { return d.Use != driver.Busy })
}
