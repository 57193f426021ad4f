package underload

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	guardPeriod = 200 * time.Millisecond
	// maxStop is how long the command can be kept from running before that counts as an interrupt.
	maxStop = 2 * time.Second
)

// stopSignals would end or suspend a program. The real-time signals are not among them: Go discards those, and the
// driver may send them to whoever is attached.
var stopSignals = []os.Signal{
	unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGPIPE, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU,
	unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGVTALRM, unix.SIGXCPU, unix.SIGXFSZ, unix.SIGIO,
	// Go hands over the following only if another process sent them, and not after a fault of our own.
	unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGSEGV, unix.SIGSYS, unix.SIGTRAP,
}

// A guard turns whatever would end or suspend the command into an interrupt, however often it comes. The load then
// stops and the cards are reset, where they would otherwise stay at full power with nobody watching.
type guard struct {
	signals chan os.Signal
	alarm   *alarm
	done    chan struct{}
	running sync.WaitGroup
}

// startGuard calls interrupt at most once, with the reason. The end of the context is such a reason too.
func startGuard(ctx context.Context, interrupt func(reason string)) (*guard, error) {
	alarm, err := newAlarm()
	if err != nil {
		return nil, err
	}
	g := &guard{signals: make(chan os.Signal, 1), alarm: alarm, done: make(chan struct{})}
	signal.Notify(g.signals, stopSignals...)
	if !signal.Ignored(unix.SIGHUP) { // Under nohup, the run is meant to outlast its terminal.
		signal.Notify(g.signals, unix.SIGHUP)
	}
	guardSystemSignals(g.signals)
	g.running.Go(func() { g.watch(ctx, interrupt) })
	return g, nil
}

// watch goes on after the interrupt, so that SIGSTOP cannot hold up the resets either.
func (g *guard) watch(ctx context.Context, interrupt func(reason string)) {
	ticker := time.NewTicker(guardPeriod)
	defer ticker.Stop()
	interrupted := false
	for {
		postponed := time.Now()
		g.alarm.ringIn(maxStop)
		var reason string
		select {
		case <-g.done:
			return
		case received := <-g.signals:
			reason = describeSignal(received)
		case <-ticker.C:
			reason = findReason(ctx, time.Since(postponed))
		}
		if reason != "" && !interrupted {
			interrupted = true
			allowBackgroundWrites()
			interrupt(reason)
		}
	}
}

func describeSignal(received os.Signal) string {
	number, _ := received.(syscall.Signal) // Package signal sends nothing else.
	return "it got " + unix.SignalName(number)
}

// findReason returns a reason to stop for which no signal reaches the guard, or "".
func findReason(ctx context.Context, sinceLastLook time.Duration) string {
	switch {
	case sinceLastLook >= maxStop:
		return "it was suspended"
	case isBroken(os.Stdout):
		return "its output was closed"
	case ctx.Err() != nil:
		return "it got a signal"
	}
	return ""
}

// isBroken reports whether a file is a pipe that has lost its reader, or a terminal that has hung up.
func isBroken(file *os.File) bool {
	polled := []unix.PollFd{{Fd: int32(file.Fd())}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&unix.POLLERR != 0
}

// allowBackgroundWrites is for a terminal with "stty tostop". While SIGTTOU has a handler, which Go never takes away,
// the kernel would raise it and try the write again for ever.
func allowBackgroundWrites() { signal.Ignore(unix.SIGTTOU) }

// stop lets signals end the command again.
func (g *guard) stop() {
	close(g.done)
	g.running.Wait()
	g.alarm.close()
	signal.Stop(g.signals)
	allowBackgroundWrites()
}
