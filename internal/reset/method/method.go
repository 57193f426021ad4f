// Package method says which reset methods suit which devices. Both backends keep these rules, so that a script can
// be tried on the simulator.
package method

import (
	"fmt"
	"strings"

	"example.com/gctools/driver"
)

// Check says why the options do not suit a device. Its error wraps driver.ErrUnsupported.
func Check(options driver.ResetOptions, device driver.Device) error {
	switch {
	case options.Method == "" || options.Method == driver.MethodSDK:
		return nil
	case options.Method != driver.MethodC600 && options.Method != driver.MethodPCI:
		return fmt.Errorf("%w: there is no method %q", driver.ErrUnsupported, options.Method)
	case options.Parity || options.Memory:
		return driver.UseSDKMethod.Errorf("%w: the method %s cannot initialise parity or memory; only the SDK's gc-reset can",
			driver.ErrUnsupported, options.Method)
	case device.Address.Remote():
		return driver.UseSDKMethod.Errorf("%w: only the SDK can reset an IPU over the network", driver.ErrUnsupported)
	case options.Method == driver.MethodC600:
		return checkC600(device)
	}
	return nil
}

// checkC600 refuses any card that is known to be another model, with other firmware. The C600's own PCI id is not
// known, so every id that is known belongs to another model.
func checkC600(device driver.Device) error {
	c600 := driver.ModelOf("C600")
	var evidence string
	switch {
	case device.Board != "" && !strings.EqualFold(device.Board, c600.Board):
		evidence = "board is " + device.Board
	case driver.ModelWithID(device.PCIDevice).PCIDevice != "":
		evidence = "PCI device id is " + device.PCIDevice
	case device.Arch != "" && !strings.EqualFold(device.Arch, c600.Arch):
		evidence = "architecture is " + device.Arch
	default:
		return nil
	}
	return driver.UseSDKOrPCIMethod.Errorf("%w: the method c600 is only for a C600, and its %s",
		driver.ErrUnsupported, evidence)
}
