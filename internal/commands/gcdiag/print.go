package gcdiag

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/commands/cli"
)

// printReport gives each check one line, so that grep finds its remedy too.
func printReport(c *urfave.Context, report *diag.Report) error {
	if c.Bool("json") {
		return cli.PrintJSON(c.App.Writer, report)
	}
	err := cli.PrintTable(c.App.Writer, func(w io.Writer) {
		if !c.Bool("no-headers") {
			fmt.Fprintln(w, "ID\tADDRESS\tCHECK\tRESULT\tMESSAGE")
		}
		printChecks(w, "-", "host", report.HostChecks...)
		for _, d := range report.Devices {
			id := strconv.Itoa(d.ID)
			printChecks(w, id, string(d.Address), d.Checks...)
			printChecks(w, id, string(d.Address), diag.Check{Name: "overall", Result: d.Result, Message: d.Message})
		}
	})
	if err == nil {
		cli.Note(c, "%s", summarize(report))
	}
	return err
}

func printChecks(w io.Writer, id, address string, checks ...diag.Check) {
	for _, check := range checks {
		text := check.Message
		if check.Remedy != "" {
			text += " -> " + check.Remedy
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", id, address, check.Name, check.Result, strings.Map(driver.PrintableRune, text))
	}
}

// summarize gives a line such as "level quick: IPU 0-2 passed; IPU 3 failed".
func summarize(report *diag.Report) string {
	ids := map[diag.Result][]int{}
	for _, d := range report.Devices {
		ids[d.Result] = append(ids[d.Result], d.ID)
	}
	var parts []string
	describe := func(result diag.Result, verb string) {
		if ids[result] != nil {
			parts = append(parts, "IPU "+devicemgr.FormatIDs(ids[result])+" "+verb)
		}
	}
	describe(diag.Pass, "passed")
	describe(diag.Fail, "failed")
	describe(diag.Skipped, "skipped")
	if slices.ContainsFunc(report.HostChecks, func(check diag.Check) bool { return check.Result == diag.Fail }) {
		parts = append(parts, "a check of the host failed")
	}
	return fmt.Sprintf("level %s: %s", report.Level, strings.Join(parts, "; "))
}
