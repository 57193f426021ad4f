package driver

import "strings"

// Model is what all boards of one kind have in common. A field that is empty or 0 is not known.
type Model struct {
	Board     string
	PCIDevice string
	Arch      string
	IPUs      int // that share one serial, power reading and board temperature
	// TwoFunctions marks a card that shows two PCI functions, of which the second may be no IPU.
	TwoFunctions bool
}

// models is the one table of PCIe boards. The C600's PCI id is not published, so only the SDK can name a C600.
var models = []Model{
	{Board: "C2", PCIDevice: "0x0001", Arch: "ipu1", IPUs: 2},
	{Board: "S1", PCIDevice: "0x0002"},
	{PCIDevice: "0x0003", TwoFunctions: true},
	{Board: "C600", Arch: "ipu21", IPUs: 1},
}

// ModelOf describes a PCIe board. For an unknown one, only the name is set.
func ModelOf(board string) Model {
	for _, model := range models {
		if board != "" && strings.EqualFold(model.Board, board) {
			return model
		}
	}
	return Model{Board: board}
}

// ModelWithID describes the board that has a PCI device id, such as "0x0001". For an unknown id, nothing is set.
func ModelWithID(pciDevice string) Model {
	for _, model := range models {
		if pciDevice != "" && model.PCIDevice == pciDevice {
			return model
		}
	}
	return Model{}
}
