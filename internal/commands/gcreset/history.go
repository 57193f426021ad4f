package gcreset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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
	if list != "" {
		entries, err = entriesOf(c, host, list, period, entries)
		if err != nil {
			return err
		}
	}
	entries = slices.DeleteFunc(entries, func(e resetlog.Entry) bool { return !period.Contains(e.Time) })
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
	return cli.PrintFitted(c, []string{"TOOK", "METHOD", "ADDRESS"}, func(w io.Writer) {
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

// entriesOf returns the entries of a list of devices. For a serial, the history's samples give the card of the entries
// that have none.
func entriesOf(
	c *urfave.Context, host *cli.Host, list string, period history.Period, entries []resetlog.Entry,
) ([]resetlog.Entry, error) {
	var past *history.Reader
	isStored := func(serial string) (bool, error) {
		if past == nil {
			past = openSamples(c, host)
		}
		if slices.ContainsFunc(entries, func(e resetlog.Entry) bool { return strings.EqualFold(e.Serial, serial) }) {
			return true, nil
		}
		if past == nil {
			return false, nil
		}
		return past.HasCard(serial)
	}
	listing := sync.OnceValues(func() (*telemetry.Snapshot, error) { return host.Listing(c.Context) })
	wanted, err := history.ParseDevices(list, history.OrRecorded(host.Host, isStored), listing)
	if past != nil {
		defer past.Close()
	}
	if err != nil {
		return nil, err
	}

	var chosen []resetlog.Entry
	var unplaced history.Unplaced
	for _, e := range entries {
		if e.Serial == "" && past != nil {
			e.Serial = past.SerialAt(e.Address, e.Time)
		}
		if wanted.Has(e.Address, e.Serial) {
			chosen = append(chosen, e)
		} else if e.Serial == "" && len(wanted.Serials) > 0 && period.Contains(e.Time) {
			unplaced.Add(e.Time, e.Time)
		}
	}
	if note := unplaced.Note("reset"); note != "" {
		cli.Note(c, "%s", note)
	}
	return chosen, nil
}

// openSamples returns the host's history, or nil. The log alone still gives an answer, which says what it leaves out.
func openSamples(c *urfave.Context, host *cli.Host) *history.Reader {
	past, err := history.Open(c.Context, host.StateDir)
	if err != nil && !errors.Is(err, history.ErrNone) {
		cli.Note(c, "only the log of resets is searched for the card: %v", err)
	}
	return past
}

func printHistoryCSV(c *urfave.Context, entries []resetlog.Entry) error {
	rows := cli.NewRows(c, "time", "id", "address", "user", "sudo_user", "method", "parity", "memory", "result",
		"duration_seconds", "details", "serial", "board_index")
	for _, e := range entries {
		rows.Add(e.Time, e.ID, e.Address, e.User, cli.OrMissing(e.SudoUser), e.Method, e.Parity, e.Memory, e.Result,
			cli.OrMissing(e.Seconds), e.Details(), cli.OrMissing(e.Serial), e.BoardIndex)
	}
	return rows.Close()
}
