package gcdiag

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/words"
)

const overall = "overall"

func printReport(c *urfave.Context, report *diag.Report) error {
	var err error
	switch {
	case c.Bool("json"):
		return cli.PrintJSON(c.App.Writer, report)
	case c.Bool("csv"):
		return printCSV(c, report)
	case c.Bool("all"):
		err = cli.PrintTable(c.App.Writer, func(w io.Writer) { writeChecks(c, w, report) })
	default:
		err = cli.PrintTable(c.App.Writer, func(w io.Writer) { writeOverview(c, w, report) })
	}
	if err == nil {
		cli.Note(c, "%s", summarize(report))
	}
	return err
}

// noteLockedMemory gives the warning that the overview would show only as a skipped check.
func noteLockedMemory(c *urfave.Context, report *diag.Report) {
	for _, check := range report.HostChecks {
		if check.Name == doctor.LockedMemory && check.Result == diag.Skipped {
			cli.Note(c, "warning: %s", explain(check))
		}
	}
}

// noteDrains says which IPUs the test took out of service, or returned to it.
func noteDrains(c *urfave.Context, report *diag.Report) {
	for _, d := range report.Devices {
		if d.Drain != nil {
			cli.Note(c, "IPU %d (%s) %s", d.ID, d.Address, d.Drain.Message)
		}
	}
}

// eachCheck visits the host's checks, for which d is nil, and then each IPU's checks and its result as "overall".
func eachCheck(report *diag.Report, visit func(d *diag.Device, check diag.Check)) {
	for _, check := range report.HostChecks {
		visit(nil, check)
	}
	for _, d := range report.Devices {
		for _, check := range d.Checks {
			visit(d, check)
		}
		visit(d, diag.Check{Name: overall, Result: d.Result, Message: d.Message})
	}
}

func printCSV(c *urfave.Context, report *diag.Report) error {
	rows := cli.NewRows(c, "time", "host", "id", "address", "check", "result", "message", "remedy")
	eachCheck(report, func(d *diag.Device, check diag.Check) {
		var id, address any
		if d != nil {
			id = d.ID
			address = d.Address
		}
		rows.Add(report.Time, report.HostName, id, address, check.Name, check.Result, check.Message, check.Remedy)
	})
	return rows.Close()
}

func writeChecks(c *urfave.Context, w io.Writer, report *diag.Report) {
	cli.PrintHeader(c, w, "ID\tADDRESS\tCHECK\tRESULT\tMESSAGE")
	eachCheck(report, func(d *diag.Device, check diag.Check) {
		subject := "-\thost"
		if d != nil {
			subject = fmt.Sprintf("%d\t%s", d.ID, d.Address)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", subject, check.Name, check.Result, explain(check))
	})
}

// writeOverview gives the host and each IPU one row, and then explains the failures.
func writeOverview(c *urfave.Context, w io.Writer, report *diag.Report) {
	name := report.HostName
	if report.Simulated {
		name += " (simulated)"
	}
	cli.PrintHeader(c, w, fmt.Sprintf("%s: level %s at %s\n\nID\tADDRESS\tRESULT\tPASSED\tFAILED\tSKIPPED",
		name, report.Level, words.LocalTime(report.Time)))
	hostResult := diag.Pass
	if report.HostFailed() {
		hostResult = diag.Fail
	}
	fmt.Fprintf(w, "-\thost\t%s\t%s\n", hostResult, tally(report.HostChecks))
	for _, d := range report.Devices {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s", d.ID, d.Address, d.Result, tally(d.Checks))
		if d.NotRun != nil {
			fmt.Fprintf(w, " (%s)", strings.Map(driver.PrintableRune, d.NotRun.Error()))
		}
		fmt.Fprintln(w)
	}
	if c.Bool("no-headers") || !report.Failed() {
		return
	}
	fmt.Fprintln(w)
	eachCheck(report, func(d *diag.Device, check diag.Check) {
		subject := "host"
		if d != nil {
			subject = fmt.Sprintf("IPU %d (%s)", d.ID, d.Address)
		}
		if check.Result == diag.Fail && check.Name != overall {
			fmt.Fprintf(w, "%s failed %s: %s\n", subject, check.Name, explain(check))
		}
	})
}

// tally returns three cells: how many checks passed, and the names of those that failed and that were skipped.
func tally(checks []diag.Check) string {
	names := map[diag.Result][]string{}
	for _, check := range checks {
		names[check.Result] = append(names[check.Result], check.Name)
	}
	list := func(result diag.Result) string { return cmp.Or(strings.Join(names[result], ","), "-") }
	return fmt.Sprintf("%d\t%s\t%s", len(names[diag.Pass]), list(diag.Fail), list(diag.Skipped))
}

// explain keeps a check's remedy on its line, so that grep finds both.
func explain(check diag.Check) string {
	text := check.Message
	if check.Remedy != "" {
		text += " -> " + check.Remedy
	}
	return strings.Map(driver.PrintableRune, text)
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
	if report.HostFailed() {
		parts = append(parts, "a check of the host failed")
	}
	return fmt.Sprintf("level %s: %s", report.Level, strings.Join(parts, "; "))
}
