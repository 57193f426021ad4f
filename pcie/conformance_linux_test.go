package pcie

import (
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/drivertest"
	"example.com/gctools/test/hosttree"
)

func TestConformance(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Host {
		host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2, Others: 2, Hwmon: true})
		kernel := host.PlayKernel()
		return drivertest.Host{
			Open:    func() driver.Backend { return New(Options{Root: host.Root, Kernel: kernel}) },
			Lose:    func(driver.Address) { host.IPUs[0].Silence() },
			Restore: func(driver.Address) { host.IPUs[0].Insert() },
		}
	})
}
