// Package gcmonitor is the gc-monitor command: who is using the IPUs, and how they are doing.
package gcmonitor

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/view/dashboard"
)

const (
	vendorCategory    = "As the vendor's gc-monitor:"
	fleetCategory     = "At a glance:"
	recordingCategory = "History and recordings:"

	minInterval = 10 * time.Millisecond
)

// App returns the command.
func App() *urfave.App {
	vendor := func(name, usage string, aliases ...string) urfave.Flag {
		return &urfave.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Category: vendorCategory}
	}
	file := func(category, name, usage string) urfave.Flag {
		return &urfave.StringFlag{Name: name, Usage: usage, Category: category, TakesFile: true}
	}
	return &urfave.App{
		Name:  "gc-monitor",
		Usage: "show who is using the IPUs, and their power, temperature and clock",
		UsageText: "gc-monitor [--live | --once | -j | -c] [--interval DURATION] [--host HOST]... [--record FILE]\n" +
			"gc-monitor [--live | --once | -j | -c] [--host HOST | --replay FILE] [--from TIME] [--to TIME]\n" +
			"gc-monitor --summary | --health [-j | -c] [--host HOSTS | --hosts-file FILE | --replay FILE]\n" +
			"gc-monitor --events [-j | -c] [-d LIST] [--host HOSTS | --replay FILE] [--from TIME] [--to TIME]",
		Description: `At a prompt it opens a dashboard, in which ? lists the keys. From a script it prints its tables once.
It opens no device, so it disturbs no job. Without --replay, --from and --to choose from the history.

Examples:
  gc-monitor --sim demo
  gc-monitor --no-card-info
  gc-monitor --all-partitions --live
  gc-monitor -c --interval 5s --count 12
  gc-monitor --host ipu-01 --host ipu-02
  gc-monitor --summary --host 'ipu-[01-40]'
  gc-monitor --health --hosts-file rack1
  gc-monitor --events --from -2h
  gc-monitor --events --hosts-file rack1 --from 03:00 --to 03:30
  gc-monitor --from 03:10
  gc-monitor --host ipu-02 --from 03:10
  gc-monitor --record night.jsonl.gz &
  gc-monitor --replay night.jsonl.gz --from 03:10`,
		Flags: slices.Concat([]urfave.Flag{
			&urfave.BoolFlag{Name: "live", Usage: "open the dashboard, even from a script"},
			&urfave.BoolFlag{Name: "once", Usage: "print once, even at a prompt"},
			cli.DurationFlag("interval", time.Second, "take a snapshot every `DURATION`"),
			&urfave.IntFlag{
				Name: "count", DefaultText: "once, or until stopped with --interval or --record",
				Usage: "print or record `N` times",
			},
			cli.DeviceFlag("print only these IPUs"),
			cli.JSONFlag(),
			cli.CSVFlag(),
			cli.NoHeadersFlag(),
			cli.FreshFlag(),
			&urfave.BoolFlag{Name: "version", Usage: "print the version; with an SDK, Poplar's on stdout and ours on stderr"},

			vendor("no-card-info", "print only the table of processes"),
			vendor("sensors", "accepted; sensors are always read", "s"),
			vendor("all-partitions", "on an IPU-POD, show every partition"),
			&urfave.StringFlag{
				Name: "fields", Aliases: []string{"f"}, Category: vendorCategory,
				Usage: "print these `FIELDS` as the table or the CSV, such as command,ipu-util,ipu-power",
			},

			&urfave.BoolFlag{
				Name: "summary", Category: fleetCategory,
				Usage: "print a row for each host, and mark the hosts and cards that differ from the rest",
			},
			&urfave.BoolFlag{
				Name: "health", Category: fleetCategory,
				Usage: "print each finding with its host and remedy; exit 1 for any, or for an unreachable host",
			},

			file(recordingCategory, "record", "append each snapshot to `FILE`, compressed if its name ends in .gz"),
			file(recordingCategory, "replay", "play the recording in `FILE`"),
			cli.FromFlag(recordingCategory),
			cli.ToFlag(recordingCategory),
			&urfave.BoolFlag{
				Name: "events", Category: recordingCategory,
				Usage: "print attaches, detaches, changes of health and resets, from the history or --replay",
			},
		}, remoteflags.Flags("user"), cli.HostFlags()),
		Action: run,
	}
}

func run(c *urfave.Context) (err error) {
	if c.Bool("version") || c.NArg() == 1 && c.Args().First() == "version" {
		return cli.PrintVendorVersion(c)
	}
	if err := errors.Join(cli.NoOperands(c), checkFlags(c)); err != nil {
		return err
	}
	times, err := cli.ParseTimeRange(c)
	if err != nil {
		return err
	}
	if c.Bool("events") && c.IsSet("replay") {
		return printRecordedEvents(c, times)
	}
	if c.Bool("events") && remoteflags.Given(c) {
		return printRemoteEvents(c, times)
	}
	if c.Bool("events") {
		return printHostEvents(c, times)
	}
	printer, err := newPrinter(c)
	if err != nil {
		return err
	}
	live, err := wantsDashboard(c)
	if err != nil {
		return err
	}
	if c.IsSet("replay") {
		return replayFile(c, times, live, printer)
	}
	if c.IsSet("from") && remoteflags.Given(c) {
		return replayRemote(c, times, live, printer)
	}
	if c.IsSet("from") {
		return replayHistory(c, times, live, printer)
	}

	w, err := newWatcher(c, live)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close(c)) }()
	if live {
		return showLive(c, w)
	}
	if wantsFleet(c) {
		return printer.printWatchedFleet(w)
	}
	err = printer.follow(w)
	if err == nil && !asksForOutput(c) && !c.IsSet("record") && !c.IsSet("interval") && isTerminal(os.Stdout) {
		cli.Note(c, "add --live for a dashboard that keeps itself up to date")
	}
	return err
}

// showLive runs the dashboard while the hosts are watched.
func showLive(c *urfave.Context, w *watcher) error {
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	live := dashboard.NewLive(w.names(), w.interval, c.String("record"))
	if w.local != nil && w.local.SDK != nil {
		w.local.OwnsTerminal = true
		live.SDKTimeout = w.local.Manager.SDKTimeout()
	}
	if w.local != nil {
		live.StateDir = w.local.StateDir
	}
	watched := make(chan error)
	go func() {
		err := w.watch(ctx, forever, func(answer dashboard.Answer) error {
			live.Deliver(answer)
			return nil
		})
		stop()
		watched <- err
	}()
	err := live.Run(ctx)
	if w.recording != nil && !isTerminal(os.Stdout) {
		return <-watched // the terminal has closed, and the recording goes on without it
	}
	stop()
	return errors.Join(err, <-watched)
}
