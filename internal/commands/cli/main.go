// Package cli is what the commands share: how they read a command line, how they print, and how they end.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"os/user"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
	"example.com/gctools/pcie/sdk"
)

// Exit is an exit code. As an error it ends the command with no message; wrap it to add one.
type Exit int

// The exit codes of every command.
const (
	ExitFailed      Exit = 1
	ExitUsage       Exit = 2
	ExitNoDevice    Exit = 3
	ExitBusy        Exit = 4
	ExitUnsupported Exit = 5
)

func (e Exit) Error() string { return "" }

// Errorf returns an error that ends the command with this code.
func (e Exit) Errorf(format string, args ...any) error {
	return fmt.Errorf("%w%w", e, fmt.Errorf(format, args...))
}

// ExitCode returns the code with which an error ends a command.
func ExitCode(err error) Exit {
	if exit, ok := errors.AsType[Exit](err); ok {
		return exit
	}
	_, badFile := errors.AsType[*userfile.Error](err)
	switch {
	case err == nil:
		return 0
	case badFile || errors.Is(err, devicemgr.ErrSelection):
		return ExitUsage
	case errors.Is(err, devicemgr.ErrNoDevice):
		return ExitNoDevice
	case errors.Is(err, driver.ErrBusy):
		return ExitBusy
	case errors.Is(err, driver.ErrUnsupported), errors.Is(err, driver.ErrNotPermitted), errors.Is(err, fs.ErrPermission):
		return ExitUnsupported
	}
	return ExitFailed
}

// version is set when a release is linked.
var version string

// Version returns the version of gctools.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

// Main runs a command and exits. The context of its actions ends at SIGINT or SIGTERM; a second one kills it.
func Main(app *urfave.App) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := run(ctx, app, os.Args[1:])
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil && err.Error() != "" {
		fmt.Fprintf(os.Stderr, "%s: %s\n", app.Name, PrintableLines(err.Error()+Advice(err)))
	}
	os.Exit(int(ExitCode(err)))
}

// EndAtHangUp makes the loss of the terminal an interrupt, for a command that has something to tidy. Under nohup it
// changes nothing.
func EndAtHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// SurviveHangUp keeps a closed terminal or pipe from killing us in the middle of a reset.
func SurviveHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return EndAtHangUp(ctx)
}

// UserName returns the name of the user who runs the command, or else the uid.
func UserName() string {
	if current, err := user.Current(); err == nil {
		return driver.Printable(current.Username)
	}
	return strconv.Itoa(os.Getuid())
}

func run(ctx context.Context, app *urfave.App, args []string) error {
	if os.Getenv(sdk.CalledMarker) != "" {
		return Exit(sdk.CalledExitCode).Errorf("this is gctools' %s, not the SDK's", app.Name)
	}
	Prepare(app)
	args, err := normalize(app, args)
	if err != nil {
		return err
	}
	if len(app.Commands) == 0 {
		app.Before = dropFlagsNotGiven
	}
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

// dropFlagsNotGiven shortens the lists that the library searches whenever it asks whether a flag is set. It runs a
// regular expression on each name there, which took a sixth of the time of gc-info. Defaults are kept elsewhere, and
// any help has been printed by now.
func dropFlagsNotGiven(c *urfave.Context) error {
	given := c.LocalFlagNames()
	c.Command.Flags = slices.DeleteFunc(slices.Clone(c.Command.Flags), func(flag urfave.Flag) bool {
		return !slices.Contains(given, flag.Names()[0])
	})
	c.App.Flags = c.Command.Flags
	return nil
}

// Prepare gives an app the behaviour that all commands share. Main calls it.
func Prepare(app *urfave.App) {
	app.HelpName = app.Name
	app.HideHelpCommand = len(app.Commands) == 0
	app.DisableSliceFlagSeparator = true // file names and addresses may hold commas
	urfave.HelpPrinter = printHelp
	app.ExitErrHandler = func(*urfave.Context, error) {}
	app.HideVersion = true // the library's flag would take -v, and cannot fail
	if flagNamed(app.Flags, "version") == nil {
		app.Flags = append(app.Flags, &urfave.BoolFlag{
			Name: "version", Usage: "print the version",
			Action: func(c *urfave.Context, _ bool) error {
				fmt.Fprintln(c.App.Writer, app.Name, Version())
				return Exit(0)
			},
		})
	}
	onUsageError := func(c *urfave.Context, err error, _ bool) error {
		return ExitUsage.Errorf("%w; see %s --help", err, c.Command.HelpName)
	}
	app.OnUsageError = onUsageError
	flags := app.Flags
	for _, command := range app.Commands {
		command.OnUsageError = onUsageError
		command.HideHelpCommand = true
		flags = append(flags[:len(flags):len(flags)], command.Flags...)
	}
	for _, flag := range flags {
		if toggle, ok := flag.(*urfave.BoolFlag); ok {
			toggle.DisableDefaultText = true
		}
	}
}

// NoOperands refuses the operands of a command that takes none.
func NoOperands(c *urfave.Context) error {
	if !c.Args().Present() {
		return nil
	}
	operand := c.Args().First()
	choosesIPUs := c.Value("device-id") != nil
	// Ids, ranges, addresses and serials all start with a digit.
	if choosesIPUs && strings.IndexAny(operand, "0123456789") == 0 {
		return ExitUsage.Errorf("unexpected %q; to choose IPUs, write -d %s", operand, words.ForShell(operand))
	}
	return ExitUsage.Errorf("unexpected %q; see %s --help", operand, c.Command.HelpName)
}

// PrintableLines is driver.Printable for a message of any length, whose lines and tabs are our own.
func PrintableLines(message string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return driver.PrintableRune(r)
	}, message)
}
