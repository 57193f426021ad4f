package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"text/tabwriter"
	"time"

	urfave "github.com/urfave/cli/v2"
)

// PrintJSON writes a value as indented JSON. It first moves the value's times to UTC, in place.
func PrintJSON[T any](w io.Writer, value T) error {
	moveToUTC(reflect.ValueOf(&value))
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func moveToUTC(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		moveToUTC(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			moveToUTC(v.Index(i))
		}
	case reflect.Struct:
		if t, ok := reflect.TypeAssert[*time.Time](v.Addr()); ok {
			*t = t.UTC()
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				moveToUTC(field)
			}
		}
	}
}

// PrintTable calls write with a writer that aligns tab-separated cells. It reports a failure to write, such as
// a full disk, so write need not.
func PrintTable(w io.Writer, write func(io.Writer)) error {
	buffered := bufio.NewWriter(w)
	table := tabwriter.NewWriter(buffered, 0, 0, columnGap, ' ', 0)
	write(table)
	_ = table.Flush() // the buffer remembers its error
	return buffered.Flush()
}

// JSONFlag returns the flag -j.
func JSONFlag() *urfave.BoolFlag {
	return &urfave.BoolFlag{Name: "json", Aliases: []string{"j"}, Usage: "print JSON"}
}

// CSVFlag returns the flag -c, which also has the name that the vendor's gc-monitor gives it.
func CSVFlag() *urfave.BoolFlag {
	return &urfave.BoolFlag{
		Name: "csv", Aliases: []string{"csv-output", "c"}, Usage: "print CSV",
		Action: func(c *urfave.Context, csv bool) error {
			if csv && c.Bool("json") {
				return ExitUsage.Errorf("--json and --csv do not go together; give one")
			}
			return nil
		},
	}
}

// ForProgram reports whether JSON or CSV was asked for.
func ForProgram(c *urfave.Context) bool { return c.Bool("json") || c.Bool("csv") }

// NoHeadersFlag returns the flag that PrintHeader and Rows obey.
func NoHeadersFlag() urfave.Flag {
	return &urfave.BoolFlag{Name: "no-headers", Usage: "print only the rows of a table or CSV"}
}

// PrintHeader writes the lines above a table's rows, unless --no-headers is given.
func PrintHeader(c *urfave.Context, w io.Writer, header string) {
	if !c.Bool("no-headers") {
		fmt.Fprintln(w, header)
	}
}

// Note tells the user, on stderr and under the command's name, something that is not a result.
func Note(c *urfave.Context, format string, args ...any) {
	fmt.Fprintf(c.App.ErrWriter, "%s: %s\n", c.App.Name, PrintableLines(fmt.Sprintf(format, args...)))
}

// NoteSimulated says that the output is made up, for a format that has no place to say so.
func NoteSimulated(c *urfave.Context, hostName string) { Note(c, "simulated host %s", hostName) }
