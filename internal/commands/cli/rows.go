package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/view/fields"
)

// Rows prints a table for programs: as CSV, or with --json as an array with one object on each line.
type Rows struct {
	keys  []string
	out   *bufio.Writer
	csv   *csv.Writer // nil for JSON
	count int
	err   error
}

// NewRows starts a table with these columns. The caller must close it.
func NewRows(c *urfave.Context, keys ...string) *Rows {
	r := &Rows{keys: keys, out: bufio.NewWriter(c.App.Writer)}
	if c.Bool("json") {
		fmt.Fprint(r.out, "[")
		return r
	}
	r.csv = csv.NewWriter(r.out)
	if !c.Bool("no-headers") {
		r.err = r.csv.Write(keys)
	}
	return r
}

// Add prints a row, with a value for each column. Nil is a missing value. Close reports a failure to write.
func (r *Rows) Add(values ...any) {
	if r.csv == nil {
		r.addObject(values)
		return
	}
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = cellOf(value)
	}
	r.err = cmp.Or(r.err, r.csv.Write(cells))
}

// addObject keeps the keys in the order of the columns, which a map would not.
func (r *Rows) addObject(values []any) {
	members := make([]string, len(values))
	for i, value := range values {
		if t, ok := value.(time.Time); ok {
			value = t.UTC()
		}
		encoded, err := json.Marshal(value)
		r.err = cmp.Or(r.err, err)
		members[i] = fmt.Sprintf("%q: %s", r.keys[i], encoded)
	}
	if r.count > 0 {
		fmt.Fprint(r.out, ",")
	}
	r.count++
	fmt.Fprintf(r.out, "\n  {%s}", strings.Join(members, ", "))
}

// Close ends the table.
func (r *Rows) Close() error {
	if r.csv == nil {
		fmt.Fprint(r.out, "\n]\n")
	} else {
		r.csv.Flush()
	}
	return cmp.Or(r.err, r.out.Flush())
}

// cellOf writes a value for CSV. Times are in UTC, and the items of a list have spaces between them.
func cellOf(value any) string {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return fields.Missing
	}
	switch value := v.Interface().(type) {
	case time.Time:
		return value.UTC().Format(time.RFC3339)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case int:
		return strconv.Itoa(value)
	}
	text := fmt.Sprint(v)
	if v.Kind() == reflect.Slice {
		text = text[1 : len(text)-1]
	}
	return fields.Cell(strings.Map(driver.PrintableRune, text))
}

// OrMissing returns nil in place of an empty value.
func OrMissing[T comparable](value T) *T {
	var empty T
	if value == empty {
		return nil
	}
	return &value
}

// PrintFindings is the CSV of --health.
func PrintFindings(c *urfave.Context, findings []fleet.Finding) error {
	names := []string{"host", "id", "address", "health", "code", "message", "remedy"}
	if slices.ContainsFunc(findings, func(f fleet.Finding) bool { return f.Partition != "" }) {
		names = append(names, "partition")
	}
	rows := NewRows(c, names...)
	for _, f := range findings {
		row := []any{f.Host, f.ID, f.Address, f.Health, f.Code, f.Message, f.Remedy, f.Partition}
		if f.ID == nil { // A finding of the host has no IPU, rather than an unknown one.
			row = []any{f.Host, "", "", "", f.Code, f.Message, f.Remedy, ""}
		}
		rows.Add(row[:len(names)]...)
	}
	return rows.Close()
}
