// Package gcinfo is the gc-info command: inventory and health.
package gcinfo

import (
	"io"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
)

const vendorCategory = "As the vendor's gc-info:"

// An action is one thing that gc-info can be asked for. Its flag chooses it.
type action struct {
	flag urfave.Flag
	run  func(*request) error
	// listOnly marks an action that needs only a list of the IPUs. Scripts give those five seconds, and on an IPU-POD
	// the SDK's gc-monitor can take longer.
	listOnly bool
	// fresh marks an action that never takes the exporter's word.
	fresh bool
	// formats marks an action that obeys --json and --csv.
	formats bool
	// allPartitions marks an action that obeys --all-partitions.
	allPartitions bool
	// scope says which partitions it sees without that flag.
	scope host.Scope
}

func toggle(name, usage string, run func(*request) error) action {
	return action{flag: &urfave.BoolFlag{Name: name, Usage: usage}, run: run}
}

func vendorToggle(name, usage string, run func(*request) error, aliases ...string) action {
	return action{flag: &urfave.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Category: vendorCategory}, run: run}
}

func listOnly(a action) action {
	a.listOnly = true
	return a
}

func fresh(a action) action {
	a.fresh = true
	return a
}

func formats(a action) action {
	a.formats = true
	return a
}

func allPartitions(a action) action {
	a.allPartitions = true
	return a
}

func actions() []action {
	chosen := &urfave.StringFlag{
		Name: "fields", Aliases: []string{"f"}, Usage: "print these `FIELDS` of each IPU, such as id,die_celsius",
	}
	query := &urfave.StringFlag{Name: "query", Usage: "print these `FIELDS` as CSV, or in the form that --format gives"}
	capture := &urfave.StringFlag{
		Name: "capture", TakesFile: true, Usage: "save what is read of this host to `FILE.tar.gz`, for a bug report",
	}
	return append([]action{
		allPartitions(formats(toggle("health", "print each finding and its remedy; exit 1 if there is any", printHealth))),
		{flag: chosen, run: func(r *request) error { return printFields(r, r.String("fields")) }, formats: true, allPartitions: true},
		{flag: query, run: printQuery, formats: true, allPartitions: true},
		allPartitions(formats(toggle("topology", "print cards, slots, NUMA nodes, nearby CPUs and groups", printTopology))),
		formats(fresh(toggle("doctor", "check what the tools need on this host, and say how to fix it", printDoctor))),
		fresh(listOnly(toggle("print-config", "print the settings file for this host as it is now", printConfig))),
		{flag: capture, run: saveCapture, fresh: true, allPartitions: true, scope: host.AllIfNoneChosen},
		waitAction(),
		allPartitions(listOnly(vendorToggle("list-devices", "list IPUs and groups", printListing, "l", "a", "list-all-devices"))),
		allPartitions(vendorToggle("device-info", "print attributes", printDeviceInfo, "i", "I")),
		allPartitions(listOnly(vendorToggle("ipu-count", "print how many IPUs there are", printCount))),
		allPartitions(listOnly(vendorToggle("ipu-arch", "print the architecture, such as ipu21", printArch))),
		allPartitions(vendorToggle("tile-clock-speed", "print the tiles' clock", printClock)),
	}, append(containerActions(), chipActions()...)...)
}

