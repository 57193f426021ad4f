package devicemgr

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset"
)

const (
	// logTimeout keeps a state folder that hangs from holding up a reset.
	logTimeout = 10 * time.Second
	// maxLoggedHolders keeps an entry far below the log's longest line, whatever a job has forked.
	maxLoggedHolders = 64
)

// A resetLogger is the reset.Logger of one plan.
type resetLogger struct {
	manager *Manager
	options *Options
	request ResetRequest
	host    *Host      // as it was when the plan was made
	run     string     // joins the plan's entries in the log
	calling sync.Mutex // keeps the calls of OnStep and OnUnlogged apart
}

func (m *Manager) newResetLogger(request ResetRequest, host *Host) *resetLogger {
	return &resetLogger{manager: m, options: &m.options, request: request, host: host, run: rand.Text()[:12]}
}

func (l *resetLogger) Step(ipu *reset.IPU, step string) {
	if l.request.OnStep == nil {
		return
	}
	l.calling.Lock()
	defer l.calling.Unlock()
	l.request.OnStep(l.host.Device(ipu.ID), step)
}

func (l *resetLogger) Log(t *reset.Task, result reset.Result) {
	entry := resetlog.Entry{
		Time: time.Now(), Run: l.run, Address: t.IPU.Address, ID: t.IPU.ID, Result: resetlog.Result(result),
		Method: string(t.Method()), Parity: t.Options.Parity, Memory: t.Options.Memory, Force: l.request.Force,
		User: l.request.User, SudoUser: l.request.SudoUser, Killed: t.Killed[:min(len(t.Killed), maxLoggedHolders)],
		Seconds: t.Seconds, Message: driver.Printable(t.Message),
	}
	device := l.host.Device(t.IPU.ID)
	entry.BoardIndex = device.BoardIndex
	if _, err := l.host.selectBySerial(device.Serial); err == nil { // Otherwise it names no card, or several.
		entry.Serial = device.Serial
	}
	for _, finding := range device.Findings {
		if finding.Code != Resetting {
			entry.Findings = append(entry.Findings, resetlog.Finding{Code: string(finding.Code), Message: finding.Message})
		}
	}
	if result == reset.OK || result == reset.Failed {
		l.manager.recordReset(cardlog.Reset{Address: t.IPU.Address, OK: result == reset.OK, Method: t.Method()})
	}
	err := l.write(entry)
	if err != nil && l.request.OnUnlogged != nil {
		l.calling.Lock()
		defer l.calling.Unlock()
		l.request.OnUnlogged(entry, err)
	}
}

func (l *resetLogger) write(entry resetlog.Entry) error {
	if l.options.StateDir == "" {
		return errors.New("no state folder is named")
	}
	write := resetlog.Append
	if l.options.HidesProcesses != nil && l.options.HidesProcesses() {
		write = resetlog.AppendPrivately
	}
	ctx, cancel := deadline.WithTimeout(context.Background(), logTimeout)
	defer cancel()
	return deadline.Do(ctx, 0, func() error { return write(l.options.StateDir, entry) })
}
