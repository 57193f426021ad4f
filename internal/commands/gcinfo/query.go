package gcinfo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
)

func printQuery(r *request) error {
	var chosen []fields.Field
	for key := range strings.SplitSeq(r.String("query"), ",") {
		field, ok := fields.Named(strings.TrimSpace(key))
		if !ok {
			return cli.ExitUsage.Errorf("unknown field %q; the fields are %s", key, fields.Keys())
		}
		chosen = append(chosen, field)
	}
	write := writeCSV
	switch format := strings.ToLower(r.String("format")); {
	case format == "json" || r.Bool("json"):
		write = writeJSON
	case format != "csv":
		return cli.ExitUsage.Errorf("unknown format %q; the formats are csv and json", r.String("format"))
	}
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	err = write(r, chosen, devices)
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

func writeCSV(r *request, chosen []fields.Field, devices []devicemgr.Device) error {
	rows := make([][]string, 1+len(devices))
	for _, field := range chosen {
		rows[0] = append(rows[0], field.Key)
		for i := range devices {
			cell, known := field.Plain(&devices[i])
			if !known {
				cell = fields.Missing
			} else if field.IsText() {
				cell = fields.Cell(cell)
			}
			rows[1+i] = append(rows[1+i], cell)
		}
	}
	return cli.PrintCSV(r.Context, rows)
}

// writeJSON writes an array with a line for each device, its keys in the order asked for.
func writeJSON(r *request, chosen []fields.Field, devices []devicemgr.Device) error {
	objects := make([]string, len(devices))
	for i := range devices {
		var object bytes.Buffer
		for _, field := range chosen {
			value, known := field.Plain(&devices[i])
			if !known {
				value = "null"
			} else if field.IsText() {
				quoted, _ := json.Marshal(value) // a string always encodes
				value = string(quoted)
			}
			fmt.Fprintf(&object, `, "%s": %s`, field.Key, value)
		}
		objects[i] = "  {" + object.String()[len(", "):] + "}"
	}
	_, err := fmt.Fprintf(r.out, "[\n%s\n]\n", strings.Join(objects, ",\n"))
	return err
}
