package gcreset

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

func printHistory(c *urfave.Context, host *cli.Host, list string) error {
	times, err := cli.ParseTimeRange(c)
	if err != nil {
		return err
	}
	var period history.Period
	period.From, period.To, err = times.At(time.Now())
	if err != nil {
		return err
	}
	entries, damaged, err := resetlog.History(host.StateDir)
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	logged := len(entries)
	entries = slices.DeleteFunc(entries, func(e resetlog.Entry) bool { return !period.Contains(e.Time) })
	if list != "" {
		listing := sync.OnceValues(func() (*telemetry.Snapshot, error) { return host.Listing(c.Context) })
		wanted, err := cli.Addresses(list, listing)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e resetlog.Entry) bool { return !slices.Contains(wanted, e.Address) })
	}
	if host.Simulated {
		cli.NoteSimulated(c, host.Name)
	}
	if damaged > 0 {
		cli.Note(c, "incomplete: damaged or unreadable lines skipped in %s/%s*: %d", host.StateDir, resetlog.FileName, damaged)
	}

	switch {
	case c.Bool("json"):
		return cli.PrintJSON(c.App.Writer, append([]resetlog.Entry{}, entries...))
	case c.Bool("csv"):
		return printHistoryCSV(c, entries)
	case logged == 0:
		cli.Note(c, "no resets are logged in %s", host.StateDir)
		return nil
	case len(entries) == 0:
		cli.Note(c, "no resets are logged within these filters")
		return nil
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		cli.PrintHeader(c, w, "TIME\tID\tADDRESS\tUSER\tMETHOD\tRESULT\tTOOK\tDETAILS")
		for _, e := range entries {
			result := string(e.Result)
			took := fmt.Sprintf("%.1f s", e.Seconds)
			if e.Result == resetlog.Started {
				result = "unfinished"
			}
			if e.Seconds == 0 {
				took = "-"
			}
			fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", words.LocalTime(e.Time), e.ID, e.Address,
				e.Who(), describeMethod(e.Method, e.Parity, e.Memory), result, took, cmp.Or(e.Details(), "-"))
		}
	})
}

func printHistoryCSV(c *urfave.Context, entries []resetlog.Entry) error {
	rows := cli.NewRows(c, "time", "id", "address", "user", "sudo_user", "method", "parity", "memory", "result",
		"duration_seconds", "details")
	for _, e := range entries {
		rows.Add(e.Time, e.ID, e.Address, e.User, cli.OrMissing(e.SudoUser), e.Method, e.Parity, e.Memory, e.Result,
			cli.OrMissing(e.Seconds), e.Details())
	}
	return rows.Close()
}
