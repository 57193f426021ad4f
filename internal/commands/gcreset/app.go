// Package gcreset is the gc-reset command. The device manager does the resetting; this reads flags and prints.
package gcreset

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
)

const (
	busyCategory = "When an IPU is in use:"
	pastCategory = "Past resets:"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-reset",
		Usage:     "reset idle IPUs, and check that they came back",
		UsageText: "gc-reset [-d LIST] [-p] [-m] [options]",
		Description: `Without -d it resets every IPU. One that is in use is refused, and the others are still reset.
It never prompts. Exit codes: 0 all were reset and are healthy, 1 a reset failed, 2 wrong usage,
3 no such device, 4 an IPU is busy or may be busy, 5 not permitted or unsupported.

Examples:
  gc-reset -d 3 --dry-run
  gc-reset --unhealthy --wait 5m
  gc-reset -d 0000:24:00.0 --kill
  gc-reset --history --from -1w
  gc-reset --sim demo`,
		Flags: append([]urfave.Flag{
			cli.DeviceFlag("reset only these IPUs"),
			&urfave.BoolFlag{Name: "parity", Aliases: []string{"p"}, Usage: "also initialise the parity of tile memory"},
			&urfave.BoolFlag{Name: "memory", Aliases: []string{"m"}, Usage: "also initialise tile memory and registers"},
			&urfave.BoolFlag{Name: "unhealthy", Usage: "reset only IPUs with a finding that a reset could fix"},
			&urfave.StringFlag{
				Name: "method", Value: string(driver.MethodSDK),
				Usage: "`METHOD` is sdk (the vendor's gc-reset), c600 (the driver's mailbox) or pci (the kernel's reset)",
			},
			cli.DurationFlag("timeout", devicemgr.DefaultResetTimeout, "give up on a step after `DURATION`"),
			&urfave.BoolFlag{Name: "dry-run", Usage: "print the plan, and open no device"},
			cli.JSONFlag(),
			cli.CSVFlag(),
			cli.NoHeadersFlag(),
			whenBusy(cli.DurationFlag("wait", 0, "wait up to `DURATION` for holders to leave")),
			&urfave.BoolFlag{Name: "kill", Category: busyCategory, Usage: "end the holders of the IPUs named with -d"},
			whenBusy(cli.DurationFlag("grace", devicemgr.DefaultGrace, "allow `DURATION` between SIGTERM and SIGKILL")),
			&urfave.BoolFlag{
				Name: "force", Category: busyCategory, Usage: "reset an IPU whose use is unknown, unless it has a holder",
			},
			&urfave.BoolFlag{Name: "history", Category: pastCategory, Usage: "print the log of resets"},
			cli.FromFlag(pastCategory),
			cli.ToFlag(pastCategory),
		}, cli.HostFlags()...),
		Action: run,
	}
}

func whenBusy(flag *urfave.GenericFlag) urfave.Flag {
	flag.Category = busyCategory
	return flag
}

func run(c *urfave.Context) error {
	request, err := readRequest(c)
	if err != nil {
		return err
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()
	if c.Bool("history") {
		return printHistory(c, host, request.Devices)
	}
	if host.Captured { // A capture comes from someone else, so nothing is logged in it.
		return host.RefuseCapture()
	}
	return reset(c, host, request)
}

func readRequest(c *urfave.Context) (devicemgr.ResetRequest, error) {
	request := devicemgr.ResetRequest{
		ResetOptions: driver.ResetOptions{
			Method: driver.Method(strings.ToLower(c.String("method"))), Parity: c.Bool("parity"), Memory: c.Bool("memory"),
		},
		Unhealthy: c.Bool("unhealthy"), Kill: c.Bool("kill"), Force: c.Bool("force"),
		Wait: cli.Duration(c, "wait"), Grace: cli.Duration(c, "grace"), Timeout: cli.Duration(c, "timeout"),
		User: cli.UserName(), SudoUser: driver.Printable(os.Getenv("SUDO_USER")),
	}
	if request.Grace == 0 {
		request.Grace = -1 // to the device manager, zero means the default
	}
	if err := cli.NoOperands(c); err != nil { // "gc-reset 3" must not reset every IPU
		return request, err
	}
	resetFlags := []string{
		"parity", "memory", "unhealthy", "method", "timeout", "dry-run", "wait", "kill", "grace", "force",
	}
	var err error
	switch i := slices.IndexFunc(resetFlags, c.IsSet); {
	case c.Bool("history") && i >= 0:
		err = cli.ExitUsage.Errorf("--history resets nothing, so it does not go with --%s", resetFlags[i])
	case !c.Bool("history") && (c.IsSet("from") || c.IsSet("to")):
		err = cli.ExitUsage.Errorf("--from and --to go with --history")
	case !slices.Contains([]driver.Method{driver.MethodSDK, driver.MethodC600, driver.MethodPCI}, request.Method):
		err = cli.ExitUsage.Errorf("--method is %q; give sdk, c600 or pci", request.Method)
	case request.Timeout == 0:
		err = cli.ExitUsage.Errorf("--timeout is 0; every step has a deadline, so give one such as 30s")
	case c.IsSet("grace") && !request.Kill:
		err = cli.ExitUsage.Errorf("--grace is only for --kill; to wait for holders to leave, give --wait")
	default:
		request.Devices, err = cli.Devices(c)
	}
	return request, err
}

func reset(c *urfave.Context, host *cli.Host, request devicemgr.ResetRequest) error {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		request.OnStep = func(device *devicemgr.Device, step string) {
			fmt.Fprintf(c.App.ErrWriter, "%s: %s\n", device, step)
		}
	}
	warned := false
	request.OnUnlogged = func(entry resetlog.Entry, err error) {
		if !warned {
			cli.Note(c, "the log cannot be written (%v), so its entries follow here; GC_STATE_DIR names another folder", err)
		}
		warned = true
		_, _ = c.App.ErrWriter.Write(entry.Line()) // A failure cannot be reported anywhere.
	}

	plan, err := host.Manager.PlanReset(c.Context, request)
	err = cmp.Or(host.RequirePartition(), err)
	if err != nil {
		return err
	}
	if len(plan.Host.Devices) == 0 {
		return host.NoIPUs(&plan.Host)
	}
	out := report{
		Version: reportVersion, HostName: host.Name, Backend: host.Description.Name, DryRun: c.Bool("dry-run"),
		Findings: plan.Host.Findings,
	}
	if host.Simulated {
		cli.NoteSimulated(c, host.Name)
	}
	out.printNotes(c, plan)
	if out.DryRun {
		out.Devices = plan.Preview()
	} else {
		ctx, stop := cli.SurviveHangUp(c.Context)
		defer stop()
		cancelNote := context.AfterFunc(ctx, func() { cli.Note(c, "interrupted; finishing the resets that have begun") })
		out.Devices = plan.Run(ctx)
		cancelNote()
	}
	out.addAdvice()
	out.addUnhelped(plan)
	if err := out.print(c, request); err != nil {
		return err
	}
	return out.exit(request)
}
