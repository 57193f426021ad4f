package gcsim

import (
	"errors"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/sim"
)

// This file has the commands that only an IPU-POD takes.

func createPartitionCommand() *urfave.Command {
	return &urfave.Command{
		Name: "create-partition", ArgsUsage: "NAME", Usage: "make a partition of an IPU-POD's free IPUs",
		Description: `Example:
  gc-sim --sim pod16 delete-partition main
  gc-sim --sim pod16 create-partition slurm_42 --ipus 4`,
		Flags: []urfave.Flag{
			&urfave.IntFlag{Name: "ipus", Value: 4, Usage: "give it `N` IPUs, a power of two"},
			&urfave.BoolFlag{Name: "fixed", Usage: "make one that is not reconfigurable"},
		},
		Action: withHost(1, 1, createPartition),
	}
}

func deletePartitionCommand() *urfave.Command {
	return &urfave.Command{
		Name: "delete-partition", ArgsUsage: "NAME", Usage: "delete a partition in which no IPU is held",
		Description: "Example:\n  gc-sim --sim pod64 delete-partition spare",
		Action: withHost(1, 1, func(c *urfave.Context, host *cli.Host, operands []string) error {
			return withExit(host.Sim.DeletePartition(c.Context, operands[0]))
		}),
	}
}

func cutOffCommand() *urfave.Command {
	return &urfave.Command{
		Name: "cut-off", ArgsUsage: "MACHINE", Usage: "make a machine of an IPU-POD stop answering",
		Description: "Example:\n  gc-sim --sim pod16 cut-off 192.0.2.2",
		Action:      setCutOff(true),
	}
}

func reconnectCommand() *urfave.Command {
	return &urfave.Command{
		Name: "reconnect", ArgsUsage: "MACHINE", Usage: "make a machine that was cut off answer again",
		Description: "Example:\n  gc-sim --sim pod16 reconnect 192.0.2.2",
		Action:      setCutOff(false),
	}
}

func createPartition(c *urfave.Context, host *cli.Host, operands []string) error {
	partition := sim.Partition{Name: operands[0], IPUs: c.Int("ipus"), Reconfigurable: new(!c.Bool("fixed"))}
	if err := partition.Check(); err != nil {
		return cli.ExitUsage.Errorf("%w", err)
	}
	return withExit(host.Sim.CreatePartition(partition))
}

func setCutOff(isCutOff bool) urfave.ActionFunc {
	return withHost(1, 1, func(_ *urfave.Context, host *cli.Host, operands []string) error {
		return withExit(host.Sim.SetCutOff(operands[0], isCutOff))
	})
}

// withExit gives the simulator's refusals their exit codes.
func withExit(err error) error {
	switch {
	case errors.Is(err, sim.ErrNotPod):
		return cli.ExitUsage.Errorf("%w", err)
	case errors.Is(err, sim.ErrNoPartition), errors.Is(err, sim.ErrNoMachine):
		return cli.ExitNoDevice.Errorf("%w", err)
	case errors.Is(err, sim.ErrNameTaken), errors.Is(err, sim.ErrNoRoom):
		return cli.ExitBusy.Errorf("%w", err)
	}
	return err
}
