package gcinfo

import (
	"cmp"
	"fmt"
	"io"

	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
)

func printDoctor(r *request) error {
	snapshot, err := r.host.Snapshot(r.Context.Context)
	if err != nil {
		return err
	}
	var outcome error
	err = cli.PrintTable(r.out, func(w io.Writer) {
		for _, v := range doctor.Examine(r.Context.Context, r.host.Host, snapshot) {
			fmt.Fprintf(w, "%s\t%s\t%s\n", v.Level, v.Name, v.Found)
			if v.Remedy != "" {
				fmt.Fprintf(w, "\t\t-> %s\n", v.Remedy)
			}
			if v.Level == doctor.Problem {
				outcome = cli.ExitFailed
			}
		}
	})
	return cmp.Or(err, outcome)
}
