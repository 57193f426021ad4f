package devicemgr

import (
	"slices"
	"strings"

	"example.com/gctools/driver"
)

// dropSecondFunctions stops counting the second function of each two-function card as an IPU, if the SDK does not.
// If the SDK lists both functions of any card, they are IPUs on all cards, and one that it leaves out is lost.
func (m *Manager) dropSecondFunctions() {
	pairs := m.functionPairs()
	bothAreIPUs := slices.ContainsFunc(pairs, func(pair [2]*entry) bool {
		return pair[0].everInSDK() && pair[1].everInSDK()
	})
	m.secondFunctions = nil
	for _, pair := range pairs {
		second := pair[1]
		if second.everInSDK() {
			second = pair[0]
		}
		second.secondFunction = second.secondFunction || !bothAreIPUs
		if second.secondFunction {
			m.secondFunctions = append(m.secondFunctions, second.address)
		}
	}
	m.entries = slices.DeleteFunc(m.entries, func(e *entry) bool { return e.secondFunction })
}

// functionPairs returns the functions that belong to one card, by ascending address.
func (m *Manager) functionPairs() [][2]*entry {
	var functions []*entry
	for _, e := range m.byAddress {
		if e.onBus() {
			functions = append(functions, e)
		}
	}
	slices.SortFunc(functions, func(a, b *entry) int { return a.address.Compare(b.address) })
	var pairs [][2]*entry
	for i := 0; i+1 < len(functions); i++ {
		if onOneCard(functions[i], functions[i+1]) {
			pairs = append(pairs, [2]*entry{functions[i], functions[i+1]})
			i++
		}
	}
	return pairs
}

// onOneCard takes two functions that are neighbours by address. The functions of such a card may be on two buses.
func onOneCard(first, second *entry) bool {
	firstDevice, _, _ := strings.Cut(string(first.address), ".")
	secondDevice, _, _ := strings.Cut(string(second.address), ".")
	if firstDevice == secondDevice {
		return true
	}
	a := first.fromBus
	b := second.fromBus
	differentSlots := a.Slot != "" && b.Slot != "" && a.Slot != b.Slot
	return a.PCIDevice == b.PCIDevice && driver.ModelWithID(a.PCIDevice).TwoFunctions && !differentSlots
}

// expectedIPUs leaves out the second functions that the list of expected addresses names.
func (m *Manager) expectedIPUs() int {
	count := m.options.Expect
	for _, address := range m.options.ExpectAddresses {
		if m.byAddress[address].secondFunction {
			count--
		}
	}
	return count
}
