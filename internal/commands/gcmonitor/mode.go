package gcmonitor

import (
	"os"
	"slices"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
)

// formatFlags choose what is printed.
var formatFlags = []string{"json", "csv", "fields", "no-card-info", "no-headers", "device-id", "summary", "health"}

// watchFlags apply only to hosts that are watched now.
var watchFlags = []string{"record", "interval"}

// checkFlags refuses flags that conflict, so that none is silently ignored.
func checkFlags(c *urfave.Context) error {
	for _, rule := range []struct {
		flag       string
		conflicts  []string
		needsOneOf []string
	}{
		{flag: "live", conflicts: append([]string{"once", "count"}, formatFlags...)},
		{flag: "once", conflicts: []string{"count"}},
		{flag: "replay", conflicts: []string{"record", "interval", "sim", "root", "sdk-bin", "expect"}},
		{flag: "from", conflicts: watchFlags},
		{flag: "to", conflicts: watchFlags},
		{flag: "to", needsOneOf: []string{"from", "replay", "events"}},
		{flag: "events", conflicts: watchFlags},
		{flag: "events", conflicts: []string{"live", "count", "fields", "no-card-info"}},
		{flag: "summary", conflicts: []string{"health", "events", "interval", "count", "fields", "no-card-info"}},
		{flag: "health", conflicts: []string{"events", "interval", "count", "fields", "no-card-info"}},
	} {
		if !c.IsSet(rule.flag) {
			continue
		}
		if i := slices.IndexFunc(rule.conflicts, c.IsSet); i >= 0 {
			return cli.ExitUsage.Errorf("--%s and --%s do not go together; give one", rule.flag, rule.conflicts[i])
		}
		if rule.needsOneOf != nil && !slices.ContainsFunc(rule.needsOneOf, c.IsSet) {
			return cli.ExitUsage.Errorf("--%s needs --%s", rule.flag, rule.needsOneOf[0])
		}
	}
	for _, flag := range []string{"record", "replay"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return cli.ExitUsage.Errorf("--%s is empty; give it a value, or leave it out", flag)
		}
	}
	if c.String("record") == "-" {
		return cli.ExitUsage.Errorf("--record needs a file; to print snapshots, use --json with --interval")
	}
	if cli.Duration(c, "interval") < minInterval || c.IsSet("count") && c.Int("count") < 1 {
		return cli.ExitUsage.Errorf("--interval must be at least %v, and --count at least 1", minInterval)
	}
	return remoteflags.Check(c)
}

func asksForOutput(c *urfave.Context) bool {
	return slices.ContainsFunc(formatFlags, c.IsSet) ||
		slices.ContainsFunc([]string{"once", "count", "sensors", "all-partitions"}, c.IsSet)
}

func wantsDashboard(c *urfave.Context) (bool, error) {
	if c.Bool("live") && !isTerminal(os.Stdout) {
		return false, cli.ExitUsage.Errorf(
			"--live needs a terminal on standard output; without one, --interval prints repeatedly")
	}
	return c.Bool("live") || !asksForOutput(c) && typedAtPrompt(), nil
}

// typedAtPrompt reports whether a person typed the command. A shell gives a typed command its own foreground process
// group, whereas a script's commands share the script's group. Notebooks and CI also create such a group, so they are
// recognised by their environment.
func typedAtPrompt() bool {
	if os.Getenv("JPY_PARENT_PID") != "" || os.Getenv("CI") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(os.Stdout) {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == os.Getpid() && unix.Getpgrp() == os.Getpid()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
