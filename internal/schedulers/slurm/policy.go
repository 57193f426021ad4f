package slurm

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers"
)

// A Cause is why a node should be drained.
type Cause struct {
	Reason string `json:"reason"`
	// Finding is empty for a failed reset, after which only an administrator resumes the node.
	Finding devicemgr.Code `json:"finding,omitempty"`
	// Address is the IPU that has the finding. It is empty if the host as a whole has it.
	Address driver.Address `json:"address,omitempty"`
}

// FailedReset returns the cause for a reset that failed with this message.
func FailedReset(message string) *Cause { return &Cause{Reason: plainReason(message)} }

// isSameAs reports whether both are the same finding on the same IPU. The reasons are not compared, since they may change
// with every reading. A drained IPU's reason is, because it tells the operator what will end the drain.
func (c Cause) isSameAs(other Cause) bool {
	if c.Finding == devicemgr.Drained {
		return c == other
	}
	return c.Finding == other.Finding && c.Address == other.Address
}

// heldOutside stands for a finding in the cause that HeldOutside returns.
const heldOutside devicemgr.Code = "held-outside-slurm"

// HeldOutside returns the cause for the first IPU that something outside Slurm holds, or nil. The holder's name goes
// through conceal.
func HeldOutside(host *devicemgr.Host, conceal func(string) string) *Cause {
	for i := range host.Devices {
		if d := &host.Devices[i]; schedulers.Slurm.HeldOutside(d) {
			return findingCause(d.String(), d.Address, devicemgr.Finding{Code: heldOutside, Message: conceal(d.Who())})
		}
	}
	return nil
}

// plainReason makes text safe as a reason, and such that scontrol prints it back unchanged. sinfo's users split their
// columns at "|", scontrol drops a quote at either end, and scripts search its output for "State=".
func plainReason(text string) string {
	text = strings.NewReplacer(`"`, "'", "|", "/", "=", ":", `\`, "/").Replace(text)
	return strings.TrimSpace(driver.Printable(strings.Join(strings.Fields(text), " ")))
}

// A Policy says which findings drain a node.
type Policy struct {
	Also   []devicemgr.Code // these do too
	Ignore []devicemgr.Code // these never do
}

// drainingCodes are the findings that drain a node by default, besides those that make an IPU failed.
var drainingCodes = []devicemgr.Code{devicemgr.MissingDevices, devicemgr.PCIeFatal, devicemgr.NeedsParityInit}

// optionalCodes are the other findings.
var optionalCodes = []devicemgr.Code{
	devicemgr.LinkDegraded, devicemgr.Hot, devicemgr.PCIeErrors, devicemgr.SDKUnavailable, devicemgr.Resetting,
	devicemgr.RepeatedFailures, devicemgr.RecordUnreadable,
}

// UnknownCodes returns the policy's codes that name no finding.
func (p Policy) UnknownCodes() []devicemgr.Code {
	return slices.DeleteFunc(slices.Concat(p.Also, p.Ignore), func(code devicemgr.Code) bool {
		return Policy{Also: optionalCodes}.drains(devicemgr.Finding{Code: code})
	})
}

func (p Policy) drains(finding devicemgr.Finding) bool {
	if slices.Contains(p.Ignore, finding.Code) {
		return false
	}
	return isFailure(finding) || slices.Contains(drainingCodes, finding.Code) || slices.Contains(p.Also, finding.Code)
}

func isFailure(finding devicemgr.Finding) bool {
	return devicemgr.HealthOf([]devicemgr.Finding{finding}) == devicemgr.Failed
}

// Cause returns the worst finding that drains the node, or nil. An IPU that is being reset is left for the next check,
// and so is an SDK that fails meanwhile.
func (p Policy) Cause(host *devicemgr.Host) *Cause {
	var failed, ofHost, degraded []*Cause
	resetting := false
	for i := range host.Devices {
		d := &host.Devices[i]
		if d.Has(devicemgr.Resetting) {
			resetting = true
			continue
		}
		for _, finding := range host.OwnFindings(d) {
			if !p.drains(finding) {
				continue
			}
			cause := findingCause(fmt.Sprintf("%s %s", d, d.Health), d.Address, finding)
			if isFailure(finding) {
				failed = append(failed, cause)
			} else {
				degraded = append(degraded, cause)
			}
		}
	}
	for _, finding := range host.Findings {
		excused := resetting && finding.Code == devicemgr.SDKUnavailable
		if p.drains(finding) && !excused {
			ofHost = append(ofHost, findingCause("host", "", finding))
		}
	}
	causes := slices.Concat(failed, ofHost, degraded)
	if len(causes) == 0 {
		return nil
	}
	return causes[0]
}

// Failure is Cause for a host's findings and its failed IPUs. An IPU that is only degraded can still run a job.
func (p Policy) Failure(host *devicemgr.Host) *Cause {
	failed := *host
	failed.Devices = slices.DeleteFunc(slices.Clone(host.Devices), func(d devicemgr.Device) bool {
		return d.Health != devicemgr.Failed
	})
	return p.Cause(&failed)
}

func findingCause(subject string, address driver.Address, finding devicemgr.Finding) *Cause {
	reason := fmt.Sprintf("%s: %s: %s", subject, finding.Code, finding.Message)
	return &Cause{Reason: plainReason(reason), Finding: finding.Code, Address: address}
}

// isSeenGone reports whether a host with no findings is evidence that this cause has gone. So it has if its
// card has moved, or has been forgotten.
func (c Cause) isSeenGone(host *devicemgr.Host) bool {
	found := slices.Contains(host.Record.Vacated, c.Address)
	for i := range host.Devices {
		d := &host.Devices[i]
		if d.Resetting || d.Contact == devicemgr.Unasked {
			return false
		}
		if c.Address == "" || c.Address == d.Address {
			unread := c.Finding == devicemgr.DeviceError && d.FaultUnread ||
				c.Finding == devicemgr.NeedsParityInit && d.ParityUnread
			stillHeld := c.Finding == heldOutside && (d.Use == driver.Unknown || schedulers.Slurm.HeldOutside(d))
			found = !unread && !stillHeld
		}
	}
	return found && host.SDKError() == "" && host.Record.Error == ""
}
