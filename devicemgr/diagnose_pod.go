package devicemgr

import (
	"cmp"
	"slices"
	"strings"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/lazyregexp"
	"example.com/gctools/internal/words"
)

// This file has the remedies for an IPU-POD, whose IPUs are in machines of their own. Nothing that is done to this
// host's hardware helps them.

// onlyForCards are the findings that come from this host's bus and its kernel driver.
var onlyForCards = []Code{NoDriver, SDKLost, PCIeFatal, LinkDegraded, PCIeErrors}

const (
	resetPartition = "once no job is in the partition, run vipu reset partition PARTITION"
	podLastResort  = resetPartition + "; if that does not help, restart the machine MACHINE"
)

// podRemedies take the place of the rules' own.
var podRemedies = map[Code]string{
	Lost:         "check the machine MACHINE and the network to it; if they are well, " + resetPartition,
	Unresponsive: "run gc-reset -d ADDRESS; if that fails, " + podLastResort,
	DeviceError:  "run gc-reset -d ADDRESS; if the error stays, " + podLastResort,
	Hot:          "check the fans of the machine MACHINE, and the airflow in its rack",
}

// podDrainRemedies take the place of drainRemedies.
var podDrainRemedies = map[cardlog.Cause]string{
	cardlog.ByFailures: "have the machine MACHINE repaired, with the page of gc-card show ADDRESS for the vendor; " +
		"if it was not to blame, run gc-card resume -d ADDRESS",
	cardlog.ByRepairs: "restart the machine MACHINE, or else have it repaired; " +
		"gc-card resume -d ADDRESS returns the IPU to service",
	cardlog.ByTest: "restart the machine MACHINE, or else have it repaired; the IPU returns to service when the checks " +
		"that failed pass in gc-diag --level full -d ADDRESS (for a check of links, name its neighbours too)",
	cardlog.ForRepair: "run gc-reset -d ADDRESS and gc-diag --level full -d ADDRESS, and then gc-card resume -d ADDRESS",
}

// FillIn puts the device's own names in place of ADDRESS, MACHINE and PARTITION in a remedy.
func (d *Device) FillIn(remedy string) string {
	machine, _, _ := d.Address.Fabric()
	partition := words.ForShell(cmp.Or(d.Partition, "NAME"))
	return strings.NewReplacer("ADDRESS", string(d.Address), "MACHINE", machine, "PARTITION", partition).Replace(remedy)
}

// LastResort is the remedy for an IPU that a reset has not brought back.
func (d *Device) LastResort() string {
	if d.Address.Remote() {
		return d.FillIn(podLastResort)
	}
	return d.FillIn("look for ADDRESS in dmesg, then power-cycle the host")
}

// HasCards reports whether any of the host's IPUs is, or should be, on its own bus.
func (h *Host) HasCards() bool {
	return slices.ContainsFunc(h.Devices, func(d Device) bool { return !d.Address.Remote() })
}

// SilentMachine returns the machine of an IPU if a finding of the host says that it does not answer, or else "".
func (h *Host) SilentMachine(d *Device) string {
	machine, _, remote := d.Address.Fabric()
	if remote && slices.ContainsFunc(h.Findings, func(f Finding) bool { return f.Machine == machine }) {
		return machine
	}
	return ""
}

var notActive = lazyregexp.New(`(?i)partition\b[^;]*\bnot active`)

// SaysNotActive reports whether the SDK's words are those for a partition that is not active.
func SaysNotActive(text string) bool { return notActive().MatchString(text) }

// NotActiveRemedy is for such a partition.
const NotActiveRemedy = "vipu list partitions shows its state; if it has just been made, wait, " +
	"and otherwise run vipu reset partition NAME"