// App returns the command.
func App() *urfave.App {
	actions := actions()
	csv := cli.CSVFlag()
	csv.Aliases = []string{"csv-output"} // The vendor's -c is --context.
	flags := []urfave.Flag{cli.DeviceFlag("only these IPUs"), cli.JSONFlag(), csv}
	for _, action := range actions {
		flags = append(flags, action.flag)
	}
	flags = append(flags,
		cli.NoHeadersFlag(),
		cli.FreshFlag(),
		cdiOutputFlag(),
		&urfave.StringFlag{Name: "format", Value: "csv", Usage: "print --query in this `FORMAT`: csv or json"},
		&urfave.BoolFlag{
			Name: "all-partitions", Category: vendorCategory, Usage: "on an IPU-POD, show every partition",
		},
		&urfave.BoolFlag{Name: "version", Usage: "print the version; with an SDK, Poplar's on stdout and ours on stderr"},
	)
	return &urfave.App{
		Name:      "gc-info",
		Usage:     "list a host's IPUs and say what is wrong with them",
		UsageText: "gc-info [-d LIST] [--health | --fields FIELDS | --topology | -l | -i | ...] [--json | --csv]",
		Description: `With no flag, prints a table of the IPUs, and with only --json, the whole snapshot.
It opens no device, so it disturbs no job.

Examples:
  gc-info --sim demo
  gc-info --health
  gc-info --fields id,die_celsius,user --json
  gc-info -d 0 -i
  gc-info --all-partitions
  gc-info --doctor`,
		Flags:  append(append(flags, chipFlags()...), cli.HostFlags()...),
		Action: func(c *urfave.Context) error { return run(c, actions) },
	}
}

// A request is one run of gc-info.
type request struct {
	*urfave.Context
	host    *cli.Host
	out     io.Writer
	devices string // the list after -d, or ""
}

func run(c *urfave.Context, actions []action) error {
	if c.Bool("version") {
		return cli.PrintVendorVersion(c)
	}
	chosen, err := choose(c, actions)
	if err != nil {
		return err
	}
	r := &request{Context: c, out: c.App.Writer}
	r.devices, err = cli.Devices(c)
	if err != nil {
		return err
	}
	r.host, err = cli.OpenHostWith(c, host.Options{ListOnly: chosen.listOnly, Fresh: chosen.fresh, Scope: chosen.scope})
	if err != nil {
		return err
	}
	defer r.host.Close()
	return chosen.run(r)
}

func choose(c *urfave.Context, actions []action) (action, error) {
	chosen := action{run: printHost, formats: true, allPartitions: true}
	names := []string{}
	for _, action := range actions {
		if name := action.flag.Names()[0]; c.IsSet(name) {
			chosen = action
			names = append(names, "--"+name)
		}
	}
	for _, format := range []string{"json", "csv"} {
		if c.Bool(format) && !chosen.formats {
			names = append(names, "--"+format)
		}
	}
	switch {
	case len(names) > 1:
		return action{}, cli.ExitUsage.Errorf("%s do not go together; give one", strings.Join(names, " and "))
	case c.Bool("all-partitions") && !chosen.allPartitions:
		return action{}, cli.ExitUsage.Errorf("%s does not take --all-partitions; on an IPU-POD, %s chooses its partition",
			names[0], sdk.PartitionVariable)
	case c.IsSet("format") && !c.IsSet("query"):
		return action{}, cli.ExitUsage.Errorf("--format goes with --query; for everything as JSON, use --json")
	case c.IsSet("output") && (!c.IsSet("cdi") || c.String("output") == ""):
		return action{}, cli.ExitUsage.Errorf("--output goes with --cdi, and takes a file's name")
	case c.IsSet("context") && chosen.formats:
		return action{}, cli.ExitUsage.Errorf("-c is --context here, as in the vendor's gc-info; for CSV, give --csv")
	case c.IsSet("dump-mem"):
		return chosen, nil
	}
	return chosen, cli.NoOperands(c)
}

// listing returns the host as listed, with no device read, for the actions that need only to name devices.
func (r *request) listing() (*telemetry.Snapshot, error) {
	return r.host.Listing(r.Context.Context)
}

// survey returns the whole host, and the devices that -d chooses from it.
func (r *request) survey() (*telemetry.Snapshot, []devicemgr.Device, error) {
	snapshot, err := r.host.Snapshot(r.Context.Context)
	if err != nil {
		return nil, nil, err
	}
	devices, err := r.chosenFrom(snapshot)
	return snapshot, devices, err
}

func (r *request) chosenFrom(snapshot *telemetry.Snapshot) ([]devicemgr.Device, error) {
	if len(snapshot.Devices) == 0 {
		return nil, r.host.NoIPUs(&snapshot.Host)
	}
	if r.devices == "" {
		return snapshot.Devices, nil
	}
	targets, err := snapshot.Select(r.devices)
	return devicemgr.Flatten(targets), err
}
