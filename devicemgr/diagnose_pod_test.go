package devicemgr

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func TestNoFindingOfAnIPUPODHasAdviceForCards(t *testing.T) {
	now := time.Now()
	broken := Device{MissedBySDK: true, FatalSinceReset: []driver.PortErrors{{Count: 1}}}
	broken.Device = driver.Device{Address: "192.0.2.1:3", Partition: "a;b"}
	broken.Reading = driver.Reading{NoDriver: true, Fault: "parity", NeedsParityInit: true}
	broken.Link = driver.Link{LinkWidth: new(4), BestLinkWidth: new(8)}
	broken.DieCelsius = new(120.0)
	broken.ErrorsRose = now
	broken.FailsTooOften = true

	var findings []Finding
	for _, contact := range []Contact{Absent, Silent, Overdue, Answering} {
		for cause := range drainRemedies {
			d := broken
			d.Contact = contact
			d.Resetting = contact == Answering
			d.Drains = []cardlog.Drain{{Cause: cause}}
			d.Health, d.Findings = Diagnose(&d, now)
			host := Host{Devices: []Device{d, d}, Expected: 4, Sources: Sources{SDK: &Source{Error: "failed"}}}
			findings = slices.Concat(findings, d.Findings, diagnoseHost(&host), []Finding{{Remedy: d.LastResort()}})
		}
	}
	for _, f := range findings {
		isQuoted := !strings.Contains(f.Remedy, "a;b") || strings.Contains(f.Remedy, "'a;b'")
		if hosttree.AdviceForCards.MatchString(f.Message+f.Remedy) || !isQuoted {
			t.Errorf("%+v", f)
		}
	}
	for _, rule := range rules {
		if hasFinding(findings, rule.code) == slices.Contains(onlyForCards, rule.code) {
			t.Errorf("%s is missing, or should be", rule.code)
		}
	}
	for _, code := range []Code{MachineLost, MissingDevices, SDKUnavailable, RepeatedFailures} {
		if !hasFinding(findings, code) {
			t.Errorf("%s is missing", code)
		}
	}
}
