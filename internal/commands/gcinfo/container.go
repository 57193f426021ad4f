package gcinfo

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/cdi"
	"example.com/gctools/internal/words"
)

const containerCategory = "For containers:"

func containerActions() []action {
	flag := func(name, usage string) urfave.Flag {
		return &urfave.BoolFlag{Name: name, Usage: usage, Category: containerCategory}
	}
	return []action{
		{flag: flag("cdi", "print a CDI spec, with a device for each id, address and group, and all"), run: printCDI},
		{flag: flag("container-args", "print the arguments with which docker run gets the IPUs of -d, or a partition"), run: printContainerArgs},
	}
}

func cdiOutputFlag() urfave.Flag {
	return &urfave.StringFlag{
		Name: "output", TakesFile: true, Category: containerCategory,
		Usage: "with --cdi, replace `FILE` in one step, such as " + cdi.Path,
	}
}

func printCDI(r *request) error {
	if r.devices != "" {
		return cli.ExitUsage.Errorf("--cdi describes the whole host, so give no -d; a container chooses its IPUs by name")
	}
	snapshot, _, err := r.survey()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	spec, leftOut := cdi.Spec(&snapshot.Host, r.host.Manager.Nodes)
	if spec == nil {
		return leftOut
	}
	if leftOut != nil {
		cli.Note(r.Context, "some IPUs are left out:\n%v", leftOut)
	}
	if r.IsSet("output") && r.String("output") != "-" {
		err = cdi.Save(r.String("output"), spec)
	} else {
		err = cdi.Encode(r.out, spec)
	}
	return cmp.Or(err, cli.RequireSDK(&snapshot.Host)) // The ids may not be the vendor's.
}

// printContainerArgs prints all of the arguments or none, because a shell uses them whatever our exit code is.
func printContainerArgs(r *request) error {
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	if r.host.LacksPartition(&snapshot.Host) { // The rows are only those of expect.
		return r.host.NoIPUs(&snapshot.Host)
	}
	cli.NoteHost(r.Context, snapshot)
	var args []string
	for i := range devices {
		d := &devices[i]
		if d.Health == devicemgr.Failed {
			cli.Note(r.Context, "%s has failed: %s", d, d.Findings[0].Message)
		}
		if d.Address.Remote() {
			continue
		}
		nodes, err := r.host.Manager.Nodes(d)
		if err != nil {
			return err
		}
		for _, node := range nodes {
			args = append(args, "--device="+node)
		}
	}
	if i := slices.IndexFunc(devices, func(d devicemgr.Device) bool { return d.Address.Remote() }); i >= 0 {
		more, err := r.podArgs(devices[i].Partition)
		if err != nil {
			return err
		}
		args = append(args, more...)
	}
	addresses := devicemgr.FormatAddresses(devices)
	if !words.IsShellWord(addresses) {
		return cli.ExitUnsupported.Errorf("the SDK gives addresses that a shell would not pass on as they are: %s", addresses)
	}
	args = append(args, fmt.Sprintf("--env=%s=%s", devicemgr.IPUsVariable, addresses))
	if r.host.Settings.MonitorsJobs() {
		args = append(args, monitorArg())
	}
	_, err = fmt.Fprintln(r.out, strings.Join(args, " "))
	return cmp.Or(err, cli.RequireSDK(&snapshot.Host))
}

// monitorArg passes on the caller's own choice, if there is one.
func monitorArg() string {
	const arg = "--env=" + schedulers.MonitorVariable
	switch value, isSet := os.LookupEnv(schedulers.MonitorVariable); {
	case !isSet:
		return arg + "=1"
	case value == "0" || value == "1": // Under sudo, the engine would not find it in the environment.
		return arg + "=" + value
	}
	return arg // The engine then takes the value from the environment, so no shell can split it.
}
