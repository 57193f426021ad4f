package gcjobs

import (
	"context"
	"iter"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A fleetSource asks the exporters of the hosts that --host and --hosts-file name.
type fleetSource struct {
	ctx   context.Context
	hosts *remote.Histories
}

func openFleet(c *urfave.Context) (source, error) {
	hosts, err := remoteflags.OpenHistories(c)
	if err != nil {
		return nil, err
	}
	return &fleetSource{ctx: c.Context, hosts: hosts}, nil
}

func (f *fleetSource) Jobs(filter history.Filter) iter.Seq2[accounting.Job, error] {
	return func(yield func(accounting.Job, error) bool) {
		more := true
		err := f.hosts.Jobs(f.ctx, filter, func(job *accounting.Job) { more = more && yield(*job, nil) })
		if more && err != nil {
			yield(accounting.Job{}, err)
		}
	}
}

func (f *fleetSource) Tally(filter history.Filter, by history.By) (*history.Tally, error) {
	return f.hosts.Tally(f.ctx, filter, by)
}

func (f *fleetSource) chooseDevices(list string, filter *history.Filter) (err error) {
	filter.Devices, err = f.hosts.ChooseDevices(f.ctx, list)
	return err
}

func (f *fleetSource) gaps(period history.Period) ([]telemetry.Gap, error) {
	return f.hosts.Gaps(period), nil
}

// unplaced returns none, since each host tells of its own among its gaps.
func (f *fleetSource) unplaced() (string, history.Unplaced) { return "", history.Unplaced{} }

func (f *fleetSource) now() time.Time         { return time.Now() }
func (f *fleetSource) catchUp() (bool, error) { return false, nil }
func (f *fleetSource) close()                 {}

// failIfUnanswered gives the exit code 1 to an answer that lacks a host. The notes on the gaps have named it.
func failIfUnanswered(from source) error {
	if fleet, ok := from.(*fleetSource); ok && !fleet.hosts.Complete() {
		return cli.ExitFailed
	}
	return nil
}

func hasSeveralHosts(from source) bool {
	switch from := from.(type) {
	case *recordingSource:
		return len(from.hosts) > 1
	case *fleetSource:
		return len(from.hosts.Names()) > 1
	}
	return false
}

// addAskedHosts makes a list name its jobs' host if several were asked, even if only one of them has any.
func addAskedHosts(jobs *jobreport.Listing, from source) {
	if fleet, ok := from.(*fleetSource); ok && len(jobs.Hosts) > 0 {
		for _, name := range fleet.hosts.Names() {
			jobs.Hosts[name] = true
		}
	}
}
