package gcreset

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
)

func printHistory(c *urfave.Context, host *cli.Host, list string) error {
	entries, damaged, err := resetlog.History(host.StateDir)
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	if list != "" {
		wanted, err := addressesOf(c, host, list)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e resetlog.Entry) bool { return !wanted[e.Address] })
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
	case len(entries) == 0:
		cli.Note(c, "no resets are logged in %s", host.StateDir)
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
			fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", e.Time.Local().Format(time.RFC3339), e.ID, e.Address,
				e.Who(), describeMethod(e.Method, e.Parity, e.Memory), result, took, cmp.Or(e.Details(), "-"))
		}
	})
}

// addressesOf resolves a list of devices. Addresses are not looked up, since the card may be gone.
func addressesOf(c *urfave.Context, host *cli.Host, list string) (map[driver.Address]bool, error) {
	wanted := map[driver.Address]bool{}
	var others []string
	for item := range strings.SplitSeq(list, ",") {
		if address, ok := driver.ParseAddress(item); ok {
			wanted[address] = true
		} else {
			others = append(others, item)
		}
	}
	if len(others) == 0 {
		return wanted, nil
	}
	if err := host.Manager.List(c.Context); err != nil {
		return nil, err
	}
	view := host.Manager.Host()
	targets, err := view.Select(strings.Join(others, ","))
	for _, device := range devicemgr.Flatten(targets) {
		wanted[device.Address] = true
	}
	return wanted, err
}
