package accounting

import (
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// SerialAt returns the serial of the card that the job held at an address, or "" if that is not known.
func (j *Job) SerialAt(address driver.Address) string {
	if i := slices.Index(j.Devices, address); i >= 0 && i < len(j.Serials) {
		return string(j.Serials[i])
	}
	return ""
}

// SetCard says which card the job held at one of its addresses. It changes no slice that other records share, and
// does nothing if the serial is "".
func (j *Job) SetCard(address driver.Address, serial string, boardIndex *int) {
	i := slices.Index(j.Devices, address)
	if i < 0 || serial == "" || serial == j.SerialAt(address) {
		return
	}
	j.Serials = resized(j.Serials, len(j.Devices))
	j.BoardIndexes = resized(j.BoardIndexes, len(j.Devices))
	j.Serials[i] = Text(serial)
	j.BoardIndexes[i] = boardIndex
}

// addDevice adds an IPU whose card is not known yet, unless the job has it already.
func (j *Job) addDevice(address driver.Address, id int) {
	if slices.Contains(j.Devices, address) {
		return
	}
	j.Devices = append(slices.Clip(j.Devices), address)
	j.DeviceIDs = append(slices.Clip(j.DeviceIDs), id)
	if j.Serials != nil {
		j.Serials = resized(j.Serials, len(j.Devices))
		j.BoardIndexes = resized(j.BoardIndexes, len(j.Devices))
	}
}

// addDevicesOf adds the IPUs of a later record of the job. If the job came back to a place after its card was
// replaced, that place is listed once for each card.
func (j *Job) addDevicesOf(later *Job) {
	boardIndexes := resized(later.BoardIndexes, len(later.Devices))
	for i, address := range later.Devices[:min(len(later.Devices), len(later.DeviceIDs))] {
		serial := later.SerialAt(address)
		if !j.heldOtherCard(address, serial) {
			j.addDevice(address, later.DeviceIDs[i])
			j.SetCard(address, serial, boardIndexes[i])
		} else if !j.lists(address, serial) {
			j.BoardIndexes = append(resized(j.BoardIndexes, len(j.Devices)), boardIndexes[i])
			j.Serials = append(resized(j.Serials, len(j.Devices)), Text(serial))
			j.DeviceIDs = append(slices.Clip(j.DeviceIDs), later.DeviceIDs[i])
			j.Devices = append(slices.Clip(j.Devices), address)
		}
	}
}

// lists reports whether the job has a card at an address.
func (j *Job) lists(address driver.Address, serial string) bool {
	for i := range min(len(j.Devices), len(j.Serials)) {
		if j.Devices[i] == address && string(j.Serials[i]) == serial {
			return true
		}
	}
	return false
}

// heldOtherCard reports whether the job is known to have held another card than this one at an address.
func (j *Job) heldOtherCard(address driver.Address, serial string) bool {
	return telemetry.OtherCard(j.SerialAt(address), serial)
}

// resized returns a copy of a list, cut or filled with zero values.
func resized[T any](list []T, length int) []T {
	copied := make([]T, length)
	copy(copied, list)
	return copied
}
