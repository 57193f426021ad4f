package vendorfmt

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
)

// Column is one of the CSV's, or one that gc-monitor -f chooses.
type Column struct {
	heading string
	cell    func(*telemetry.Snapshot, *devicemgr.Device) string
}

// Columns returns those of the CSV for a host and the names after -f, which are nil for the vendor's columns.
func Columns(host *devicemgr.Host, names []string) []Column {
	if names == nil && host.AllPartitions {
		return append(slices.Clip(defaultColumns()), plain("Partition", "partition"))
	}
	if names == nil {
		return defaultColumns()
	}
	var columns []Column
	for _, name := range fields.WithPartition(host, names) {
		cell := func(s *telemetry.Snapshot, d *devicemgr.Device) string { return fields.In(s, name).Styled(d) }
		columns = append(columns, Column{name, cell})
	}
	return columns
}

// defaultColumns keeps the positions that scripts rely on: 7, 16 to 19, and 24 to 26.
var defaultColumns = sync.OnceValue(func() []Column {
	var columns []Column
	for i, heading := range []string{"IPU-M", "Serial", "IPU-M SW", "Server version", "ICU FW", "Type", "ID", "PCIe ID", "Routing"} {
		columns = append(columns, Column{heading, func(_ *telemetry.Snapshot, d *devicemgr.Device) string { return podCells(d)[i] }})
	}
	return append(columns,
		plain("PID", "pid"),
		plain("Command", "command"),
		Column{"Time", func(s *telemetry.Snapshot, d *devicemgr.Device) string {
			if len(d.Holders) == 0 {
				return ""
			}
			return age(d.Holders[0], s.Time)
		}},
		plain("User", "user"),
		plain("Slurm job", "slurm_job"),
		plain("Use", "use"),
		styled("Clock", clock),
		styled("IPU Temp", dieTemp),
		styled("Board Temp", boardTemp),
		styled("Board Power", boardPower),
		styled("Link speed", fields.Must("link_gts")),
		styled("Link width", fields.Must("link_width")),
		plain("Health", "health"),
		Column{"Host", func(s *telemetry.Snapshot, _ *devicemgr.Device) string { return s.HostName }},
		styled("IPU utilisation session", session),
		styled("IPU utilisation", usage),
		Column{"IPU Power", func(_ *telemetry.Snapshot, d *devicemgr.Device) string {
			if d.Use == driver.Idle { // A script takes a number here to mean that the IPU is in use.
				return fields.Missing
			}
			return ipuPower.Styled(d)
		}},
	)
})

func styled(heading string, field fields.Field) Column {
	return Column{heading, func(_ *telemetry.Snapshot, d *devicemgr.Device) string { return field.Styled(d) }}
}

// plain returns a column that shows a missing value as empty rather than N/A.
func plain(heading, key string) Column {
	field := fields.Must(key)
	return Column{heading, func(_ *telemetry.Snapshot, d *devicemgr.Device) string {
		value, _ := field.Plain(d)
		return value
	}}
}

// csvSafe replaces the characters that would break a cell in scripts that split at every comma.
var csvSafe = strings.NewReplacer(",", ";", `"`, "'")

// CSV prints a row for each IPU.
func CSV(w io.Writer, s *telemetry.Snapshot, columns []Column, withHeadings bool) error {
	var out bytes.Buffer
	if withHeadings {
		fmt.Fprintln(&out, strings.Join(headingsOf(columns), ","))
	}
	for i := range s.Devices {
		for j, column := range columns {
			if j > 0 {
				out.WriteByte(',')
			}
			out.WriteString(csvCell(column.cell(s, &s.Devices[i])))
		}
		out.WriteByte('\n')
	}
	_, err := out.WriteTo(w)
	return err
}

// csvCell makes text safe for scripts and for spreadsheets.
func csvCell(text string) string {
	text = csvSafe.Replace(text)
	escaped := fields.Cell(text)
	if escaped != text && isNumber(strings.TrimSuffix(text, " C")) { // a die may be below zero
		return text
	}
	return escaped
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// ColumnTable prints a row for each IPU, with the named fields. The id comes first, unless it is one of them.
func ColumnTable(w io.Writer, s *telemetry.Snapshot, names []string) error {
	table := columnBox(s, names)
	for i := range table.widths {
		table.widths[i] += 2
	}
	var out bytes.Buffer
	table.write(&out)
	_, err := out.WriteTo(w)
	return err
}

// ColumnRows is ColumnTable with no headings and no box.
func ColumnRows(w io.Writer, s *telemetry.Snapshot, names []string) error {
	table := columnBox(s, names)
	var out bytes.Buffer
	table.writePlainRows(&out)
	_, err := out.WriteTo(w)
	return err
}

func columnBox(s *telemetry.Snapshot, names []string) box {
	columns := Columns(&s.Host, names)
	if !slices.Contains(names, "id") {
		columns = Columns(&s.Host, append([]string{"id"}, names...))
		columns[0].heading = "ID"
	}
	table := box{headings: headingsOf(columns), widths: make([]int, len(columns))}
	table.startSection()
	for i := range s.Devices {
		cells := make([]string, len(columns))
		for j, column := range columns {
			cells[j] = column.cell(s, &s.Devices[i])
		}
		table.add(cells...)
	}
	table.fit()
	return table
}

func headingsOf(columns []Column) []string {
	headings := make([]string, len(columns))
	for i, column := range columns {
		headings[i] = column.heading
	}
	return headings
}
