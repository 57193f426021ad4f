package gcsim

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/telemetry/allocation"
)

// This file plays a scheduler. It writes the same notes as gc-slurm and the device plugin.

func allocateCommand() *urfave.Command {
	return &urfave.Command{
		Name: "allocate", ArgsUsage: "IDS", Usage: "give IPUs to a Slurm job or a Kubernetes pod, without opening them",
		Description: `Example:
  gc-sim allocate 0-3 --job 42 --account physics
  SLURM_JOB_ID=42 gc-sim hold 0-1 &`,
		Flags: []urfave.Flag{
			cli.DeviceFlag("in place of IDS"),
			&urfave.StringFlag{Name: "job", Usage: "the Slurm job's `NUMBER`"},
			&urfave.StringFlag{Name: "account", Usage: "the Slurm job's `ACCOUNT`"},
			&urfave.StringFlag{Name: "user", Usage: "the `NAME` of the Slurm job's user", DefaultText: "you"},
			&urfave.StringFlag{Name: "pod", Usage: "the Kubernetes pod's `NAMESPACE/NAME`, in place of --job"},
		},
		Action: withHost(1, 1, allocate),
	}
}

func releaseCommand() *urfave.Command {
	return &urfave.Command{
		Name: "release", ArgsUsage: "IDS", Usage: "end every allocation that has one of these IPUs",
		Description: "Example:\n  gc-sim release 0-3",
		Flags:       []urfave.Flag{cli.DeviceFlag("in place of IDS")},
		Action:      withHost(1, 1, release),
	}
}

func allocate(c *urfave.Context, host *cli.Host, operands []string) error {
	note, err := ownerOf(c)
	if err != nil {
		return err
	}
	devices, err := selectedDevices(c, host, operands[0])
	if err != nil {
		return err
	}
	note.ID = "sim-" + rand.Text()
	note.Boot, note.Began = now()
	folder := allocation.FolderIn(host.StateDir)
	running, err := folder.Running(note.Boot)
	if err != nil {
		return err
	}
	for _, d := range devices {
		if slices.ContainsFunc(running, func(a allocation.Allocation) bool { return slices.Contains(a.Devices, d.Address) }) {
			return cli.ExitBusy.Errorf("IPU %d is allocated already; run gc-sim release %[1]d", d.ID)
		}
		note.Devices = append(note.Devices, d.Address)
	}
	if err := host.Sim.MakeDir(); err != nil {
		return err
	}
	return folder.Write(note)
}

// ownerOf returns a note that says only whose it is, from the flags.
func ownerOf(c *urfave.Context) (*allocation.Allocation, error) {
	if c.IsSet("pod") {
		namespace, name, _ := strings.Cut(driver.Printable(c.String("pod")), "/")
		if namespace == "" || name == "" || slices.ContainsFunc([]string{"job", "account", "user"}, c.IsSet) {
			return nil, cli.ExitUsage.Errorf("give --pod NAMESPACE/NAME, and no --job, --account or --user with it")
		}
		return &allocation.Allocation{PodNamespace: namespace, PodName: name}, nil
	}
	if _, err := strconv.ParseUint(c.String("job"), 10, 32); err != nil {
		return nil, cli.ExitUsage.Errorf("give --job with a number, such as --job 42, or --pod NAMESPACE/NAME")
	}
	return &allocation.Allocation{
		SlurmJob:     c.String("job"),
		SlurmAccount: driver.Printable(c.String("account")),
		User:         driver.Printable(cmp.Or(c.String("user"), thisUser())),
	}, nil
}

func release(c *urfave.Context, host *cli.Host, operands []string) error {
	devices, err := selectedDevices(c, host, operands[0])
	if err != nil {
		return err
	}
	isChosen := map[driver.Address]bool{}
	for _, d := range devices {
		isChosen[d.Address] = true
	}
	boot, ended := now()
	folder := allocation.FolderIn(host.StateDir)
	running, err := folder.Running(boot)
	if err != nil {
		return err
	}
	for _, note := range running {
		if !slices.ContainsFunc(note.Devices, func(address driver.Address) bool { return isChosen[address] }) {
			continue
		}
		note.Ended = ended
		if err := folder.Write(&note); err != nil {
			return err
		}
	}
	return nil
}

func now() (boot string, moment allocation.Moment) {
	moment.Time, boot, moment.Seconds = hostproc.NewClock("", time.Now).Now()
	return boot, moment
}

func thisUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid())
}
