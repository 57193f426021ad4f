package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host/capture"
	"example.com/gctools/pcie/sdk"
)

// This file says how a host is set up for an IPU-POD, for the checks, containers and captures.

// PartitionsFolder is where the SDK looks for the file of a partition, apart from the user's home.
const PartitionsFolder = "/etc/ipuof.conf.d"

// SDKVariable returns one of the variables that the SDK gets, from the environment or else from the settings.
func (h *Host) SDKVariable(name string) string { return h.Settings.sdkVariable(name) }

// PartitionConfig returns the file or the folder from which the SDK may take its partition, or "".
func (h *Host) PartitionConfig() string {
	if path := h.SDKVariable(sdk.ConfigVariable); path != "" || h.Simulated {
		return path
	}
	own := ownPartitionsFolder()
	switch {
	case h.SDKVariable(sdk.PartitionVariable) != "":
	case hasFiles(own):
		return own
	case hasFiles(filepath.Join("/", h.Root, PartitionsFolder)):
		return PartitionsFolder
	}
	return ""
}

func ownPartitionsFolder() string { return filepath.Join(os.Getenv("HOME"), ".ipuof.conf.d") }

func hasFiles(folder string) bool {
	files, _ := os.ReadDir(folder) // Most hosts have no such folder.
	return len(files) > 0
}

// PodSetup returns what the host tells the SDK of an IPU-POD. It is zero on most hosts of cards.
func (h *Host) PodSetup() capture.PodSetup {
	if captured, ok := h.Backend.(*capture.Backend); ok {
		return captured.PodSetup()
	}
	return capture.PodSetup{
		NamesController: h.SDKVariable(sdk.ControllerVariable) != "" || h.isSimulatedPod(),
		Partition:       h.SDKVariable(sdk.PartitionVariable),
		HasConfigFile:   h.PartitionConfig() != "",
		HasVIPU:         !h.Simulated && hasFiles(filepath.Join("/", h.Root, "etc/vipu")),
	}
}

// IsOfPod reports whether this is a host of an IPU-POD: it has such IPUs, or else it is set up for them and has no card.
func (h *Host) IsOfPod(surveyed *devicemgr.Host) bool {
	if slices.ContainsFunc(surveyed.Devices, isRemote) || h.isSimulatedPod() {
		return true
	}
	return !surveyed.HasCards() && h.PodSetup() != capture.PodSetup{}
}

// LacksPartition reports whether a host of an IPU-POD has no IPUs because no partition is chosen. What the SDK does
// without one is not known, so IPUs that it lists all the same count.
func (h *Host) LacksPartition(surveyed *devicemgr.Host) bool {
	if surveyed.AllPartitions || len(surveyed.Present()) > 0 || surveyed.HasCards() {
		return false
	}
	if h.Simulated {
		return h.isSimulatedPod() && h.Sim.Chosen() == ""
	}
	setup := h.PodSetup()
	return (setup.NamesController || setup.HasVIPU) && !setup.ChoosesPartition()
}

// PodVariables returns the names of the IPUOF_ variables that the SDK gets.
func (h *Host) PodVariables() []string {
	var names []string
	for _, pair := range slices.Concat(os.Environ(), h.Settings.sdkEnvironment()) {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "IPUOF_") && value != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
