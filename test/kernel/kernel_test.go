//go:build kernel && linux

// Package kernel boots Debian's kernel under QEMU, with the commands and the tests of package guest as its only
// programs. Two emulated PCIe devices stand in for cards. Run it with make test-kernel.
package kernel

import (
	"testing"
	"time"

	"example.com/gctools/test/kernel/vm"
)

func TestInARealKernel(t *testing.T) {
	machine := vm.New(t, "kernel", "virtio_pci", "aer_inject", "pci-stub")
	machine.AddProgram("lspci")
	const virtioVendor = "-X example.com/gctools/pcie.vendorID=0x1af4"
	machine.Build("go", "build", "-trimpath", "-tags", "urfave_cli_no_docs", "-ldflags", "-s -w "+virtioVendor,
		"-o", machine.Files+"/bin/", "../../cmd/gc-info", "../../cmd/gc-reset", "../../cmd/gc-exporter")

	machine.Boot(8*time.Minute, "", "-m", "768",
		"-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off", // so that the kernel itself handles AER and slots
		"-device", "pcie-root-port,id=first,chassis=1,slot=4", "-device", "virtio-rng-pci,bus=first,aer=on",
		"-device", "pcie-root-port,id=second,chassis=2,slot=3", "-device", "virtio-rng-pci,bus=second,aer=on")
}
