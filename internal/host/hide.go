package host

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

const hiddenReason = "held by another user, whose processes /proc hides (hidepid)"

// hideOthers removes all that names a process of another user. Whether each IPU is busy stays. The SDK's
// reports need no change, since the attributes that name a holder are not kept in them.
func (h *Host) hideOthers(seen *devicemgr.Observations, uid int) {
	for i := range seen.Devices {
		d := &seen.Devices[i]
		own := slices.DeleteFunc(slices.Clone(d.Usage.Holders), func(holder driver.Holder) bool {
			return !h.belongsTo(holder, uid)
		})
		switch {
		case d.Usage.Use == driver.Unknown: // The reason can name a process.
			d.Usage = driver.Usage{Use: driver.Unknown, Reason: "the exporter cannot tell; root can see why"}
		case len(own) > 0:
			d.Usage.Holders = own
		case len(d.Usage.Holders) > 0 || d.Usage.AttachedFrom != "":
			d.Usage = driver.Usage{Use: driver.Busy, Reason: hiddenReason}
		}
	}
}

// belongsTo goes by the process's real uid, since a user's name may be unknown.
func (h *Host) belongsTo(holder driver.Holder, uid int) bool {
	if holder.Foreign {
		return false
	}
	status, _ := os.ReadFile(filepath.Join(h.Root, "/proc", strconv.Itoa(holder.PID), "status")) // It may have ended.
	_, rest, _ := strings.Cut(string(status), "\nUid:")
	uids := strings.Fields(rest)
	return len(uids) > 0 && uids[0] == strconv.Itoa(uid)
}
