package gcmonitor

import (
	"errors"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/store/history"
)

// printRemoteEvents is --events with --host or --hosts-file.
func printRemoteEvents(c *urfave.Context, times cli.TimeRange) error {
	h, err := newPast(times)
	if err != nil {
		return err
	}
	list, err := cli.Devices(c)
	if err != nil {
		return err
	}
	hosts, err := remoteflags.OpenHistories(c)
	if err != nil {
		return err
	}
	filter := history.Filter{Period: h.period}
	if list != "" {
		filter.Devices, err = hosts.ChooseDevices(c.Context, list)
		if err != nil {
			return err
		}
	}
	if name := hosts.SimulatedHost(); name != "" {
		cli.NoteSimulated(c, name)
	}

	p := newEventPrinter(c, h.period)
	p.allPartitions = c.Bool("all-partitions")
	if names := hosts.Names(); len(names) > 1 {
		for _, name := range names {
			p.hostWidth = max(p.hostWidth, len(name), len("HOST"))
		}
	}
	events, err := hosts.Events(c.Context, filter)
	if err != nil {
		return err
	}
	defer events.Close()
	p.gaps = hosts.Gaps(h.period)
	for event, err := range events.All() {
		if err != nil || c.Err() != nil {
			return errors.Join(err, p.flush(), c.Err())
		}
		p.print(event)
	}
	err = p.finish("")
	if err == nil && !hosts.Complete() {
		return cli.ExitFailed
	}
	return err
}

// replayRemote is --from with --host.
func replayRemote(c *urfave.Context, times cli.TimeRange, live bool, p *printer) error {
	h, err := newPast(times)
	if err != nil {
		return err
	}
	hosts, err := remoteflags.OpenHistories(c)
	if err != nil {
		return err
	}
	names := hosts.Names()
	if len(names) > 1 {
		return cli.ExitUsage.Errorf("--from replays one host, not %d; name one, or add --events", len(names))
	}
	h.samples, err = hosts.Samples(c.Context, h.period, chartLead)
	if err != nil {
		return err
	}
	if h.samples != nil {
		defer h.samples.Close()
	}
	shown, holes, err := h.replay(c, live, p)
	if err != nil {
		return err
	}
	noteGaps(c, history.SampleGaps(names[0], hosts.Gaps(shown), holes), false)
	return nil
}
