package cli

import (
	"context"
	"os"
	"time"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/deadline"
)

// announceAfter is how long the SDK may take before a person at a terminal is told what we are waiting for.
const announceAfter = time.Second

// announceWait says which tool of the SDK we are waiting for, unless its result is called soon.
func (h *Host) announceWait(c *urfave.Context, tool string) (ended func()) {
	if h.SDK == nil || h.OwnsTerminal || !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	timer := time.AfterFunc(announceAfter, func() {
		Note(c, "waiting up to %v (sdk_timeout) for the SDK's %s", h.Manager.SDKTimeout(), tool)
	})
	return func() { timer.Stop() }
}

// WaitForSDK returns the context in which to run one of the SDK's tools. Call ended when the tool has answered.
func (h *Host) WaitForSDK(c *urfave.Context, tool string) (ctx context.Context, ended func()) {
	ctx, cancel := deadline.WithTimeout(c.Context, h.Manager.SDKTimeout())
	stopAnnouncing := h.announceWait(c, tool)
	return ctx, func() {
		stopAnnouncing()
		cancel()
	}
}

// RequireSDK returns the error for an answer that lacks the SDK's part, or nil if the SDK has not failed.
// NoteHost has already said why it failed.
func RequireSDK(host *devicemgr.Host) error {
	if host.SDKError() == "" {
		return nil
	}
	return ExitFailed.Errorf("this answer lacks the SDK's part")
}
