package host

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/capture"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// This file decides what a reader loses who may not see other users' processes: the holders, whose each allocation
// is, and all text that could name either. The SDK's own words count as such, since nothing is known of what they may
// hold.

// hiddenText takes the place of such text.
const hiddenText = "details are hidden (hidepid); run gc-info as root on the host"

// HidesProcesses reports whether the host's /proc hides users' processes from each other at this moment.
func (h *Host) HidesProcesses() bool { return socket.ProcHidesProcesses(h.Root) }

// HidesOthers reports whether this process must not show the processes of other users.
func (h *Host) HidesOthers() bool {
	return os.Geteuid() != 0 && h.HidesProcesses() && !socket.IsOperator()
}

// Conceal returns text that could name a process, unless /proc hides processes.
func (h *Host) Conceal(text string) string {
	if h.HidesProcesses() {
		return hideText(text)
	}
	return text
}

// ConcealFindings returns the state with findings that name no process, if /proc hides processes.
func (h *Host) ConcealFindings(state devicemgr.Host) *devicemgr.Host {
	if !h.HidesProcesses() {
		return &state
	}
	state.Findings = hideFindings(state.Findings)
	state.Devices = slices.Clone(state.Devices)
	for i := range state.Devices {
		state.Devices[i].Findings = hideFindings(state.Devices[i].Findings)
	}
	return &state
}

// WithoutHolders returns a copy of a snapshot that names no process and no user. Whether each IPU is busy stays.
func WithoutHolders(s *telemetry.Snapshot) *telemetry.Snapshot { return withOnlyHolders(s, nobody) }

func nobody(driver.Holder) bool { return false }

func withOnlyHolders(s *telemetry.Snapshot, isVisible func(driver.Holder) bool) *telemetry.Snapshot {
	hidden := *s
	hidden.Findings = hideFindings(s.Findings)
	hidden.Resets = s.Resets.Anonymous()
	hidden.Allocations = hideAllocations(s.Allocations, isVisible)
	if s.Sources.SDK != nil {
		hidden.Sources.SDK = new(hideSource(*s.Sources.SDK))
	}
	sdkErrors := map[string]string{} // by partition
	hidden.Partitions = slices.Clone(s.Partitions)
	for i, partition := range s.Partitions {
		sdkErrors[partition.Name] = partition.Error
		hidden.Partitions[i].Error = hideText(partition.Error)
	}
	hidden.Devices = slices.Clone(s.Devices)
	for i := range hidden.Devices {
		d := &hidden.Devices[i]
		d.Usage = hideUsage(d.Usage, isVisible)
		d.Attributes = hideAttributes(d.Attributes)
		d.Fault = hideText(d.Fault)
		d.Findings = hideFindings(d.Findings)
		hideSDKError(d, cmp.Or(sdkErrors[d.Partition], s.SDKError()))
	}
	return &hidden
}

// withOwnHolders is for a snapshot that this process took with its own user's rights. Even so, the SDK names others.
func (h *Host) withOwnHolders(s *telemetry.Snapshot) *telemetry.Snapshot {
	hidden := *s
	hidden.Allocations = hideAllocations(s.Allocations, belongsTo(os.Getuid()))
	hidden.Devices = slices.Clone(s.Devices)
	for i := range hidden.Devices {
		d := &hidden.Devices[i]
		d.Usage = hideUsage(d.Usage, belongsTo(os.Getuid()))
		d.Attributes = hideAttributes(d.Attributes)
	}
	return &hidden
}

func belongsTo(uid int) func(driver.Holder) bool {
	return func(holder driver.Holder) bool { return !holder.Foreign && holder.UID == strconv.Itoa(uid) }
}

// hideAllocations leaves an allocation its names only if the processes of its user are visible.
func hideAllocations(all []allocation.Allocation, isVisible func(driver.Holder) bool) []allocation.Allocation {
	all = slices.Clone(all)
	for i := range all {
		if !isVisible(driver.Holder{UID: all[i].UID}) {
			all[i] = all[i].Anonymous()
		}
	}
	return all
}

func hideUsage(usage driver.Usage, isVisible func(driver.Holder) bool) driver.Usage {
	visible := []driver.Holder{}
	for _, holder := range usage.Holders {
		if isVisible(holder) {
			visible = append(visible, holder)
		}
	}
	switch {
	case usage.Use == driver.Unknown:
		usage.Reason = hiddenText
	case len(visible) == 0 && (len(usage.Holders) > 0 || usage.AttachedFrom != ""):
		usage.Reason = telemetry.HiddenReason
		usage.AttachedFrom = ""
	}
	usage.Holders = visible
	return usage
}

func hideText(text string) string {
	if text == "" {
		return ""
	}
	return hiddenText
}

func hideSource(source devicemgr.Source) devicemgr.Source {
	source.Error = hideText(source.Error)
	source.Warning = hideText(source.Warning)
	return source
}

// hideFindings keeps the codes and the remedies. Only two kinds of finding quote the SDK.
func hideFindings(findings []devicemgr.Finding) []devicemgr.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		switch finding.Code {
		case devicemgr.DeviceError:
			findings[i].Message = "it reports an error: " + hiddenText
		case devicemgr.SDKUnavailable:
			findings[i].Message = "the SDK is failing: " + hiddenText
		}
	}
	return findings
}

// hideSDKError replaces the SDK's error where it is given as the reason for a device's missing values.
func hideSDKError(d *devicemgr.Device, sdkError string) {
	if sdkError == "" {
		return
	}
	d.ContactReason = strings.ReplaceAll(d.ContactReason, sdkError, hiddenText)
	d.Missing = maps.Clone(d.Missing)
	for quantity, reason := range d.Missing {
		d.Missing[quantity] = strings.ReplaceAll(reason, sdkError, hiddenText)
	}
}

func hideAttributes(attributes map[string]string) map[string]string {
	attributes = maps.Clone(attributes)
	maps.DeleteFunc(attributes, func(name, value string) bool { return !capture.IsTechnical(name, value) })
	return attributes
}
