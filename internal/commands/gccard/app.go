// Package gccard is the gc-card command. Package cardlog keeps the record; this reads flags and prints.
package gccard

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-card",
		Usage:     "show what has happened to each card, and take IPUs out of service",
		UsageText: "gc-card [-d LIST] [--json | --csv]\ngc-card COMMAND [options]",
		Description: `Without a command, it lists every IPU that the host has had, as in-service, drained, missing or removed.
A drained IPU is given no job. CARD is a serial, an address or an id.

Examples:
  gc-card
  gc-card show 0063.0063.822391
  gc-card drain -d 3 --reason "ticket 4711"
  gc-card resume -d 3
  gc-card --sim demo`,
		Flags: append([]urfave.Flag{
			cli.DeviceFlag("only these IPUs"), cli.JSONFlag(), cli.CSVFlag(), cli.NoHeadersFlag(), cli.FreshFlag(),
		}, cli.HostFlags()...),
		Commands: []*urfave.Command{
			showCommand(),
			drainCommand(),
			resumeCommand(),
			forgetCommand(),
			repairCommand(),
		},
		Action: list,
	}
}

// withCards opens the record for a command that must be told its cards, by -d or as operands.
func withCards(run func(c *urfave.Context, r *record, names string) error) urfave.ActionFunc {
	return func(c *urfave.Context) error {
		if cli.ForProgram(c) {
			return cli.ExitUsage.Errorf("%s prints only text; gc-card --json or --csv lists the IPUs", c.Command.HelpName)
		}
		names, err := namedCards(c)
		if err != nil {
			return err
		}
		r, err := openRecord(c)
		if err != nil {
			return err
		}
		defer r.host.Close()
		return run(c, r, names)
	}
}

// namedCards returns one list of all that is named, whether -d stands before the command or after it.
func namedCards(c *urfave.Context) (string, error) {
	parent := c.Lineage()[1]
	flags := slices.Concat(parent.StringSlice("device-id"), c.StringSlice("device-id"))
	if len(flags) > 0 && c.NArg() > 0 || c.NArg() > 1 {
		return "", cli.ExitUsage.Errorf("%q is one word too many; join IPUs with commas, and put quotes around a reason",
			c.Args().Get(c.NArg()-1))
	}
	names := slices.Concat(flags, c.Args().Slice())
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return "", cli.ExitUsage.Errorf("name an IPU by its id, address or serial, as in %s -d 3; gc-card lists them",
			c.Command.HelpName)
	}
	return strings.Join(names, ","), nil
}
