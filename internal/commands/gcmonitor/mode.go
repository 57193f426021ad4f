package gcmonitor

import (
	"os"
	"slices"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"example.com/gctools/internal/cli"
)

// formatFlags choose what is printed.
var formatFlags = []string{"json", "csv-output", "fields", "no-card-info", "no-headers"}

// checkFlags refuses what makes no sense together, rather than ignore a part of it.
func checkFlags(c *urfave.Context) error {
	for _, rule := range []struct {
		flag   string
		not    []string
		needOf []string
	}{
		{flag: "json", not: []string{"csv-output"}},
		{flag: "live", not: append([]string{"once", "count"}, formatFlags...)},
		{flag: "once", not: []string{"count"}},
		{flag: "host", not: []string{"sim", "root", "sdk-bin", "expect"}},
		{flag: "hosts-file", not: []string{"sim", "root", "sdk-bin", "expect"}},
		{flag: "replay", not: []string{"record", "interval", "host", "hosts-file", "sim", "root", "sdk-bin", "expect"}},
		{flag: "from", needOf: []string{"replay"}},
		{flag: "ca-file", needOf: []string{"host", "hosts-file"}},
		{flag: "user", needOf: []string{"host", "hosts-file"}},
		{flag: "user", needOf: []string{"password-file"}},
		{flag: "password-file", needOf: []string{"user"}},
	} {
		if !c.IsSet(rule.flag) {
			continue
		}
		if i := slices.IndexFunc(rule.not, c.IsSet); i >= 0 {
			return cli.ExitUsage.Errorf("--%s and --%s do not go together; give one", rule.flag, rule.not[i])
		}
		if rule.needOf != nil && !slices.ContainsFunc(rule.needOf, c.IsSet) {
			return cli.ExitUsage.Errorf("--%s needs --%s", rule.flag, rule.needOf[0])
		}
	}
	for _, flag := range []string{"record", "replay", "hosts-file", "ca-file", "user", "password-file"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return cli.ExitUsage.Errorf("--%s is empty; give it a value, or leave it out", flag)
		}
	}
	if cli.Duration(c, "interval") < minInterval || c.IsSet("count") && c.Int("count") < 1 {
		return cli.ExitUsage.Errorf("--interval must be at least %v, and --count at least 1", minInterval)
	}
	return nil
}

func asksForOutput(c *urfave.Context) bool {
	return slices.ContainsFunc(formatFlags, c.IsSet) ||
		slices.ContainsFunc([]string{"once", "count", "sensors", "all-partitions"}, c.IsSet)
}

func wantsDashboard(c *urfave.Context) (bool, error) {
	if c.Bool("live") && !isTerminal(os.Stdout) {
		return false, cli.ExitUsage.Errorf(
			"--live needs a terminal on standard output; without one, --interval prints again and again")
	}
	return c.Bool("live") || !asksForOutput(c) && typedAtPrompt(), nil
}

// typedAtPrompt tells a person from a script. A shell puts what is typed in a process group of its own, in the
// foreground, and leaves a script's commands in the script's. Notebooks and CI do the former with nobody there.
func typedAtPrompt() bool {
	if os.Getenv("JPY_PARENT_PID") != "" || os.Getenv("CI") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(os.Stdout) {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == os.Getpid() && unix.Getpgrp() == os.Getpid()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
