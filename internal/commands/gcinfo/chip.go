package gcinfo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/pcie/sdk"
)

const chipCategory = "Of the chip itself (on hardware, through the SDK's gc-info):"

// chipActions are the vendor's flags that need the chip itself. On hardware the SDK's gc-info answers them. We do not
// implement that protocol, because it cannot be checked without a card.
func chipActions() []action {
	viaSDK := func(name, usage string) action {
		flag := &urfave.BoolFlag{Name: name, Usage: usage, Category: chipCategory}
		return action{flag: flag, run: func(r *request) error { return r.askSDK("--" + name) }}
	}
	actions := []action{
		{
			flag: &urfave.BoolFlag{Name: "tile-overview", Category: chipCategory, Usage: "print a map of the tiles' states"},
			run:  func(r *request) error { return r.askTiles(printTileOverview, "--tile-overview") },
		},
		{
			flag: &urfave.StringFlag{
				Name: "tile-status", Category: chipCategory, Usage: "print the registers of `TILE`; - means all tiles",
			},
			run: func(r *request) error { return r.askTiles(printTileStatus, "--tile-status", r.String("tile-status")) },
		},
		{
			flag: &urfave.BoolFlag{
				Name: "dump-mem", Category: chipCategory, Usage: "print tile memory; takes TILE ADDRESS LENGTH",
			},
			run: func(r *request) error { return r.askTiles(printTileMemory, "--dump-mem") },
		},
		viaSDK("chip-id", "print the chips' ids"),
		viaSDK("xb-status", "print the exchange block's status"),
		viaSDK("gsp-status", "print the sync peripheral's status"),
		viaSDK("pci-status", "print the PCI complex's status"),
	}
	for i := range actions {
		actions[i] = fresh(listOnly(actions[i]))
	}
	return actions
}

func chipFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{
			Name: "context", Aliases: []string{"c"}, Category: chipCategory,
			Usage: "with --tile-status, only this `CONTEXT`: SU, or a worker as W0 to W5",
		},
		&urfave.StringFlag{
			Name: "register", Aliases: []string{"r"}, Category: chipCategory,
			Usage: "with --tile-status, only this `REGISTER`, such as PC",
		},
	}
}

// askSDK runs the SDK's gc-info for each target of -d, by the vendor's id for it.
func (r *request) askSDK(args ...string) error {
	if r.host.SDK == nil {
		return cli.ExitUnsupported.Errorf(
			"%s needs the chip itself, which only the SDK's gc-info can ask; see --sdk-bin", args[0])
	}
	args = append(args, r.Args().Slice()...)
	for _, flag := range []string{"context", "register"} {
		if r.IsSet(flag) {
			args = append(args, "-"+flag[:1], r.String(flag))
		}
	}
	if r.devices == "" {
		return r.runSDK(args)
	}
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	if problem := snapshot.Sources.SDK; problem != nil && problem.Error != "" {
		return cli.ExitFailed.Errorf("cannot tell the SDK's ids: %s", problem.Error)
	}
	targets, err := snapshot.Select(r.devices)
	if err != nil {
		return err
	}
	for _, device := range devicemgr.Flatten(targets) {
		if !device.InSDK { // its id could be another device's there, or a group's
			return cli.ExitUnsupported.Errorf("the SDK does not list %s, so its gc-info cannot ask it", &device)
		}
	}
	for _, target := range targets {
		if err := r.runSDK(append([]string{"-d", strconv.Itoa(target.ID)}, args...)); err != nil {
			return err
		}
	}
	return nil
}

// runSDK passes the tool's output on as it comes. Only the wait for its first output has a deadline, since a long
// dump may be going to a pager.
func (r *request) runSDK(args []string) error {
	ctx, cancel := context.WithCancel(r.Context.Context)
	defer cancel()
	waiting, ended := r.host.WaitForSDK(r.Context, "gc-info")
	defer ended()
	timedOut := func() bool { return errors.Is(waiting.Err(), context.DeadlineExceeded) }
	context.AfterFunc(waiting, func() {
		if timedOut() {
			cancel()
		}
	})

	cmd, err := r.host.SDK.Command(ctx, "gc-info", args...)
	if err != nil {
		return err
	}
	cmd.Stdout = notifyingWriter{r.out, ended}
	cmd.Stderr = r.App.ErrWriter
	err = sdk.Run(cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return cli.Exit(exit.ExitCode()) // it has said why
	}
	if err != nil && timedOut() {
		return fmt.Errorf("the SDK's gc-info did not answer within %v (sdk_timeout)", r.host.Manager.SDKTimeout())
	}
	return errors.Join(err, r.Err())
}

// A notifyingWriter calls a function before each write.
type notifyingWriter struct {
	io.Writer
	notify func()
}

func (w notifyingWriter) Write(p []byte) (int, error) {
	w.notify()
	return w.Writer.Write(p)
}
