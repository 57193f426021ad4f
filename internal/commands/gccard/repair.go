package gccard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/care/repair"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/underload"
)

const (
	repairVersion = 1
	// defaultRepairWait is twice the usual HealthCheckInterval of Slurm.
	defaultRepairWait = 10 * time.Minute
)

func repairCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "repair",
		Usage: "reset and test the idle IPUs that a reset could fix, and return those that pass to service",
		Description: `It drains each IPU first, and skips one that is in use, or that Slurm, the kubelet or gc-run exec has
given to a job. After repairs_per_day attempts that did not help, it leaves the IPU to a person.
Exit codes: 0 nothing is left for it to do, 1 a repair did not help or was interrupted, 2 wrong usage,
3 no such device, 4 an IPU is busy, 5 not permitted, an IPU-POD, or a scheduler could not be asked.

  gc-card repair --dry-run
  gc-card repair -d 3 --duration 10m`,
		Flags: append([]urfave.Flag{
			cli.DeviceFlag("repair only these IPUs"),
			&urfave.BoolFlag{Name: "dry-run", Usage: "print the plan, and open no device"},
			cli.JSONFlag(),
			underload.DurationFlag(),
			underload.TimeoutFlag(),
			cli.DurationFlag("wait", defaultRepairWait, "give Slurm and the kubelet `DURATION` to take the IPUs out"),
		}, schedulerFlags()...),
		Action: runRepair,
	}
}

// repairList returns the IPUs that are named before the command or after it, or "" for all.
func repairList(c *urfave.Context) (string, error) {
	if c.IsSet("device-id") || c.Lineage()[1].IsSet("device-id") || c.Args().Present() {
		return namedCards(c)
	}
	return "", nil
}

func runRepair(c *urfave.Context) error {
	if c.Bool("csv") {
		return cli.ExitUsage.Errorf("%s prints text or --json", c.Command.HelpName)
	}
	if err := underload.CheckFlags(c); err != nil {
		return err
	}
	list, err := repairList(c)
	if err != nil {
		return err
	}
	h, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer h.Close()
	if h.Captured {
		return h.RefuseCapture()
	}
	if h.Simulated {
		cli.NoteSimulated(c, h.Name)
	}
	report, err := repairHost(c, h, list)
	err = cmp.Or(h.RequirePartition(), err)
	if err != nil {
		return err
	}
	if len(report.Host.Devices) == 0 {
		return h.NoIPUs(&report.Host)
	}
	if err := printRepairs(c, h, report); err != nil {
		return err
	}
	return repairExit(report)
}

func repairHost(c *urfave.Context, h *cli.Host, list string) (report *repair.Report, err error) {
	node := findSlurm(c, h)
	options := repair.Options{
		FullOptions: underload.Options(c, h, list), DryRun: c.Bool("dry-run"), Wait: cli.Duration(c, "wait"),
		Schedulers: findSchedulers(c, h, node),
	}
	err = underload.Run(c, func(ctx context.Context) error {
		report, err = repair.Run(ctx, h.Host, options)
		if errors.Is(err, context.Canceled) {
			return diag.ErrInterrupted
		}
		if err == nil && node != nil {
			tellSlurm(c, h, node, report)
		}
		return err
	})
	return report, err
}

// repairDocument is what --json prints.
type repairDocument struct {
	Version  int           `json:"version"`
	HostName string        `json:"host"`
	DryRun   bool          `json:"dry_run"`
	IPUs     []*repair.IPU `json:"ipus"`
}

func printRepairs(c *urfave.Context, h *cli.Host, report *repair.Report) error {
	switch {
	case c.Bool("json") || c.Lineage()[1].Bool("json"):
		ipus := append([]*repair.IPU{}, report.IPUs...) // In JSON, an empty list is [] and not null.
		return cli.PrintJSON(c.App.Writer, repairDocument{repairVersion, h.Name, c.Bool("dry-run"), ipus})
	case len(report.IPUs) == 0 && report.Host.Has(devicemgr.SDKUnavailable): // The exit error explains this.
		return nil
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		if len(report.IPUs) == 0 {
			fmt.Fprintln(w, "No IPU has a fault that a reset could fix.")
		}
		for _, ipu := range report.IPUs {
			text := strings.Map(driver.PrintableRune, ipu.Message+describeService(ipu))
			fmt.Fprintf(w, "IPU %d (%s) %s: %s\n", ipu.ID, ipu.Address, ipu.Result, text)
		}
	})
}

// describeService says where an attempt has left the IPU.
func describeService(ipu *repair.IPU) string {
	wasTried := ipu.Result == repair.Repaired || ipu.Result == repair.Failed
	switch {
	case !wasTried && !errors.Is(ipu.Err, cardlog.ErrNoRepairsLeft):
		return ""
	case len(ipu.Drains) > 0:
		return "; it stays drained: " + ipu.Drains[0].Reason
	case ipu.Result == repair.Repaired:
		return "; it is back in service"
	}
	return ""
}

// repairExit gives 1 if an attempt failed, otherwise 5 if an IPU was skipped for a reason that may not pass by itself,
// otherwise 4 if one was busy. An IPU that is left to a person counts for nothing, or the timer's unit would stay failed.
func repairExit(report *repair.Report) error {
	var codes []cli.Exit
	for _, ipu := range report.IPUs {
		switch {
		case ipu.Result == repair.Failed || errors.Is(ipu.Err, diag.ErrInterrupted):
			return cli.ExitFailed
		case ipu.Result == repair.Skipped && errors.Is(ipu.Err, driver.ErrBusy):
			codes = append(codes, cli.ExitBusy)
		case ipu.Result == repair.Skipped:
			codes = append(codes, cli.ExitUnsupported)
		}
	}
	switch {
	case report.Host.Has(devicemgr.SDKUnavailable): // Only the SDK shows a device's error.
		return cli.ExitFailed.Errorf("without the SDK's answer, it is not known which IPUs need a repair: %s",
			report.Host.SDKError())
	case len(codes) > 0:
		return slices.Max(codes)
	}
	return nil
}
