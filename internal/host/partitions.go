package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host/capture"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
)

// This file decides which partitions of an IPU-POD a command sees, and whether an exporter can answer for them.

// A Scope says which partitions a command wants. It makes no difference on a host of cards.
type Scope int

const (
	// ChosenPartition is the one that a job would get in the same environment.
	ChosenPartition Scope = iota
	// AllIfNoneChosen is all of them if the environment names only the controller.
	AllIfNoneChosen
	AllPartitions
)

// isSimulatedPod reports whether the host is simulated, and plays an SDK that shows an IPU-POD.
func (h *Host) isSimulatedPod() bool { return h.Sim != nil && h.Sim.IsPod() }

// hasSDK reports whether the host has an SDK, be it real or simulated.
func (h *Host) hasSDK() bool { return h.SDK != nil || h.isSimulatedPod() }

func (h *Host) wantsAllPartitions() bool {
	switch h.options.Scope {
	case AllPartitions:
		return h.canListPartitions()
	case AllIfNoneChosen:
		return h.leavesPartitionOpen() && h.canListPartitions()
	}
	return false
}

// leavesPartitionOpen reports whether nothing chooses a partition. A real host must name a controller as well.
func (h *Host) leavesPartitionOpen() bool {
	if h.Simulated {
		return os.Getenv(sdk.PartitionVariable) == ""
	}
	setup := h.PodSetup()
	return !setup.ChoosesPartition() && (setup.NamesController || h.Captured)
}

func (h *Host) canListPartitions() bool {
	switch backend := h.Backend.(type) {
	case *capture.Backend:
		return backend.HasPartitions()
	case *pcie.Backend:
		return h.SDK != nil && !backend.HasCards(context.Background())
	}
	return h.isSimulatedPod()
}

// An answerer is what an exporter knows of the IPUs that a caller wants.
type answerer interface {
	HostFor(devicemgr.Caller) devicemgr.Host
	CheckCurrent() error
}

// answererFor returns the answerer of a question. An error says why the caller must not be told of an IPU-POD's IPUs.
func (h *Host) answererFor(question Question) (answerer, error) {
	own := h.sdkVariables()
	theirs := maps.Clone(question.Variables)
	chosen := theirs[sdk.PartitionVariable]
	if h.Partitions == nil {
		if question.AllPartitions {
			return h.Manager, errors.New("it watches only one partition; name only the controller to it")
		}
		return h.Manager, h.checkSDK(question.HasSDK, own, theirs)
	}

	delete(own, sdk.PartitionVariable)
	delete(theirs, sdk.PartitionVariable)
	if err := h.checkSDK(true, own, theirs); err != nil {
		return h.Manager, err
	}
	if question.AllPartitions {
		return h.Partitions, nil
	}
	if manager := h.Partitions.In(chosen); manager != nil {
		return manager, nil
	}
	return h.Manager, fmt.Errorf("it has not seen a partition %q", chosen)
}

// checkSDK says why the exporter's SDK cannot stand for the caller's.
func (h *Host) checkSDK(callerHasSDK bool, own, theirs map[string]string) error {
	if !callerHasSDK {
		return nil
	}
	if !h.hasSDK() {
		return errors.New("it has no SDK (--sdk-bin, sdk_bin)")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(own)), slices.Collect(maps.Keys(theirs))) {
		if own[name] != theirs[name] {
			return fmt.Errorf("it may be set up for another IPU-POD partition or other IPUs, since its %s differs", name)
		}
	}
	return nil
}

// managers returns the host's manager, or that of each partition.
func (h *Host) managers() []*devicemgr.Manager {
	if h.Partitions != nil {
		return h.Partitions.Managers()
	}
	return []*devicemgr.Manager{h.Manager}
}

// defaultVariables are what poprun passes when nothing else is asked for.
var defaultVariables = []string{"IPUOF_VIPU_API_PORT=8090", "IPUOF_VIPU_API_GCD_ID=0"}

// sdkVariables returns the variables that choose the SDK's IPUs.
func (h *Host) sdkVariables() map[string]string {
	if h.isSimulatedPod() {
		return map[string]string{sdk.PartitionVariable: h.Sim.Chosen()}
	}
	if h.SDK == nil {
		return nil
	}
	variables := map[string]string{}
	for _, pair := range slices.Concat(os.Environ(), h.SDK.Env) {
		name, value, _ := strings.Cut(pair, "=")
		if choosesIPUs(name) && !slices.Contains(defaultVariables, pair) {
			variables[name] = value
		}
	}
	// Without this variable, the SDK takes its partition from a folder in the user's home.
	if variables[sdk.ConfigVariable] == "" && variables[sdk.PartitionVariable] == "" && hasFiles(ownPartitionsFolder()) {
		variables[sdk.ConfigVariable] = ownPartitionsFolder()
	}
	return variables
}

// choosesIPUs reports whether a variable may change which IPUs the SDK lists, or how it numbers them. Those that only
// say who is asking are not sent to the exporter.
func choosesIPUs(name string) bool {
	if strings.Contains(name, "_LOG_") || strings.HasSuffix(name, "_TIMEOUT") || sdk.IsCredential(name) {
		return false
	}
	return strings.HasPrefix(name, "IPUOF_") ||
		slices.Contains([]string{"GCDA_CONFIG_FILE", "GCDA_OPTIONS", "IPU_VISIBLE_DEVICES"}, name)
}
