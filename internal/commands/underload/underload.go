// Package underload is what gc-diag and gc-card repair share: the flags of a test under load, and a guard that lets
// nothing end the command while an IPU is at full power.
package underload

import (
	"context"
	"os"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/commands/cli"
)

const (
	defaultDuration = time.Minute
	// simulatedDuration is the default on the simulator, whose faults show at once.
	simulatedDuration = 2 * time.Second
	defaultTimeout    = 5 * time.Minute
)

// DurationFlag returns --duration.
func DurationFlag() urfave.Flag {
	return cli.DurationFlag("duration", defaultDuration, "keep the IPUs at full power for `DURATION`; 2s on the simulator")
}

// TimeoutFlag returns --timeout.
func TimeoutFlag() urfave.Flag {
	return cli.DurationFlag("timeout", defaultTimeout, "give up on a step after `DURATION`")
}

// CheckFlags refuses values of the two flags that cannot work.
func CheckFlags(c *urfave.Context) error {
	if cli.Duration(c, "duration") == 0 || cli.Duration(c, "timeout") == 0 {
		return cli.ExitUsage.Errorf("--duration and --timeout must be above 0, such as 30s")
	}
	return nil
}

// Options reads the two flags, for a test of the IPUs in a list.
func Options(c *urfave.Context, h *cli.Host, list string) diag.FullOptions {
	options := diag.FullOptions{
		ReserveRequest: devicemgr.ReserveRequest{
			Devices: list, Timeout: cli.Duration(c, "timeout"),
			User: cli.UserName(), SudoUser: driver.Printable(os.Getenv("SUDO_USER")),
		},
		Duration: cli.Duration(c, "duration"),
		OnStep:   func(step string) { cli.Note(c, "%s", step) },
	}
	if h.Simulated && !c.IsSet("duration") {
		options.Duration = simulatedDuration
	}
	return options
}

// Run does work that loads IPUs. Whatever would end or suspend the command only ends the work's context, and notes
// never wait for stderr.
func Run(c *urfave.Context, work func(context.Context) error) error {
	stderr := c.App.ErrWriter
	progress := startProgress(stderr)
	c.App.ErrWriter = progress
	defer func() { c.App.ErrWriter = stderr }()

	ctx, cancel := context.WithCancel(c.Context)
	defer cancel()
	guard, err := startGuard(ctx, func(reason string) {
		cancel()
		cli.Note(c, "interrupted, since %s; resetting what was loaded", reason)
	})
	if err != nil {
		progress.stop()
		return cli.ExitUnsupported.Errorf("no IPU can be loaded safely: %w", err)
	}
	defer guard.stop()
	defer progress.stop()
	return work(ctx)
}
