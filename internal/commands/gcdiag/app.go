// Package gcdiag is the gc-diag command. Package diag does the testing; this reads flags and prints.
package gcdiag

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/underload"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/store/history"
)

// historyTimeout keeps a state folder that hangs from holding up the exit.
const historyTimeout = 10 * time.Second

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-diag",
		Usage:     "test new, repaired or suspect IPUs",
		UsageText: "gc-diag [-d LIST] [--level quick|full] [--all | --json | --csv] [options]",
		Description: `Gives pass, fail or skipped for each IPU and check. The quick level opens no device. The full level
also loads the IPUs that are idle, and resets them afterwards. It drains an IPU that is to blame for a
failure, and a later pass ends that drain. Exit codes: 0 all passed, 1 a check failed, 2 wrong usage,
3 no such device, 4 an IPU was busy, 5 the level could not run, or no load test passed.

Examples:
  gc-diag
  gc-diag --level full --duration 10m
  gc-diag -d 3 --level full --json
  gc-diag --sim demo`,
		Flags: append([]urfave.Flag{
			cli.DeviceFlag("test only these IPUs"),
			&urfave.StringFlag{Name: "level", Value: string(diag.LevelQuick), Usage: "`LEVEL` is quick or full"},
			underload.DurationFlag(),
			underload.TimeoutFlag(),
			&urfave.BoolFlag{Name: "all", Usage: "print a row for every check, with what it found or why it was skipped"},
			cli.JSONFlag(),
			cli.CSVFlag(),
			cli.NoHeadersFlag(),
			cli.FreshFlag(),
		}, cli.HostFlags()...),
		Action: run,
	}
}

func readLevel(c *urfave.Context) (diag.Level, error) {
	level := diag.Level(strings.ToLower(c.String("level")))
	switch {
	case level != diag.LevelQuick && level != diag.LevelFull:
		return "", cli.ExitUsage.Errorf("--level is %q; give quick or full", level)
	case level == diag.LevelQuick && (c.IsSet("duration") || c.IsSet("timeout")):
		return "", cli.ExitUsage.Errorf("--duration and --timeout go with --level full")
	}
	// "gc-diag --level full 3" must not load every IPU.
	return level, cmp.Or(underload.CheckFlags(c), cli.NoOperands(c))
}

func run(c *urfave.Context) error {
	level, err := readLevel(c)
	if err != nil {
		return err
	}
	list, err := cli.Devices(c)
	if err != nil {
		return err
	}
	h, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer h.Close()

	report, err := runQuick(c, h, list, level)
	if err != nil {
		return err
	}
	if level == diag.LevelFull && len(report.Devices) > 0 {
		err = runFull(c, h, list, report)
	} else {
		addToHistory(c, h, report)
	}
	if err != nil {
		return err
	}
	err = printReport(c, report)
	noteLockedMemory(c, report)
	noteDrains(c, report)
	if err != nil {
		return err
	}
	return exitOf(report)
}

func runQuick(c *urfave.Context, h *cli.Host, list string, level diag.Level) (*diag.Report, error) {
	snapshot, err := h.Snapshot(c.Context)
	if err != nil {
		return nil, err
	}
	devices := snapshot.Devices
	if len(devices) == 0 && len(snapshot.Findings) == 0 && !h.IsOfPod(&snapshot.Host) {
		return nil, h.NoIPUs(&snapshot.Host)
	}
	if len(snapshot.Present()) == 0 && h.IsOfPod(&snapshot.Host) { // The host's checks say why.
		devices = nil
	} else if list != "" {
		targets, err := snapshot.Select(list)
		if err != nil {
			return nil, err
		}
		devices = devicemgr.Flatten(targets)
		slices.SortFunc(devices, func(a, b devicemgr.Device) int { return a.ID - b.ID })
	}
	if level == diag.LevelFull { // It is what ends a drain, so the drain alone must not fail it.
		devices = withoutDrains(devices)
	}
	if h.Simulated {
		cli.NoteSimulated(c, h.Name)
	}
	return diag.Quick(c.Context, h.Host, snapshot, devices), nil
}

func withoutDrains(devices []devicemgr.Device) []devicemgr.Device {
	var inService []devicemgr.Device
	for i := range devices {
		inService = append(inService, devices[i].WithoutDrains())
	}
	return inService
}

// runFull lets nothing end or block gc-diag until the IPUs are reset and the results are in the history.
func runFull(c *urfave.Context, h *cli.Host, list string, report *diag.Report) error {
	return underload.Run(c, func(ctx context.Context) error {
		err := diag.Full(ctx, h.Host, report, underload.Options(c, h, list))
		if errors.Is(err, context.Canceled) {
			return diag.ErrInterrupted
		}
		if err != nil {
			return err
		}
		addToHistory(c, h, report)
		return nil
	})
}

func addToHistory(c *urfave.Context, h *cli.Host, report *diag.Report) {
	maxAge, maxSize := h.Settings.HistoryLimits()
	if maxAge == 0 || maxSize == 0 || h.Captured {
		return
	}
	options := history.Options{StateDir: h.StateDir, Private: h.Simulated, Root: h.Root, MaxAge: maxAge, MaxSize: maxSize}
	events := report.Events(time.Now(), cli.UserName())
	ctx, cancel := deadline.WithTimeout(context.Background(), historyTimeout) // An interrupted run is stored too.
	defer cancel()
	err := deadline.Do(ctx, 0, func() error { return history.AddResults(ctx, options, events) })
	if errors.Is(err, fs.ErrPermission) {
		cli.Note(c, "the results are not in the history, which only root and the group gctools can add to")
	} else if err != nil {
		cli.Note(c, "the results are not in the history: %v", err)
	}
}

// exitOf gives 1 if a check failed or the run was interrupted. Otherwise it gives 5 if the level could not run on
// some IPU or no load test passed there, or else 4 if one was busy.
func exitOf(report *diag.Report) error {
	if report.Failed() {
		return cli.ExitFailed
	}
	var outcome error
	for _, d := range report.Devices {
		switch {
		case d.NotRun == nil:
		case errors.Is(d.NotRun, diag.ErrInterrupted):
			return cli.ExitFailed.Errorf("%w", d.NotRun)
		case !errors.Is(d.NotRun, driver.ErrBusy) && cli.ExitCode(outcome) != cli.ExitUnsupported:
			outcome = cli.ExitUnsupported.Errorf("the full level could not run on IPU %d: %s", d.ID, d.NotRun.Error())
		case outcome == nil:
			outcome = cli.ExitBusy.Errorf("IPU %d was not tested: %s", d.ID, d.NotRun.Error())
		}
	}
	return outcome
}
