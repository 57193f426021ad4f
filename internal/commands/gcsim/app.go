// Package gcsim is the gc-sim command: it occupies and breaks the devices of a simulated host.
package gcsim

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	gchost "example.com/gctools/internal/host"
	"example.com/gctools/sim"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-sim",
		Usage:     "occupy and break the IPUs of a simulated host",
		UsageText: "gc-sim --sim HOST COMMAND ...",
		Description: `Every command that names the same simulated host sees the change. IDS is a list of ids, groups' ids,
ranges, addresses or serials. It may be given with -d instead. On an IPU-POD, these are the IPUs of the oldest
partition, or of the one that IPUOF_VIPU_API_PARTITION_ID names.

Examples:
  export GC_SIM=c600x8
  gc-sim hold 0 --load 0.9 &
  gc-sim fault 3 wedged
  gc-sim status
  gc-sim clear 3`,
		Flags: []urfave.Flag{cli.SimFlag()},
		Commands: []*urfave.Command{
			{
				Name: "hold", ArgsUsage: "IDS", Usage: "occupy IPUs until stopped",
				Description: "Example:\n  gc-sim hold 0-3 --load 0.5",
				Flags: []urfave.Flag{
					cli.DeviceFlag("in place of IDS"),
					&urfave.Float64Flag{Name: "load", Value: 0.9, Usage: "the `UTILISATION`, from 0 to 1"},
					cli.DurationFlag("wait", 0, "wait up to `DURATION` for them to be free"),
					&urfave.StringFlag{Name: "from", Usage: "on an IPU-POD, play a process of another `HOST`"},
				},
				Action: withHost(1, 1, hold),
			},
			allocateCommand(),
			releaseCommand(),
			{
				Name: "fault", ArgsUsage: "IDS KIND", Usage: "give IPUs a fault",
				Description: `KIND is one of:
  hang        reads never return
  lost        it does not answer on the bus, or over the network
  hot         its die is over its limit, and its clock throttles
  narrow      its link has half its lanes
  errors      its PCIe error counters rise
  garbage     its sensors read all ones
  wedged      it reports an error that a reset fixes
  dead        it reports an error that a reset does not fix
  bad-memory  one bit of tile memory is stuck; only gc-diag --level full finds it
  slow        its clock is halved under load; only gc-diag --level full finds it

Example:
  gc-sim fault 3 hot`,
				Flags:  []urfave.Flag{cli.DeviceFlag("in place of IDS")},
				Action: withHost(2, 2, fault),
			},
			{
				Name: "clear", ArgsUsage: "IDS [KIND]", Usage: "remove one fault from IPUs, or all faults",
				Description: "Example:\n  gc-sim clear 0-7",
				Flags:       []urfave.Flag{cli.DeviceFlag("in place of IDS")},
				Action:      withHost(1, 2, clearFaults),
			},
			createPartitionCommand(),
			deletePartitionCommand(),
			cutOffCommand(),
			reconnectCommand(),
			{
				Name: "status", ArgsUsage: "[IDS]", Usage: "print the state folder, and each IPU's faults and holder",
				Flags: []urfave.Flag{
					cli.DeviceFlag("only these IPUs"), cli.JSONFlag(), cli.CSVFlag(), cli.NoHeadersFlag(),
					&urfave.BoolFlag{Name: "all-partitions", Usage: "on an IPU-POD, show every partition"},
				},
				Action: withHost(0, 1, status),
			},
		},
		Action: func(c *urfave.Context) error {
			if c.Args().Present() {
				return cli.ExitUsage.Errorf("unknown command %q; see gc-sim --help", c.Args().First())
			}
			return cli.ExitUsage.Errorf("give a command, such as hold, fault or status; see gc-sim --help")
		},
	}
}

// An action gets the operands of its command. The list of -d counts as the first.
type action func(c *urfave.Context, host *cli.Host, operands []string) error

// withHost checks the number of operands, and opens the simulated host for an action.
func withHost(minArgs, maxArgs int, run action) urfave.ActionFunc {
	return func(c *urfave.Context) error {
		list, err := cli.Devices(c)
		if err != nil {
			return err
		}
		operands := c.Args().Slice()
		if list != "" {
			operands = append([]string{list}, operands...)
		}
		if len(operands) < minArgs || len(operands) > maxArgs {
			usage := strings.TrimSpace(c.Command.HelpName + " " + c.Command.ArgsUsage)
			return cli.ExitUsage.Errorf("usage: %s; see %s --help", usage, c.Command.HelpName)
		}
		if !c.IsSet("sim") && os.Getenv("GC_SIM") == "" {
			return cli.ExitUsage.Errorf("name a simulated host with --sim or GC_SIM, such as demo, c600x8 or pod16")
		}
		host, err := cli.OpenHostWith(c, gchost.Options{Fresh: true}) // An exporter may not have seen the last change yet.
		if err != nil {
			return err
		}
		defer host.Close()
		host.Sim.AlwaysAnswer()
		return run(c, host, operands)
	}
}

