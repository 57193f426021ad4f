package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
	if h.isSimulatedPod() {
		isChosen := os.Getenv(sdk.PartitionVariable) != ""
		return h.options.Scope == AllPartitions || h.options.Scope == AllIfNoneChosen && !isChosen
	}
	if captured, ok := h.Backend.(*capture.Backend); ok {
		setup := captured.PodSetup()
		isChosen := setup.Partition != "" || setup.HasConfigFile
		return captured.HasPartitions() && (h.options.Scope == AllPartitions || h.options.Scope == AllIfNoneChosen && !isChosen)
	}
	linux, isLinux := h.Backend.(*pcie.Backend)
	switch {
	case h.options.Scope == ChosenPartition || !isLinux || h.SDK == nil:
		return false
	case h.options.Scope == AllIfNoneChosen && !h.NamesOnlyController():
		return false
	}
	return !linux.HasCards(context.Background())
}

// NamesOnlyController reports whether the SDK is told of an IPU-POD's controller, and of no partition.
func (h *Host) NamesOnlyController() bool {
	variables := h.sdkVariables()
	files, _ := os.ReadDir(filepath.Join("/", h.Root, "etc/ipuof.conf.d")) // Most hosts have no such folder.
	return variables[sdk.ControllerVariable] != "" && variables[sdk.PartitionVariable] == "" &&
		variables[sdk.ConfigVariable] == "" && len(files) == 0
}

// An answerer is what an exporter knows of the IPUs that a caller wants.
type answerer interface {
	HostFor(devicemgr.Caller) devicemgr.Host
	CheckCurrent() error
}

// answererFor returns it for a question. After an error, what it knows of an IPU-POD is not for that caller.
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
	if variables[sdk.ConfigVariable] == "" && variables[sdk.PartitionVariable] == "" {
		folder := filepath.Join(os.Getenv("HOME"), ".ipuof.conf.d")
		files, _ := os.ReadDir(folder) // Most users have no such folder.
		if len(files) > 0 {
			variables[sdk.ConfigVariable] = folder
		}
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
