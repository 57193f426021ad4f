package fleet

import (
	"cmp"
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
	// Partition is the IPU's, where the host has all partitions.
	Partition string `json:"partition,omitempty"`
	devicemgr.Finding

	// AlsoOn names the other hosts of an IPU-POD that report it, and OfferedBy those that do not know of a drain.
	AlsoOn    []string `json:"also_on,omitempty"`
	OfferedBy []string `json:"offered_by,omitempty"`

	subject telemetry.IPU // its IPU, or the first of its machine
}

// String gives the finding a line that stands alone, for a script to quote, and its remedy the next. It does not
// name the host.
func (f Finding) String() string {
	subject := "host"
	if f.ID != nil {
		subject = fmt.Sprintf("IPU %d (%s) %s", *f.ID, *f.Address, *f.Health)
	}
	if f.Partition != "" {
		subject = fmt.Sprintf("IPU %d of %s (%s) %s", *f.ID, f.Partition, *f.Address, *f.Health)
	}
	message := f.Message
	if len(f.AlsoOn) > 0 {
		message += "; also on " + FirstFew(f.AlsoOn)
	}
	return fmt.Sprintf("%s: %s: %s\n    remedy: %s", subject, f.Code, message, f.Remedy)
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
				findings = append(findings, Finding{
					Host: s.HostName, ID: &d.ID, Address: &d.Address, Health: &d.Health, Finding: finding,
					Partition: s.PartitionOf(d), subject: telemetry.IPUOf(d),
				})
			}
		}
	}
	addDevices(devicemgr.Failed)
	for _, finding := range s.Findings {
		findings = append(findings, Finding{Host: s.HostName, Finding: finding, subject: firstIPUOf(finding.Machine, s)})
	}
	addDevices(devicemgr.Degraded)
	return findings
}

// firstIPUOf returns the IPU that stands for a machine, whichever part of that a host sees.
func firstIPUOf(machine string, s *telemetry.Snapshot) (first telemetry.IPU) {
	if machine == "" {
		return first
	}
	first.Address = driver.Address(machine + ":0")
	for i := range s.Devices {
		if its, _, _ := s.Devices[i].Address.Fabric(); its == machine {
			first.Serial = cmp.Or(first.Serial, s.Devices[i].Serial)
		}
	}
	return first
}

func findingsOfDevice(s *telemetry.Snapshot, unhealthy *devicemgr.Device) []devicemgr.Finding {
	if len(unhealthy.Findings) == 0 {
		return []devicemgr.Finding{{
			Code: Unexplained, Message: "the snapshot gives no reason", Remedy: "run gc-info --health on that host",
		}}
	}
	return s.OwnFindings(unhealthy)
}

// Findings returns those of each host. One that several hosts of an IPU-POD report is only among the first one's.
func Findings(hosts []Host) [][]Finding {
	sharing := sharingOf(hosts)
	names := namesOf(hosts)
	findings := make([][]Finding, len(hosts))
	reported := map[driver.Address][]*Finding{}
	for i, host := range hosts {
		own := host.findings()
		findings[i] = make([]Finding, 0, len(own)) // It never grows, so the pointers into it stay true.
		for _, finding := range own {
			earlier := reported[finding.subject.Address]
			if n := slices.IndexFunc(earlier, finding.repeats); n >= 0 {
				earlier[n].AlsoOn = append(earlier[n].AlsoOn, host.Name)
				continue
			}
			if finding.Code == devicemgr.Drained {
				_, offeredBy := sharing.drain(i, finding.subject.Address)
				finding.noteOffers(pick(names, offeredBy))
			}
			findings[i] = append(findings[i], finding)
			if finding.subject.Address.Remote() {
				reported[finding.subject.Address] = append(earlier, &findings[i][len(findings[i])-1])
			}
		}
	}
	return findings
}

// repeats reports whether another host has reported the same fault of the same IPU or machine.
func (f *Finding) repeats(other *Finding) bool {
	return f.Code == other.Code && f.Host != other.Host && f.subject.Is(other.subject)
}

// noteOffers adds to a drain the hosts that do not know of it.
func (f *Finding) noteOffers(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	f.OfferedBy = hosts
	f.Message += "; still offered by " + FirstFew(hosts)
	f.Remedy = "a drain holds only on its own host, so run gc-card drain -d " + string(f.subject.Address) +
		" on the others too; " + f.Remedy
}

// findings returns all that is wrong with the host, in the order of FindingsOf. A host that is unreachable always has
// a finding. So has one without IPUs, unless it watches an IPU-POD that has no partition now.
func (h Host) findings() []Finding {
	if h.Err != nil {
		return h.only(Unreachable, h.Err.Error(), "check that the host is up, and run systemctl status gc-exporter on it")
	}
	findings := FindingsOf(h.Snapshot, h.Snapshot.Devices)
	if len(findings) == 0 && len(h.Snapshot.Devices) == 0 && !h.Snapshot.AllPartitions {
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
