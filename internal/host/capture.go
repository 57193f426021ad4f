package host

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/capture"
)

// WriteCapture saves what is read of the host, which has just been surveyed.
func (h *Host) WriteCapture(ctx context.Context, w io.Writer, surveyed *devicemgr.Host, version string) error {
	source := capture.Source{
		HostName: h.Name, Root: h.Root, SDK: h.SDK, Version: version, Usage: map[driver.Address]driver.Usage{},
		Setup: capture.Setup{Expect: h.Settings.Expect.Count, ExpectAddresses: h.Settings.Expect.Addresses, Order: h.order},
	}
	source.HotCelsius = float64(h.Settings.HotCelsius)
	source.DrainAfterFailures = (*int)(h.Settings.DrainAfterFailures)
	source.FailureDays = (*float64)(h.Settings.FailureDays)
	source.Cards = h.Manager.Cards()
	source.SDKTimeout = h.Manager.SDKTimeout()
	source.WithoutHolders = h.HidesProcesses() // A capture is made to be given to others.
	source.Devices = slices.Clone(surveyed.SecondFunctions)
	for _, device := range surveyed.Present() {
		source.Usage[device.Address] = device.Usage
		if source.WithoutHolders {
			source.Usage[device.Address] = hideUsage(device.Usage, nobody)
		}
		if device.MissedBySDK {
			source.SDKLost = append(source.SDKLost, device.Address)
		}
		if !device.Address.Remote() {
			source.Devices = append(source.Devices, device.Address)
		}
	}
	if h.IsOfPod(surveyed) {
		source.Pod = &capture.PodSource{
			PodSetup: h.PodSetup(), Variables: h.PodVariables(), AllPartitions: surveyed.AllPartitions,
		}
	}
	return capture.Write(ctx, w, source)
}

// openCapture takes the root for an unpacked capture if it is one. No SDK runs then, even one that is named.
func (h *Host) openCapture() error {
	if h.Root == "" {
		return nil
	}
	captured, err := capture.Open(h.Root)
	if captured == nil {
		return err
	}
	setup := captured.Setup()
	if h.Settings.Expect.Count == 0 {
		h.Settings.Expect = Expect{Count: setup.Expect, Addresses: setup.ExpectAddresses}
	}
	if h.Settings.HotCelsius == 0 {
		h.Settings.HotCelsius = Celsius(setup.HotCelsius)
	}
	h.Settings.DrainAfterFailures = cmp.Or(h.Settings.DrainAfterFailures, (*Count)(setup.DrainAfterFailures))
	h.Settings.FailureDays = cmp.Or(h.Settings.FailureDays, (*FailureDays)(setup.FailureDays))
	h.Backend = captured
	h.order = setup.Order
	h.Settings = h.Settings.forAnyHost()
	h.Captured = true
	return nil
}
