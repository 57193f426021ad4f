package devicemgr

import (
	"math/rand"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
)

// Each cause gives its finding whatever else is wrong, and no finding comes without its cause.
func TestDiagnose(t *testing.T) {
	now := time.Now()
	causes := []struct {
		code   Code
		health Health
		apply  func(*Device)
	}{
		{Lost, Failed, func(d *Device) { d.Contact = Silent }},
		{NoDriver, Failed, func(d *Device) { d.NoDriver = true }},
		{SDKLost, Failed, func(d *Device) { d.MissedBySDK = true }},
		{DeviceError, Failed, func(d *Device) { d.Fault = "parity" }},
		{PCIeFatal, Degraded, func(d *Device) { d.FatalSinceReset = []driver.PortErrors{{Port: "0000:00:01.0", Count: 1}} }},
		{LinkDegraded, Degraded, func(d *Device) {
			d.LinkSpeed = new(8.0)
			d.BestLinkSpeed = new(16.0)
		}},
		{NeedsParityInit, Degraded, func(d *Device) { d.NeedsParityInit = true }},
		{Hot, Degraded, func(d *Device) { d.DieLimitCelsius = new(90.0) }},
		{PCIeErrors, Degraded, func(d *Device) { d.ErrorsRose = now.Add(-time.Second) }},
	}
	random := rand.New(rand.NewSource(1))
	for range 500 {
		// None of this is a cause: a heat just below the default limit, a link with no known best, errors of long ago.
		d := Device{Contact: Answering}
		d.Address = "0000:24:00.0"
		d.DieCelsius = new(94.9)
		d.LinkWidth = new(1)
		d.ErrorsRose = now.Add(-time.Hour)
		want := []Code{}
		wantHealth := OK
		for _, cause := range causes {
			if random.Intn(3) == 0 {
				cause.apply(&d)
				want = append(want, cause.code)
				if wantHealth != Failed {
					wantHealth = cause.health
				}
			}
		}
		health, findings := Diagnose(&d, now)
		if health != wantHealth || len(findings) != len(want) {
			t.Fatalf("got %s with %v, want %s with %v", health, findings, wantHealth, want)
		}
		for i, finding := range findings {
			if finding.Code != want[i] || !strings.Contains(finding.Remedy, "0000:24:00.0") {
				t.Fatalf("got %+v, want %s and a remedy that names the address", finding, want[i])
			}
		}
	}
}
