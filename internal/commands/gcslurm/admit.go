package gcslurm

import (
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/slurm"
)

const (
	defaultHolderWait = 30 * time.Second
	// holderPeriod is how often the prolog looks whether a holder has gone.
	holderPeriod = 500 * time.Millisecond
)

// admit makes a job's IPUs ready for it. If it cannot, it returns why the job must not start on them.
func (s *script) admit(ipus []string) *slurm.Cause {
	state, err := s.awaitHolders(ipus)
	if err != nil {
		s.log("its IPUs could not be checked: %v", err)
		return s.resetFirst(s.markedAndFree(&devicemgr.Host{}, ipus))
	}
	if cause := slurm.HeldOutside(among(state, ipus), s.host.Conceal); cause != nil {
		return cause
	}
	if marked := s.markedAndFree(among(state, ipus), ipus); len(marked) > 0 { // The reset may also end a failure.
		if cause := s.resetFirst(marked); cause != nil {
			return cause
		}
		after, err := s.host.Snapshot(s.c.Context)
		if err != nil {
			s.log("its IPUs could not be checked after the reset: %v", err)
			return nil
		}
		state = &after.Host
	}
	own := among(state, ipus)
	if i := slices.IndexFunc(own.Devices, func(d devicemgr.Device) bool { return d.Resetting }); i >= 0 {
		return &slurm.Cause{Finding: devicemgr.Resetting, Reason: own.Devices[i].String() + " is being reset or tested"}
	}
	if len(own.Devices) < len(ipus) { // A card that has left the bus has no node to be named by.
		for _, d := range state.Devices {
			if d.Contact == devicemgr.Absent {
				own.Devices = append(own.Devices, d)
			}
		}
		own.Findings = s.compareWithGresConf(state)
	}
	return s.policy().Failure(s.host.ConcealFindings(*own))
}

// awaitHolders waits for a while until nothing outside Slurm holds the IPUs, and none is being reset.
func (s *script) awaitHolders(ipus []string) (*devicemgr.Host, error) {
	limit, err := s.duration("holder-wait")
	if err != nil {
		s.logError(err)
		limit = defaultHolderWait
	}
	until := time.Now().Add(limit)
	watcher := s.host.Watch(s.c.Context)
	defer watcher.Close()
	isTaken := func(d devicemgr.Device) bool { return d.Resetting || schedulers.Slurm.HeldOutside(&d) }
	for {
		state, err := watcher.Look(s.c.Context, driver.Current)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(among(&state.Host, ipus).Devices, isTaken) || time.Now().After(until) {
			return &state.Host, nil
		}
		if !deadline.Sleep(s.c.Context, holderPeriod) {
			return nil, s.c.Err()
		}
	}
}

// among returns a host that has only the named IPUs, and no findings of its own.
func among(state *devicemgr.Host, ipus []string) *devicemgr.Host {
	isOther := func(d devicemgr.Device) bool { return !isNamed(&d, ipus) }
	return &devicemgr.Host{Devices: slices.DeleteFunc(slices.Clone(state.Devices), isOther)}
}

func isNamed(d *devicemgr.Device, names []string) bool {
	return slices.Contains(names, string(d.Address)) || slices.Contains(names, d.Node)
}

// turnAway drains the node, and puts the job back in the queue. Only if Slurm refuses that does the prolog fail, since
// nothing else then keeps the job from starting.
func (s *script) turnAway(cause *slurm.Cause) error {
	s.removeNote() // Its epilog has nothing to reset.
	endsByItself := cause.Finding == devicemgr.Resetting
	if !endsByItself {
		s.logError(s.drainFor(cause))
	}
	scontrol, err := s.scontrol()
	if err == nil {
		err = scontrol.Requeue(s.c.Context, s.job)
	}
	if err != nil {
		return fmt.Errorf("%w (%w): %s", errMustNotStart, err, cause.Reason)
	}
	s.log("it is requeued: %s", cause.Reason)
	return nil
}
