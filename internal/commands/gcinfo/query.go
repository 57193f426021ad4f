package gcinfo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
)

// printQuery is --fields with --format in place of --csv or --json.
func printQuery(r *request) error {
	format := strings.ToLower(r.String("format"))
	if format != "csv" && format != "json" {
		return cli.ExitUsage.Errorf("unknown format %q; the formats are csv and json", r.String("format"))
	}
	if format == "json" && r.Bool("csv") {
		return cli.ExitUsage.Errorf("--format json and --csv do not go together; give one")
	}
	if err := r.Set(format, "true"); err != nil {
		return err
	}
	return printFields(r, r.String("query"))
}

func printFields(r *request, list string) error {
	names, err := fields.Choose(list)
	if err != nil {
		return cli.ExitUsage.Errorf("%w", err)
	}
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	names = fields.WithPartition(&snapshot.Host, names)
	var chosen []fields.Field
	for _, name := range names {
		chosen = append(chosen, fields.In(snapshot, name))
	}
	err = writeFields(r, names, chosen, devices)
	if err == nil && needsSDK(chosen, devices) {
		return cli.RequireSDK(&snapshot.Host)
	}
	return err
}

// needsSDK reports whether the SDK could have filled in or changed any of the values.
func needsSDK(chosen []fields.Field, devices []devicemgr.Device) bool {
	for _, field := range chosen {
		if slices.Contains([]string{"card", "health", "findings", "available"}, field.Key) {
			return true
		}
		for i := range devices {
			if _, known := field.Plain(&devices[i]); !known {
				return true
			}
		}
	}
	return false
}

func writeFields(r *request, names []string, chosen []fields.Field, devices []devicemgr.Device) error {
	if cli.ForProgram(r.Context) {
		rows := cli.NewRows(r.Context, names...)
		for i := range devices {
			var values []any
			for _, field := range chosen {
				values = append(values, field.Value(&devices[i]))
			}
			rows.Add(values...)
		}
		return rows.Close()
	}
	return cli.PrintTable(r.out, func(w io.Writer) {
		cli.PrintHeader(r.Context, w, strings.ToUpper(strings.Join(names, "\t")))
		for i := range devices {
			var cells []string
			for _, field := range chosen {
				cells = append(cells, cmp.Or(field.Styled(&devices[i]), "-"))
			}
			fmt.Fprintln(w, strings.Join(cells, "\t"))
		}
	})
}
