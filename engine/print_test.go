package engine

import (
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
)

func TestPrintingEndsAtItsLimit(t *testing.T) {
	var last string
	bytes := 0
	p := printer{print: func(line string) {
		bytes += len(last)
		last = line
	}}
	output := new(ipuchip.Output)
	output.Add(0, strings.Repeat("x", ipuchip.MaxOutputBytes))
	for range maxPrintedBytes/ipuchip.MaxOutputBytes + 10 {
		p.printTile(0, output)
	}
	if bytes > maxPrintedBytes || !strings.Contains(last, "more than 16 MiB") {
		t.Errorf("printed %d bytes and then %.60q", bytes, last)
	}
}
