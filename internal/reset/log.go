package reset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	// logTimeout keeps a state folder that hangs from holding up a reset.
	logTimeout = 10 * time.Second
	// maxLoggedHolders keeps an entry far below the log's longest line, whatever a job has forked.
	maxLoggedHolders = 64
)

// logIntent logs that a reset has started, before the IPU or its holders are touched. Later calls do nothing.
func (p *Plan) logIntent(t *Task) {
	if t.begun.IsZero() {
		t.begun = time.Now()
		p.log(t, resetlog.Started)
	}
}

// logOutcome sets the task's result and logs it.
func (p *Plan) logOutcome(t *Task, result resetlog.Result, err error) {
	t.end(result, err)
	if !t.begun.IsZero() {
		t.Seconds = float64(time.Since(t.begun).Milliseconds()) / 1e3
	}
	p.log(t, result)
}

// Method returns the method that the backend chose. If the backend refused, it returns the requested one.
func (t *Task) Method() driver.Method {
	return cmp.Or(t.Reset.Method, t.Options.Method, driver.MethodSDK)
}

func (p *Plan) log(t *Task, result resetlog.Result) {
	entry := resetlog.Entry{
		Time: time.Now(), Run: p.runID, Address: t.IPU.Address, ID: t.IPU.ID, Result: result,
		Method: string(t.Method()), Parity: t.Options.Parity, Memory: t.Options.Memory, Force: p.options.Force,
		User: p.options.User, SudoUser: p.options.SudoUser, Killed: t.Killed[:min(len(t.Killed), maxLoggedHolders)],
		Seconds: t.Seconds, Message: driver.Printable(t.Message), Findings: t.IPU.Findings,
	}
	write := resetlog.Append
	if p.options.HidesProcesses != nil && p.options.HidesProcesses() {
		write = resetlog.AppendPrivately
	}
	err := p.inStateDir(func(dir string) error { return write(dir, entry) })
	if err != nil && p.options.OnUnlogged != nil {
		p.reporting.Lock()
		defer p.reporting.Unlock()
		p.options.OnUnlogged(entry, err)
	}
}

// saveSummary updates the log's summary if any IPU was touched, so that readers need not read the whole log.
func (p *Plan) saveSummary() {
	wasTouched := func(t *Task) bool { return t.Result == resetlog.OK || t.Result == resetlog.Failed }
	if !slices.ContainsFunc(p.batches, func(b *batch) bool { return slices.ContainsFunc(b.tasks, wasTouched) }) {
		return
	}
	_ = p.inStateDir(func(dir string) error {
		resetlog.SaveSummary(dir)
		return nil
	})
}

func (p *Plan) inStateDir(write func(dir string) error) error {
	if p.options.StateDir == "" {
		return errors.New("no state folder is named")
	}
	ctx, cancel := deadline.WithTimeout(context.Background(), logTimeout)
	defer cancel()
	return deadline.Do(ctx, 0, func() error { return write(p.options.StateDir) })
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
