package gcinfo

import (
	"fmt"
	"io"
	"slices"

	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
)

func printDoctor(r *request) error {
	snapshot, err := r.host.Snapshot(r.Context.Context)
	if err != nil {
		return err
	}
	verdicts := doctor.Examine(r.Context.Context, r.host.Host, snapshot)
	err = printVerdicts(r, verdicts)
	if err == nil && slices.ContainsFunc(verdicts, func(v doctor.Verdict) bool { return v.Level == doctor.Problem }) {
		return cli.ExitFailed
	}
	return err
}

func printVerdicts(r *request, verdicts []doctor.Verdict) error {
	if cli.ForProgram(r.Context) {
		rows := cli.NewRows(r.Context, "level", "check", "message", "remedy")
		for _, v := range verdicts {
			rows.Add(v.Level, v.Name, v.Found, v.Remedy)
		}
		return rows.Close()
	}
	return cli.PrintTable(r.out, func(w io.Writer) {
		for _, v := range verdicts {
			fmt.Fprintf(w, "%s\t%s\t%s\n", v.Level, v.Name, v.Found)
			if v.Remedy != "" {
				fmt.Fprintf(w, "\t\t-> %s\n", v.Remedy)
			}
		}
	})
}
