package devicemgr

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"example.com/gctools/driver"
	"example.com/gctools/internal/statedir"
)

// A fatalBaseline is the fatal PCIe errors that had been counted when a device was last reset with success.
// Only errors beyond these are a finding. Each device has a file of its own in the state folder.
type fatalBaseline struct {
	Version int                 `json:"version"`
	BootID  string              `json:"boot_id"` // the counters start again at each boot
	Errors  []driver.PortErrors `json:"fatal_errors"`
}

const baselineVersion = 1

func baselineName(address driver.Address) string { return "pcie-baseline-" + string(address) + ".json" }

// saveBaseline records that a reset has dealt with the device's fatal errors so far.
func (m *Manager) saveBaseline(address driver.Address, counted driver.PCIeErrors) error {
	if len(counted.FatalOnPath) == 0 {
		return nil
	}
	if m.options.StateDir == "" {
		return errors.New("no state folder is named")
	}
	baseline := fatalBaseline{Version: baselineVersion, BootID: counted.BootID, Errors: counted.FatalOnPath}
	content, err := json.Marshal(baseline)
	if err != nil {
		return err
	}
	return statedir.Replace(m.options.StateDir, baselineName(address), append(content, '\n'))
}

// fatalSinceReset returns the fatal errors beyond the device's baseline. Without a readable baseline, all count.
func (m *Manager) fatalSinceReset(address driver.Address, counted driver.PCIeErrors) []driver.PortErrors {
	if len(counted.FatalOnPath) == 0 || m.options.StateDir == "" {
		return counted.FatalOnPath
	}
	var baseline fatalBaseline
	content, err := os.ReadFile(filepath.Join(m.options.StateDir, baselineName(address)))
	if err != nil || json.Unmarshal(content, &baseline) != nil || baseline.BootID != counted.BootID {
		return counted.FatalOnPath
	}
	before := map[driver.Address]int{}
	for _, port := range baseline.Errors {
		before[port.Port] = port.Count
	}
	var since []driver.PortErrors
	for _, port := range counted.FatalOnPath {
		// A count below the baseline has started again, as it does when a function is removed and found anew.
		if port.Count >= before[port.Port] {
			port.Count -= before[port.Port]
		}
		if port.Count > 0 {
			since = append(since, port)
		}
	}
	return since
}
