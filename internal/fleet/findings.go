package fleet

import (
	"fmt"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Findings that a host does not report by itself.
const (
	Unreachable devicemgr.Code = "unreachable"
	NoIPUs      devicemgr.Code = "no-ipus"
	// Unexplained is an IPU that a snapshot calls unhealthy without giving a finding.
	Unexplained devicemgr.Code = "unexplained"
)

// Finding is a finding, and where it is. ID, Address and Health are nil for one of the whole host.
type Finding struct {
	Host    string            `json:"host"`
	ID      *int              `json:"id"`
	Address *driver.Address   `json:"address"`
	Health  *devicemgr.Health `json:"health"` // the IPU's
	devicemgr.Finding
}

// String gives the finding a line that stands alone, for a script to quote, and its remedy the next. It does not
// name the host.
func (f Finding) String() string {
	subject := "host"
	if f.ID != nil {
		subject = fmt.Sprintf("IPU %d (%s) %s", *f.ID, *f.Address, *f.Health)
	}
	return fmt.Sprintf("%s: %s: %s\n    remedy: %s", subject, f.Code, f.Message, f.Remedy)
}

// FindingsOf returns the findings of a snapshot's host and of some of its devices. Those of failed devices come first,
// then the host's, such as a missing card, then the rest.
func FindingsOf(s *telemetry.Snapshot, devices []devicemgr.Device) []Finding {
	var findings []Finding
	addDevices := func(health devicemgr.Health) {
		for i := range devices {
			d := &devices[i]
			if d.Health != health {
				continue
			}
			for _, finding := range findingsOfDevice(s, d) {
				findings = append(findings, Finding{s.HostName, &d.ID, &d.Address, &d.Health, finding})
			}
		}
	}
	addDevices(devicemgr.Failed)
	for _, finding := range s.Findings {
		findings = append(findings, Finding{Host: s.HostName, Finding: finding})
	}
	addDevices(devicemgr.Degraded)
	return findings
}

func findingsOfDevice(s *telemetry.Snapshot, unhealthy *devicemgr.Device) []devicemgr.Finding {
	if len(unhealthy.Findings) == 0 {
		return []devicemgr.Finding{{
			Code: Unexplained, Message: "the snapshot gives no reason", Remedy: "run gc-info --health on that host",
		}}
	}
	return s.OwnFindings(unhealthy)
}

// Findings returns all that is wrong with the host, in the order of FindingsOf. A host that is unreachable or has no
// IPUs always has a finding.
func (h Host) Findings() []Finding {
	if h.Err != nil {
		return h.only(Unreachable, h.Err.Error(), "check that the host is up, and run systemctl status gc-exporter on it")
	}
	findings := FindingsOf(h.Snapshot, h.Snapshot.Devices)
	if len(findings) == 0 && len(h.Snapshot.Devices) == 0 {
		return h.only(NoIPUs, "it has no IPUs", "run gc-info --doctor on that host, or take it off the list")
	}
	for i := range findings {
		findings[i].Host = h.Name
	}
	return findings
}

func (h Host) only(code devicemgr.Code, message, remedy string) []Finding {
	return []Finding{{Host: h.Name, Finding: devicemgr.Finding{Code: code, Message: message, Remedy: remedy}}}
}

// worst returns the worst of a host's findings, or nil if there is none.
func worst(findings []Finding) *Finding {
	if len(findings) == 0 {
		return nil
	}
	first := findings[0]
	if first.ID == nil {
		return &first
	}
	ofIPUs := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return f.ID == nil || *f.Health != *first.Health
	})
	return new(slices.MinFunc(ofIPUs, func(a, b Finding) int { return a.Code.Compare(b.Code) }))
}
