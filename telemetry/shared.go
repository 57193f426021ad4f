package telemetry

import (
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// MaxLag is how much later than another one host of an IPU-POD may see a change. A paced SDK is asked once a minute,
// and takes some time to answer.
const MaxLag = time.Minute + devicemgr.MaxAge

// An IPU is what tells one host's IPU from another's. The serial is "" if it is not known.
type IPU struct {
	Address driver.Address
	Serial  string
}

// IPUOf returns the identity of a device.
func IPUOf(d *devicemgr.Device) IPU { return IPU{d.Address, d.Serial} }

// Is reports whether two hosts mean one IPU. They share only those of an IPU-POD, and two IPU-PODs may use the same
// addresses.
func (ipu IPU) Is(other IPU) bool {
	return ipu.Address == other.Address && ipu.Address.Remote() && !OtherCard(ipu.Serial, other.Serial)
}
