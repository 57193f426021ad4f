package diag

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/host"
	"example.com/gctools/telemetry"
)

// maxCorrectable is our own choice. A sound link corrects a few errors, mostly while it trains.
const maxCorrectable = 100

// Quick judges some of a snapshot's devices, and opens none. It compares them with all of the host's.
func Quick(ctx context.Context, h *host.Host, snapshot *telemetry.Snapshot, devices []devicemgr.Device) *Report {
	verdicts := slices.DeleteFunc(doctor.Examine(ctx, h, snapshot), func(v doctor.Verdict) bool {
		return v.Name == doctor.Devices || v.Name == doctor.Record // Each finding has a check of its own here.
	})
	report := NewReport(snapshot, devices)
	report.HostChecks = checkHost(snapshot, verdicts, devices)
	neighbours := countTraits(snapshot.Devices)
	for i, result := range report.Devices {
		d := withoutOldVersions(devices[i], snapshot)
		if machine := snapshot.SilentMachine(d); machine != "" { // That is one failure, and the host has it.
			result.NotRun = fmt.Errorf("the machine %s does not answer", machine)
			result.Checks = []Check{}
			result.conclude()
			continue
		}
		result.add(checkSetup(d, verdicts), checkHealth(d, snapshot.Simulated))
		if !d.Address.Remote() {
			result.add(checkLink(d), checkErrorTotals(d))
		}
		result.add(
			checkVersion("firmware", d.Firmware, h.Settings.ExpectFirmware),
			checkVersion("driver", d.DriverVersion, h.Settings.ExpectDriver),
			neighbours.check(d, &h.Settings),
		)
		if d.Resetting {
			result.NotRun = errResetting
		}
		result.conclude()
	}
	return report
}

var errResetting = fmt.Errorf("%w: gc-reset or another gc-diag has it", driver.ErrBusy)

// withoutOldVersions forgets the versions that a device keeps when it, or the SDK, stops answering.
func withoutOldVersions(d devicemgr.Device, snapshot *telemetry.Snapshot) *devicemgr.Device {
	if d.Contact != devicemgr.Answering {
		d.DriverVersion = ""
	}
	if d.Contact != devicemgr.Answering || !d.InSDK && !snapshot.Simulated {
		d.Firmware = ""
	}
	return &d
}

// checkHost leaves out a problem that only other IPUs have.
func checkHost(snapshot *telemetry.Snapshot, verdicts []doctor.Verdict, devices []devicemgr.Device) []Check {
	checks := []Check{passed("health", "no findings")}
	findings := slices.DeleteFunc(slices.Clone(snapshot.Findings), func(f devicemgr.Finding) bool {
		return slices.ContainsFunc(verdicts, func(v doctor.Verdict) bool { return slices.Contains(v.Explains, f) })
	})
	if len(findings) > 0 {
		checks[0] = failedBy("health", findings)
	} else if len(snapshot.Findings) > 0 {
		checks = nil
	}
	results := map[doctor.Level]Result{doctor.OK: Pass, doctor.Note: Skipped, doctor.Problem: Fail}
	for _, v := range verdicts {
		isChosen := func(d devicemgr.Device) bool { return slices.Contains(v.IDs, d.ID) }
		if v.IDs == nil || slices.ContainsFunc(devices, isChosen) {
			name := strings.ReplaceAll(strings.ToLower(v.Name), " ", "-")
			checks = append(checks, Check{Name: name, Result: results[v.Level], Message: v.Found, Remedy: v.Remedy})
		}
	}
	return checks
}

func checkSetup(d *devicemgr.Device, verdicts []doctor.Verdict) Check {
	for _, v := range verdicts {
		if v.Level == doctor.Problem && (v.IDs == nil || slices.Contains(v.IDs, d.ID)) {
			return failed("setup", v.Found, v.Remedy)
		}
	}
	return passed("setup", "no problem of the host concerns it")
}

// failedBy gives the remedy of the first finding, which is the worst.
func failedBy(name string, findings []devicemgr.Finding) Check {
	var messages []string
	for _, finding := range findings {
		messages = append(messages, fmt.Sprintf("%s (%s)", finding.Message, finding.Code))
	}
	return failed(name, strings.Join(messages, "; "), findings[0].Remedy)
}

func findingsOf(d *devicemgr.Device, codes ...devicemgr.Code) []devicemgr.Finding {
	return slices.DeleteFunc(slices.Clone(d.Findings), func(f devicemgr.Finding) bool {
		return !slices.Contains(codes, f.Code)
	})
}

