package reset

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/gctools/internal/deadline"
)

// Plan is a set of tasks, ready to be run once.
type Plan struct {
	host    Host
	options Options
	batches []*batch

	waitUntil time.Time // when the wait for holders ends
	signals   sentSignals
}

// NewPlan checks the tasks against a state, and touches nothing. Each group is reset whole or not at all.
func NewPlan(host Host, options Options, state State, groups [][]*Task) *Plan {
	p := &Plan{host: host, options: options, batches: batchesOf(groups)}
	for _, b := range p.batches {
		for _, t := range b.tasks {
			t.Result = Planned
		}
		b.blocked = p.newAttempt(b).findObstacles(state, options.Kill)
	}
	return p
}

// Preview returns, for each task, whether a run would start it now (Planned) or refuse it.
func (p *Plan) Preview() map[*Task]Outcome {
	outcomes := map[*Task]Outcome{}
	for _, b := range p.batches {
		for _, t := range b.tasks {
			outcome := t.Outcome
			if b.blocked != nil {
				outcome.end(Refused, b.blocked.errorFor(t))
			}
			outcomes[t] = outcome
		}
	}
	return outcomes
}

// Run gives every task its outcome. When the context ends, it begins no more resets, and finishes those that have
// begun.
func (p *Plan) Run(ctx context.Context) {
	p.waitUntil = time.Now().Add(p.options.Wait)
	var running sync.WaitGroup
	for _, b := range p.batches {
		// Serial batches make their first attempts in this loop, which keeps them in order. Retries run in the
		// background, so that a busy batch does not delay the others.
		if b.isSerial() {
			p.firstAttempt(ctx, b)
		}
		running.Go(func() {
			if !b.isSerial() {
				p.firstAttempt(ctx, b)
			}
			p.retry(ctx, b)
			p.refuseUnfinished(ctx, b)
		})
	}
	running.Wait()
}

// attempt takes a batch through the steps of a reset, or returns what is in the way. It holds nothing afterwards.
func (p *Plan) attempt(ctx context.Context, b *batch) obstacles {
	if b.isSerial() {
		p.options.Queue.turn.Lock()
		defer p.options.Queue.turn.Unlock()
	}
	a := p.newAttempt(b)
	defer a.release()

	for _, step := range []func(context.Context) obstacles{a.lock, a.check, a.evict, a.attach} {
		if ctx.Err() != nil {
			return nil
		}
		blocked := step(ctx)
		if blocked != nil {
			return blocked
		}
	}
	a.forEachTask(ctx, a.reset)
	return nil
}

// reset takes one task through the steps that touch its IPU.
func (a *attempt) reset(t *Task, before State) {
	a.logIntent(t)
	stopShowing := a.showResetting(t)
	defer stopShowing()

	result, err := a.run(t)
	if err == nil {
		result, err = a.verify(t, before)
	}
	a.logOutcome(t, result, err)
}

func (p *Plan) firstAttempt(ctx context.Context, b *batch) {
	if b.blocked == nil {
		b.blocked = p.attempt(ctx, b)
	}
}

// retry waits for a busy batch to become free. It makes a last attempt when the time is up, which may kill holders.
func (p *Plan) retry(ctx context.Context, b *batch) {
	if p.options.Wait == 0 || !b.blocked.retryable() {
		return
	}
	if !p.waitIsOver() && ctx.Err() == nil {
		p.report(b.blocked[0].ipu, "waiting up to %v; %v", p.options.Wait, b.blocked[0].err)
	}
	for b.blocked.retryable() && ctx.Err() == nil {
		deadline.PauseToRetry(ctx, p.waitUntil)
		if p.waitIsOver() {
			b.blocked = p.attempt(ctx, b)
			return
		}
		if p.newAttempt(b).findObstacles(p.host.CachedSurvey(), false) == nil {
			b.blocked = p.attempt(ctx, b)
		}
	}
}

func (p *Plan) waitIsOver() bool { return !time.Now().Before(p.waitUntil) }

var errInterrupted = errors.New("interrupted")

// refuseUnfinished ends the tasks that no attempt has ended.
func (p *Plan) refuseUnfinished(ctx context.Context, b *batch) {
	for _, t := range b.tasks {
		switch {
		case t.Result != Planned:
		case ctx.Err() != nil && t.begun.IsZero():
			t.end(Skipped, errInterrupted)
		case ctx.Err() != nil:
			p.logOutcome(t, Refused, errInterrupted)
		default:
			p.logOutcome(t, Refused, b.blocked.errorFor(t))
		}
	}
}

// report tells the user what is being done to an IPU.
func (p *Plan) report(ipu *IPU, format string, args ...any) {
	p.options.Logger.Step(ipu, fmt.Sprintf(format, args...))
}

// logIntent logs that a reset has started, before the IPU or its holders are touched. Later calls do nothing.
func (p *Plan) logIntent(t *Task) {
	if t.begun.IsZero() {
		t.begun = time.Now()
		p.options.Logger.Log(t, Started)
	}
}

// logOutcome sets the task's result and logs it.
func (p *Plan) logOutcome(t *Task, result Result, err error) {
	t.end(result, err)
	if !t.begun.IsZero() {
		t.Seconds = float64(time.Since(t.begun).Milliseconds()) / 1e3
	}
	p.options.Logger.Log(t, result)
}
