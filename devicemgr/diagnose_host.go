package devicemgr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// diagnoseHost says what is wrong with the host as a whole. Its devices have been diagnosed already.
func diagnoseHost(h *Host) []Finding {
	findings := checkMachines(h)
	others := []Finding{checkHostDriver(h), checkDeviceCount(h, findings), checkSDK(h), checkRepeatedFailures(h), checkRecord(h)}
	for _, finding := range others {
		if finding.Code != "" {
			findings = append(findings, finding)
		}
	}
	return findings
}

// checkMachines reports once each machine of an IPU-POD of which several IPUs are lost, and none answers.
func checkMachines(h *Host) []Finding {
	lost := map[string]int{}
	answers := map[string]bool{}
	for i := range h.Devices {
		d := &h.Devices[i]
		machine, _, remote := d.Address.Fabric()
		if remote && d.Has(Lost) {
			lost[machine]++
		} else if remote {
			answers[machine] = true
		}
	}
	findings := []Finding{}
	for _, machine := range slices.Sorted(maps.Keys(lost)) {
		if lost[machine] > 1 && !answers[machine] {
			message := fmt.Sprintf("the machine %s does not answer, so %d IPUs are lost", machine, lost[machine])
			findings = append(findings, Finding{Code: MachineLost, Machine: machine, Message: message, Remedy: machineRemedy(machine)})
		}
	}
	return findings
}

func machineRemedy(machine string) string {
	return "check the power of the machine " + machine + " and the network to it, and run vipu-admin list agents; " +
		"if they are well, restart the machine"
}

// checkHostDriver reports a missing driver once, if several IPUs lack it.
func checkHostDriver(h *Host) Finding {
	var ids []int
	var example *Device
	for i := range h.Devices {
		if d := &h.Devices[i]; d.Has(NoDriver) {
			ids = append(ids, d.ID)
			example = d
		}
	}
	if len(ids) < 2 {
		return Finding{}
	}
	return Finding{
		Code:    NoDriver,
		Message: fmt.Sprintf("no kernel driver has IPUs %s, so they are failed", FormatIDs(ids)),
		Remedy: fmt.Sprintf("run sudo modprobe ipu_driver; if that is loaded already, look for %s in dmesg",
			example.Address),
	}
}

// checkDeviceCount leaves out the IPUs that the findings of silent machines account for.
func checkDeviceCount(h *Host, silentMachines []Finding) Finding {
	var absent []string
	silent := Host{Findings: silentMachines}
	for i := range h.Devices {
		d := &h.Devices[i]
		hasOwnFinding := len(silent.OwnFindings(d)) == len(d.Findings)
		if d.Contact == Absent && !d.Resetting && hasOwnFinding {
			absent = append(absent, string(d.Address))
		}
	}
	present := len(h.Devices) - len(absent)
	if present >= h.Expected {
		return checkDisplaced(h)
	}
	message := fmt.Sprintf("%d of the %d expected IPUs are present", present, h.Expected)
	if len(absent) > 0 {
		message += "; absent: " + strings.Join(absent, ", ")
	}
	remedy := "look in dmesg, then power-cycle the host; if a card was taken out, name it to gc-card forget, " +
		"and update expect (gc-info --print-config)"
	if !h.HasCards() {
		remedy = "gc-info --doctor says what is wrong; if partitions of an IPU-POD come and go here, take expect out"
	}
	return Finding{Code: MissingDevices, Message: message, Remedy: remedy}
}

func checkSDK(h *Host) Finding {
	if h.SDKError() == "" {
		return Finding{}
	}
	if machine := h.Sources.SDK.Machine; machine != "" {
		message := "the machine " + machine + " does not answer: " + h.SDKError()
		return Finding{Code: SDKUnavailable, Machine: machine, Message: message, Remedy: machineRemedy(machine)}
	}
	if strings.HasPrefix(h.SDKError(), cannotList) {
		remedy := "check IPUOF_VIPU_API_HOST and the controller with vipu list partitions, and run the SDK's " +
			"gc-info -l --all-partitions by hand"
		return Finding{Code: SDKUnavailable, Message: h.SDKError(), Remedy: remedy}
	}
	if SaysNotActive(h.SDKError()) {
		return Finding{Code: SDKUnavailable, Message: h.SDKError(), Remedy: NotActiveRemedy}
	}
	return Finding{
		Code:    SDKUnavailable,
		Message: h.SDKError(),
		Remedy: "run the SDK's gc-inventory by hand to see why; sdk_env and sdk_timeout in the settings file give it " +
			"its environment and more time",
	}
}
