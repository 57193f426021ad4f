package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/driver"
)

// A model is a board's published figures, and the invented ones that docs/hardware.md marks as such.
type model struct {
	driver.Model
	firmware, driverVersion string

	linkSpeed            float64
	idleHertz, fullHertz float64
	idleWatts, fullWatts float64 // of the whole board
}

func modelNamed(board string) (model, bool) {
	switch strings.ToUpper(board) {
	case "C2":
		return model{driver.ModelOf(board), "1.4.14", "1.0.56", 8, 1300e6, 1300e6, 48, 300}, true
	case "C600":
		return model{driver.ModelOf(board), "2.6.8", "1.3.0", 16, 20e6, 1500e6, 12.6, 185}, true
	}
	return model{}, false
}

// m2000 is the machine of a simulated IPU-POD.
var m2000 = model{driver.Model{Board: "M2000", Arch: "ipu2", IPUs: driver.IPUsPerMachine}, "2.4.4", "1.0.56", 16, 1330e6, 1330e6, 100, 600}

// A unit is one simulated IPU.
type unit struct {
	driver.Device
	model   model
	id      int     // on an IPU-POD, its number over all machines
	board   []*unit // the IPUs of its card, itself among them
	job     *Job    // the made-up job that holds it, if any
	jobPID  int
	initial []Fault
}

// The published layout of a host with eight C2 cards: the bus of each id, and the ids from one side to the other.
var (
	c2x8Buses = []int{0x1a, 0x1b, 0x23, 0x24, 0x3d, 0x3e, 0x43, 0x44, 0x8b, 0x8c, 0x8e, 0x8f, 0xb8, 0xb9, 0xba, 0xbb}
	c2x8Order = []int{5, 7, 4, 6, 3, 1, 2, 0, 13, 15, 12, 14, 9, 11, 10, 8}
)

// firstJobPID is above the kernel's highest pid, so that a made-up one is never a real process's.
const firstJobPID = 1<<22 + 1

var attributes = map[string]string{"remote buffers supported": "1"}

// layOut returns the host's IPUs by id, with their jobs and faults.
func layOut(host *Host) []*unit {
	units := append(layOutCards(host), layOutMachines(host)...) // It has only one of the two.
	for number := range host.Jobs {
		job := &host.Jobs[number]
		partition, _ := host.spanOf(job.Partition) // It has been checked.
		for _, id := range job.Devices {
			units[partition.First+id].job = job
			units[partition.First+id].jobPID = firstJobPID + number
		}
	}
	for _, fault := range host.Faults {
		kind, _ := ParseFault(string(fault.Kind))
		partition, _ := host.spanOf(fault.Partition)
		u := units[partition.First+*fault.Device]
		u.initial = append(u.initial, kind)
	}
	return units
}

// layOutMachines numbers each machine's IPUs backwards, as the SDK does. The addresses are those for documentation.
func layOutMachines(host *Host) []*unit {
	var units []*unit
	for machine := 1; machine <= host.Machines; machine++ {
		board := make([]*unit, m2000.IPUs)
		for index := range slices.Backward(board) {
			board[index] = &unit{model: m2000, id: len(units), board: board, Device: driver.Device{
				Address: driver.Address(fmt.Sprintf("192.0.2.%d:%d", machine, index)), Board: m2000.Board, Arch: m2000.Arch,
				Firmware: m2000.firmware, DriverVersion: m2000.driverVersion, Serial: fmt.Sprintf("%04d.0000.SIM000", machine),
				BoardIndex: new(index),
			}}
			units = append(units, board[index])
		}
	}
	return units
}

// machine returns the address of the IPU's machine on an IPU-POD.
func (u *unit) machine() string {
	machine, _, _ := u.Address.Fabric()
	return machine
}

// layOutCards returns the cards' IPUs by id, which is also by address.
func layOutCards(host *Host) []*unit {
	var physical []*unit
	slot := 0
	for _, cards := range host.Cards {
		model, _ := modelNamed(cards.Board)
		for range cards.count() {
			slot++
			board := make([]*unit, model.IPUs)
			for index := range board {
				board[index] = &unit{model: model, board: board, Device: driver.Device{
					PCIDevice: model.PCIDevice, Board: model.Board, Arch: model.Arch, Firmware: model.firmware,
					DriverVersion: model.driverVersion, Serial: fmt.Sprintf("%04d.0000.SIM000", slot),
					Slot: strconv.Itoa(slot), BoardIndex: new(index), Attributes: attributes,
				}}
			}
			physical = append(physical, board...)
		}
	}

	units := make([]*unit, len(physical))
	for place, u := range physical {
		u.id = place
		u.Address = driver.Address(fmt.Sprintf("%04x:%02x:00.0", place/128, 0x10+place%128))
		if slot == 8 && len(physical) == 16 {
			u.id = c2x8Order[place]
			u.Address = driver.Address(fmt.Sprintf("0000:%02x:00.0", c2x8Buses[u.id]))
		}
		node := 2 * (place - *u.BoardIndex) / len(physical) // the same for a whole card
		u.Node = "/dev/ipu" + strconv.Itoa(u.id)
		u.NUMANode = &node
		u.CPUs = fmt.Sprintf("%d-%d", 32*node, 32*node+31)
		units[u.id] = u
	}
	return units
}
