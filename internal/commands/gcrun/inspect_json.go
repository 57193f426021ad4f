package gcrun

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"example.com/gctools/tileasm/inspect"
)

// printReportJSON writes a line for each function and loop. The document can be ten times the size of the listing,
// and the encoder would build all of it in memory.
func printReportJSON(out io.Writer, report *inspect.Report) error {
	// In both structs, the nil Hidden field removes the embedded list from the JSON. writeWithList then adds the list.
	type reportHead struct {
		Version int `json:"version"`
		*inspect.Report
		Hidden *int `json:"functions,omitempty"`
	}
	type functionHead struct {
		*inspect.Function
		Hidden *int `json:"loops,omitempty"`
	}
	w := bufio.NewWriterSize(out, 64<<10) // Flush reports the first write error
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	writeLoop := func(loop *inspect.Loop) error { return encoder.Encode(loop) }
	writeFunction := func(f *inspect.Function) error {
		return writeWithList(w, functionHead{Function: f}, "loops", f.Loops, writeLoop)
	}
	err := writeWithList(w, reportHead{Version: inspectVersion, Report: report}, "functions", report.Functions, writeFunction)
	return cmp.Or(err, w.Flush())
}

// writeWithList writes a JSON object that has the keys of head, and then one more with a list of items.
func writeWithList[Head, Item any](w *bufio.Writer, head Head, key string, items []Item, write func(Item) error) error {
	object, err := json.Marshal(head)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s,%q:[\n", bytes.TrimSuffix(object, []byte("}")), key)
	for i, item := range items {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		if err := write(item); err != nil {
			return err
		}
	}
	_, err = w.WriteString("]}\n")
	return err
}
