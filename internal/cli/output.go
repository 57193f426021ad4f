package cli

import (
	"bufio"
	"encoding/json"
	"io"
	"text/tabwriter"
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
