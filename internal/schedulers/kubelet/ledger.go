package kubelet

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry/allocation"
)

const (
	// confirmPeriod is the most time that an allocation loses if the node or the plugin dies.
	confirmPeriod = time.Minute
	// syncTime is how long a new kubelet may take to learn of its Kubernetes pods from the API server.
	syncTime = time.Minute
)

// A ledger keeps the allocation notes in step with the kubelet's list of Kubernetes pods, for the history.
type ledger struct {
	writer   *allocation.Writer
	socket   string
	resource string
	// heldByPod reports whether a process of some Kubernetes pod holds an IPU.
	heldByPod func(driver.Address) bool

	lister *podLister              // nil while the kubelet is not followed
	listed []allocation.Allocation // its last answer
	// agreed is the last moment at which the notes matched the answer, if that has not been stored yet.
	agreed     *allocation.Moment
	reconciled time.Time // when the notes were last found or made to match; zero if they do not
}

// update asks the kubelet once. It reads the notes only if the answer has changed, or once in each confirmPeriod.
func (l *ledger) update(ctx context.Context) error {
	pods, err := l.list(ctx)
	if err != nil {
		return errors.Join(err, l.pause())
	}
	now := l.writer.Now()
	if time.Since(l.reconciled) > confirmPeriod || !samePods(pods, l.listed) {
		err = l.reconcile(pods, now)
	}
	l.listed = pods
	if !l.reconciled.IsZero() && len(pods) > 0 {
		l.agreed = &now
	}
	return err
}

func (l *ledger) list(ctx context.Context) (pods []allocation.Allocation, err error) {
	if l.lister != nil && l.lister.hasRestarted() {
		if err := l.pause(); err != nil {
			return nil, err
		}
	}
	if l.lister == nil {
		l.lister, err = newPodLister(l.socket)
	}
	if err != nil {
		return nil, err
	}
	return l.lister.list(ctx, l.resource)
}

// pause stops following the kubelet. The end of a Kubernetes pod that goes before the next update is not observed.
func (l *ledger) pause() error {
	if l.lister == nil {
		return nil
	}
	err := l.lister.connection.Close()
	l.lister = nil
	l.listed = nil
	l.reconciled = time.Time{}
	return errors.Join(err, l.confirm())
}

func (l *ledger) confirm() error {
	if l.agreed == nil {
		return nil
	}
	agreed := *l.agreed
	l.agreed = nil
	return l.writer.Confirm(agreed)
}

// reconcile ends the notes of the Kubernetes pods that have gone, and begins those of new ones.
func (l *ledger) reconcile(pods []allocation.Allocation, now allocation.Moment) error {
	l.reconciled = time.Time{}
	confirmErr := l.confirm()
	running, readErr := l.writer.Running()
	var writeErr error
	inDoubt := false
	for _, note := range running {
		switch {
		case hasPod(pods, &note):
		case hasPod(l.listed, &note):
			writeErr = errors.Join(writeErr, l.writer.End(&note))
		case l.mayReturn(&note, pods):
			inDoubt = true
		default:
			writeErr = errors.Join(writeErr, l.writer.EndUnobserved(&note))
		}
	}
	for _, pod := range pods {
		if !hasPod(running, &pod) {
			pod.Began = now
			writeErr = errors.Join(writeErr, l.writer.Begin(&pod))
		}
	}
	if writeErr == nil && !inDoubt {
		l.reconciled = time.Now()
	}
	return errors.Join(confirmErr, readErr, writeErr)
}

// mayReturn reports whether a Kubernetes pod may be missing from the list only because the kubelet has restarted.
func (l *ledger) mayReturn(note *allocation.Allocation, pods []allocation.Allocation) bool {
	hasItsIPU := func(pod allocation.Allocation) bool { return slices.ContainsFunc(note.Devices, pod.Has) }
	if l.lister.started().Before(note.Began.Time) || slices.ContainsFunc(pods, hasItsIPU) {
		return false
	}
	return time.Since(l.lister.connected) < syncTime || slices.ContainsFunc(note.Devices, l.heldByPod)
}