func hold(c *urfave.Context, host *cli.Host, operands []string) error {
	load := c.Float64("load")
	if !(load >= 0 && load <= 1) {
		return cli.ExitUsage.Errorf("--load is %g; give a utilisation from 0 to 1", load)
	}
	if c.IsSet("from") {
		if c.String("from") == "" {
			return cli.ExitUsage.Errorf("--from is empty; give another host's name")
		}
		if err := host.Sim.AttachFrom(c.String("from")); err != nil {
			return withExit(err)
		}
	}
	if _, err := selectedDevices(c, host, operands[0]); err != nil { // an empty list would mean any free IPU
		return err
	}
	lease, err := host.Manager.Attach(c.Context, devicemgr.Request{Devices: operands[0], Wait: cli.Duration(c, "wait")})
	if err != nil {
		return err
	}
	defer lease.Close()
	var ids []int
	for i, attachment := range lease.Attachments {
		if err := attachment.(*sim.Attachment).SetLoad(load); err != nil {
			return err
		}
		ids = append(ids, lease.Devices[i].ID)
	}
	fmt.Fprintf(c.App.Writer, "holding simulated IPU %s as pid %d until stopped\n", devicemgr.FormatIDs(ids), os.Getpid())
	<-c.Done()
	return nil
}

func fault(c *urfave.Context, host *cli.Host, operands []string) error {
	kind, err := sim.ParseFault(operands[1])
	if err != nil {
		return cli.ExitUsage.Errorf("%w", err)
	}
	devices, err := selectedDevices(c, host, operands[0])
	if err != nil {
		return err
	}
	for _, d := range devices {
		if err := host.Sim.SetFault(d.Address, kind); err != nil {
			return err
		}
	}
	return nil
}

func clearFaults(c *urfave.Context, host *cli.Host, operands []string) error {
	var only []sim.Fault
	if len(operands) > 1 {
		kind, err := sim.ParseFault(operands[1])
		if err != nil {
			return cli.ExitUsage.Errorf("%w", err)
		}
		only = append(only, kind)
	}
	devices, err := selectedDevices(c, host, operands[0])
	if err != nil {
		return err
	}
	for _, d := range devices {
		if err := host.Sim.ClearFaults(d.Address, only...); err != nil {
			return err
		}
	}
	return nil
}

func status(c *urfave.Context, host *cli.Host, operands []string) error {
	view, err := host.Snapshot(c.Context)
	if err != nil {
		return err
	}
	devices := view.Devices
	if len(devices) == 0 {
		return host.NoIPUs(&view.Host)
	}
	if len(operands) > 0 {
		targets, err := view.Select(operands[0])
		if err != nil {
			return err
		}
		devices = devicemgr.Flatten(targets)
	}
	faults := make([]string, len(devices))
	for i, d := range devices {
		names, err := host.Sim.Faults(d.Address)
		if err != nil {
			return err
		}
		faults[i] = strings.Trim(fmt.Sprint(names), "[]")
	}
	if cli.ForProgram(c) {
		return printRows(c, devices, faults)
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		heading := "ID\tADDRESS\tFAULTS\tUSE"
		if host.Sim.IsPod() {
			heading = "PARTITION\t" + heading
		}
		cli.PrintHeader(c, w, fmt.Sprintf("%s (simulated): state in %s\n\n%s", host.Name, host.Sim.Dir(), heading))
		for i, d := range devices {
			if host.Sim.IsPod() {
				fmt.Fprintf(w, "%s\t", d.Partition)
			}
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", d.ID, d.Address, cmp.Or(faults[i], "none"), describeUse(d.Usage))
		}
	})
}

func describeUse(usage driver.Usage) string {
	if usage.AttachedFrom != "" {
		return usage.Who() + " on " + usage.AttachedFrom
	}
	return cmp.Or(usage.Who(), string(usage.Use))
}

// printRows prints the status for a program. Only an IPU-POD has the last two columns.
func printRows(c *urfave.Context, devices []devicemgr.Device, faults []string) error {
	columns := []string{"id", "address", "faults", "use", "holder"}
	if devices[0].Address.Remote() {
		columns = append(columns, "partition", "attached_from")
	}
	rows := cli.NewRows(c, columns...)
	for i, d := range devices {
		values := []any{d.ID, d.Address, faults[i], d.Use, cli.OrMissing(d.Who()), d.Partition, cli.OrMissing(d.AttachedFrom)}
		rows.Add(values[:len(columns)]...)
	}
	return rows.Close()
}

// selectedDevices returns the devices that a list names. It reads no device, so it cannot hang.
func selectedDevices(c *urfave.Context, host *cli.Host, list string) ([]devicemgr.Device, error) {
	view, err := host.Listing(c.Context)
	if err != nil {
		return nil, err
	}
	if len(view.Devices) == 0 {
		return nil, host.NoIPUs(&view.Host)
	}
	targets, err := view.Select(list)
	return devicemgr.Flatten(targets), err
}
