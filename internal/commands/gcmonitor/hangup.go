package gcmonitor

import (
	"os"
	"os/signal"
	"syscall"
)

// surviveHangUp keeps SIGHUP from ending a recording. logrotate's scripts send it, and so does a terminal that closes.
// There is nothing to do when it comes, because the writer notices rotation by itself. The signal is caught and not
// ignored, since the SDK's tools would inherit that.
func surviveHangUp() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) }
