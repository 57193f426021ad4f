// Package diag is the acceptance test behind gc-diag. Quick judges a snapshot, and Full adds tests that load the IPUs.
package diag

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
)

// version is that of the Report's JSON. Keys may be added within a version.
const version = 1

// Level says how deep a diagnosis goes.
type Level string

const (
	LevelQuick Level = "quick"
	LevelFull  Level = "full"
)

// Result is the outcome of a check, or of all checks of an IPU.
type Result string

const (
	Pass    Result = "pass"
	Fail    Result = "fail"
	Skipped Result = "skipped"
)

// Check is one thing that was tested. If it was skipped, its message says why.
type Check struct {
	Name    string `json:"name"`
	Result  Result `json:"result"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`

	// blamesCard marks a failure that the card has caused, rather than the host, the SDK or we.
	blamesCard bool
	// podRemedy takes the place of Remedy for an IPU of an IPU-POD. It goes through devicemgr.Device.FillIn.
	podRemedy string
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Result: Pass, Message: fmt.Sprintf(format, args...)}
}

func failed(name, message, remedy string) Check {
	return Check{Name: name, Result: Fail, Message: message, Remedy: remedy}
}

func skipped(name, message, remedy string) Check {
	return Check{Name: name, Result: Skipped, Message: message, Remedy: remedy}
}

// blaming marks a failure as the card's.
func blaming(check Check) Check {
	check.blamesCard = true
	return check
}

// onPod gives a check another remedy for an IPU of an IPU-POD.
func (c Check) onPod(remedy string) Check {
	c.podRemedy = remedy
	return c
}

// Device is the diagnosis of one IPU.
type Device struct {
	ID      int            `json:"id"`
	Address driver.Address `json:"address"`
	Serial  string         `json:"serial,omitempty"`
	Result  Result         `json:"result"`
	Message string         `json:"message"`
	Checks  []Check        `json:"checks"`
	// Drain is set if the full level has something to say of the IPU's drain.
	Drain *DrainNews `json:"drain,omitempty"`

	// NotRun says why the level did not run on the IPU, did not finish, or proved nothing. It wraps driver.ErrBusy if
	// the IPU was busy.
	NotRun error `json:"-"`

	// Blamed are the failed checks of the full level that are the card's own fault.
	Blamed []string `json:"-"`

	ipu *devicemgr.Device
	// These name the IPU in the history. Unlike Serial, cardSerial is empty if several boards have it.
	cardSerial string
	boardIndex *int
}

func (d *Device) add(checks ...Check) {
	for _, check := range checks {
		if d.Address.Remote() && check.podRemedy != "" {
			check.Remedy = d.ipu.FillIn(check.podRemedy)
		}
		d.Checks = append(d.Checks, check)
	}
}

// conclude sets the result. An IPU passes if its level ran and no check failed.
func (d *Device) conclude() {
	failures := namesOf(d.Checks, Fail)
	switch {
	case len(failures) > 0:
		d.Result = Fail
		d.Message = "failed: " + strings.Join(failures, ", ")
	case d.NotRun != nil:
		d.Result = Skipped
		d.Message = d.NotRun.Error()
	default:
		d.Result = Pass
		d.Message = fmt.Sprintf("%d checks passed, %d skipped", len(namesOf(d.Checks, Pass)), len(namesOf(d.Checks, Skipped)))
	}
}

func namesOf(checks []Check, result Result) []string {
	var names []string
	for _, check := range checks {
		if check.Result == result {
			names = append(names, check.Name)
		}
	}
	return names
}

// Report is the diagnosis of a host.
type Report struct {
	Version    int       `json:"version"`
	Time       time.Time `json:"time"` // when it began
	HostName   string    `json:"host"`
	Simulated  bool      `json:"simulated,omitempty"`
	Level      Level     `json:"level"`
	HostChecks []Check   `json:"host_checks"`
	Devices    []*Device `json:"devices"`
}

// NewReport returns a report on some of a host's devices, which has no checks yet.
func NewReport(snapshot *telemetry.Snapshot, devices []devicemgr.Device) *Report {
	report := &Report{
		Version: version, Time: snapshot.Time, HostName: snapshot.HostName, Simulated: snapshot.Simulated,
		Level: LevelQuick, Devices: []*Device{},
	}
	for i := range devices {
		d := &devices[i]
		report.Devices = append(report.Devices, &Device{
			ID: d.ID, Address: d.Address, Serial: d.Serial, cardSerial: snapshot.SerialOf(d), boardIndex: d.BoardIndex,
			ipu: d,
		})
	}
	return report
}

// HostFailed reports whether a check of the host failed.
func (r *Report) HostFailed() bool { return len(namesOf(r.HostChecks, Fail)) > 0 }

// Failed reports whether any check failed.
func (r *Report) Failed() bool {
	isFailed := func(d *Device) bool { return d.Result == Fail }
	return r.HostFailed() || slices.ContainsFunc(r.Devices, isFailed)
}

// Events returns what the history keeps: the result of each IPU, and the host's failed checks.
func (r *Report) Events(now time.Time, user string) []telemetry.Event {
	newEvent := func(result Result, checks []Check) telemetry.Event {
		event := telemetry.Event{Time: now, Host: r.HostName, Kind: history.Diag, Health: devicemgr.OK}
		event.Message = fmt.Sprintf("%s, level %s, by %s", result, r.Level, user)
		for _, check := range checks {
			if check.Result == Fail {
				event.Health = devicemgr.Failed
				event.Message += fmt.Sprintf("; %s: %s", check.Name, check.Message)
				finding := devicemgr.Finding{Code: devicemgr.Code(check.Name), Message: check.Message, Remedy: check.Remedy}
				event.Findings = append(event.Findings, finding)
			}
		}
		return event
	}
	var events []telemetry.Event
	if r.HostFailed() {
		events = append(events, newEvent(Fail, r.HostChecks))
	}
	for _, d := range r.Devices {
		event := newEvent(d.Result, d.Checks)
		event.ID = d.ID
		event.Address = d.Address
		event.Serial = d.cardSerial
		event.BoardIndex = d.boardIndex
		if d.Result == Skipped {
			event.Health = ""
			event.Message += "; " + d.Message
		}
		events = append(events, event)
	}
	return events
}
