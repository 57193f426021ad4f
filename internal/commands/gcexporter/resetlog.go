package gcexporter

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/host"
)

const protectPeriod = 15 * time.Second

// protectResetLog closes the reset log to other users while /proc hides processes, until ctx ends. gc-reset does that
// before it writes, so this is for the entries from before /proc was mounted that way.
func protectResetLog(ctx context.Context, h *host.Host, log *slog.Logger) {
	var previous error
	for {
		var err error
		if !h.Simulated && h.HidesProcesses() {
			err = resetlog.MakePrivate(h.StateDir)
		}
		if err != nil && fmt.Sprint(err) != fmt.Sprint(previous) {
			log.Warn("/proc hides processes, but every user can read the reset log. Run chmod o-rw resets.* in its folder.",
				"dir", h.StateDir, "err", err)
		}
		previous = err
		if !deadline.Sleep(ctx, protectPeriod) {
			return
		}
	}
}
