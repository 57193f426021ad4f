package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	urfave "github.com/urfave/cli/v2"
)

// PrintJSON writes a value as indented JSON.
func PrintJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// PrintTable calls write with a writer that aligns tab-separated cells. It reports a failure to write, such as
// a full disk, so write need not.
func PrintTable(w io.Writer, write func(io.Writer)) error {
	buffered := bufio.NewWriter(w)
	table := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	write(table)
	_ = table.Flush() // the buffer remembers its error
	return buffered.Flush()
}

// Note tells the user, on stderr and under the command's name, something that is not a result.
func Note(c *urfave.Context, format string, args ...any) {
	fmt.Fprintf(c.App.ErrWriter, "%s: %s\n", c.App.Name, PrintableLines(fmt.Sprintf(format, args...)))
}

// NoteSimulated says that the output is made up, for a format that has no place to say so.
func NoteSimulated(c *urfave.Context, hostName string) { Note(c, "simulated host %s", hostName) }