// checkHealth covers the findings that no other check does.
func checkHealth(d *devicemgr.Device, simulated bool) Check {
	others := []devicemgr.Code{devicemgr.LinkDegraded, devicemgr.PCIeFatal, devicemgr.PCIeErrors, devicemgr.Resetting}
	findings := slices.DeleteFunc(slices.Clone(d.Findings), func(f devicemgr.Finding) bool {
		return slices.Contains(others, f.Code)
	})
	switch {
	case len(findings) > 0:
		return failedBy("health", findings)
	case d.Resetting:
		return skipped("health", errResetting.Error(), "wait, and run gc-diag again")
	case d.Contact != devicemgr.Answering:
		return skipped("health", d.ContactReason, "")
	case !simulated && (!d.InSDK || d.FaultUnread):
		return skipped("health", "it answers, but only the SDK can tell whether it has a fault, and that has not said",
			"gc-info --doctor says whether the SDK is found and answers")
	}
	return passed("health", "it answers, and reports no fault")
}

func checkLink(d *devicemgr.Device) Check {
	const name = "link"
	link := driver.DescribeLink(d.LinkSpeed, d.LinkWidth)
	switch {
	case d.Has(devicemgr.LinkDegraded):
		return failedBy(name, findingsOf(d, devicemgr.LinkDegraded))
	case d.Suspended:
		return skipped(name, "the card is saving power, which slows its link", "")
	case link == "":
		return skipped(name, cmp.Or(d.ContactReason, "its link cannot be read"), "")
	case d.LinkSpeed == nil || d.LinkWidth == nil:
		return skipped(name, "it runs at "+link+", and the rest of its link cannot be read", "")
	case d.BestLinkSpeed == nil || d.BestLinkWidth == nil:
		return skipped(name, "it runs at "+link+", and the best that it could do is not known", "")
	}
	return passed(name, "%s, and no link on its path is degraded", link)
}

const uncounted = "the kernel does not count its PCIe errors"

func checkErrorTotals(d *devicemgr.Device) Check {
	const name = "errors"
	findings := findingsOf(d, devicemgr.PCIeFatal, devicemgr.PCIeErrors)
	if len(findings) > 0 {
		return failedBy(name, findings)
	}
	if !hasCounters(d) {
		return skipped(name, cmp.Or(d.ContactReason, uncounted), "")
	}
	correctable := countOf(d.Correctable)
	uncorrectable := countOf(d.NonFatal) + countOf(d.Fatal)
	hasCorrectable := d.Correctable != nil
	hasUncorrectable := d.NonFatal != nil && d.Fatal != nil
	message := fmt.Sprintf("%s correctable and %s uncorrectable PCIe errors since the boot",
		describeCount(correctable, hasCorrectable), describeCount(uncorrectable, hasUncorrectable))
	switch {
	case uncorrectable > 0 || correctable >= maxCorrectable:
		return failed(name, message, reseatRemedy(d.Address))
	case !hasCorrectable || !hasUncorrectable:
		return skipped(name, message, "")
	}
	return passed(name, "%s", message)
}

// describeCount does not give 0 for what was not counted.
func describeCount(count int, complete bool) string {
	if count == 0 && !complete {
		return "an unknown number of"
	}
	return strconv.Itoa(count)
}

func reseatRemedy(address driver.Address) string {
	return fmt.Sprintf("look for AER reports on %s in dmesg; with the host off, reseat the card", address)
}

func countOf(counter *int) int {
	if counter == nil {
		return 0
	}
	return *counter
}

// checkVersion checks the firmware or the driver against the setting that has its name.
func checkVersion(name, version string, expected host.Versions) Check {
	setting := "expect_" + name
	wanted := strings.Join(expected, " or ")
	switch {
	case version == "":
		check := skipped(name, "its version is not known", "check that the driver is loaded, and name the SDK with --sdk-bin")
		return check.onPod("run the SDK's gc-inventory by hand to see whether it gives one")
	case len(expected) == 0:
		return skipped(name, fmt.Sprintf("it has %s, and %s is not set", version, setting), "")
	case !slices.Contains(expected, version):
		return failed(name, fmt.Sprintf("it has %s, and %s is %s", version, setting, wanted),
			fmt.Sprintf("install %s %s, or change %s in the settings file", name, wanted, setting))
	}
	return passed(name, "%s, as expected", version)
}
