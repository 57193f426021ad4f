// Package gcmonitor is the gc-monitor command: who is using the IPUs, and how they are doing.
package gcmonitor

import (
	"fmt"
	"io"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/vendorfmt"
	"example.com/gctools/telemetry"
)

const (
	vendorCategory = "As the vendor's gc-monitor:"
	minInterval    = 10 * time.Millisecond
)

// App returns the command.
func App() *urfave.App {
	vendor := func(name, usage string, aliases ...string) urfave.Flag {
		return &urfave.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Category: vendorCategory}
	}
	return &urfave.App{
		Name:      "gc-monitor",
		Usage:     "show who is using the IPUs, and their power, temperature and clock",
		UsageText: "gc-monitor [-j | -c] [--interval DURATION] [--count N]",
		Description: `It opens no device, so it disturbs no job.

Examples:
  gc-monitor --sim demo
  gc-monitor --no-card-info
  gc-monitor -c --interval 5s --count 12`,
		Flags: append([]urfave.Flag{
			cli.DurationFlag("interval", time.Second, "print again after each `DURATION`"),
			&urfave.IntFlag{Name: "count", DefaultText: "once, or for ever with --interval", Usage: "print `N` times"},
			&urfave.BoolFlag{Name: "version", Usage: "print the version; with an SDK, Poplar's on stdout and ours on stderr"},
			vendor("no-card-info", "print only the table of processes"),
			vendor("json", "print JSON", "j"),
			vendor("csv-output", "print CSV", "c"),
			vendor("no-headers", "leave out the CSV's header"),
			vendor("sensors", "accepted; sensors are always read", "s"),
			vendor("all-partitions", "accepted; only the active partition is shown"),
			&urfave.StringFlag{
				Name: "fields", Aliases: []string{"f"}, Category: vendorCategory,
				Usage: "print these `FIELDS` as the table or the CSV, such as command,ipu-util,ipu-power",
			},
		}, cli.HostFlags()...),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	if c.Bool("version") || c.NArg() == 1 && c.Args().First() == "version" {
		return cli.PrintVendorVersion(c)
	} else if err := cli.NoOperands(c); err != nil {
		return err
	}
	write, err := chooseFormat(c)
	if err != nil {
		return err
	}
	interval, count := cli.Duration(c, "interval"), c.Int("count")
	if interval < minInterval || c.IsSet("count") && count < 1 {
		return cli.ExitUsage.Errorf("--interval must be at least %v, and --count at least 1", minInterval)
	} else if !c.IsSet("interval") && !c.IsSet("count") {
		count = 1
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()

	snapshot, err := host.Sampler.Snapshot(c.Context, 0)
	if err != nil {
		return err
	} else if len(snapshot.Devices) == 0 {
		return host.NoIPUs(&snapshot.Host)
	}
	cli.NoteHost(c, snapshot)
	if c.Bool("all-partitions") && snapshot.Devices[0].Partition != "" {
		fmt.Fprintln(c.App.ErrWriter, "gc-monitor: only the active partition is shown; the SDK's gc-monitor shows the others")
	}
	if err := write(c.App.Writer, snapshot, true); err != nil || count == 1 {
		return err
	}

	defer host.Sampler.Start(c.Context)()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for printed := 1; printed != count; printed++ {
		select {
		case <-ticker.C:
		case <-c.Done():
			return nil
		}
		if snapshot, err = host.Sampler.Snapshot(c.Context, 0); err != nil {
			return nil //nolint:nilerr // only an interrupt fails a later snapshot, and that is the way to stop
		}
		if err := write(c.App.Writer, snapshot, false); err != nil {
			return err
		}
	}
	return nil
}

// A format prints one snapshot, which may be the first of several.
type format func(w io.Writer, s *telemetry.Snapshot, first bool) error

func chooseFormat(c *urfave.Context) (format, error) {
	var columns []vendorfmt.Column
	if c.IsSet("fields") {
		var err error
		if columns, err = vendorfmt.ParseColumns(c.String("fields")); err != nil {
			return nil, cli.ExitUsage.Errorf("%w", err)
		}
	}
	if c.Bool("json") && c.Bool("csv-output") {
		return nil, cli.ExitUsage.Errorf("--json and --csv-output do not go together; give one")
	}
	return func(w io.Writer, s *telemetry.Snapshot, first bool) error {
		switch {
		case c.Bool("json"):
			return vendorfmt.JSON(w, s)
		case c.Bool("csv-output"):
			return vendorfmt.CSV(w, s, columns, first && !c.Bool("no-headers"))
		case columns != nil:
			return vendorfmt.ColumnTable(w, s, columns)
		}
		return vendorfmt.Tables(w, s, !c.Bool("no-card-info"))
	}, nil
}
