package host

import (
	"os"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// WithOwnHolders is WithoutHolders for a snapshot that this process took for its own user. That user's holders stay,
// and so do the resets, which were read with that user's rights.
func (h *Host) WithOwnHolders(s *telemetry.Snapshot) *telemetry.Snapshot {
	isOwn := func(holder driver.Holder) bool { return h.belongsTo(holder, os.Getuid()) }
	hidden := WithoutHolders(s)
	hidden.Resets = s.Resets
	for i := range hidden.Devices {
		hidden.Devices[i].Usage = hideUsage(s.Devices[i].Usage, isOwn)
	}
	return hidden
}
