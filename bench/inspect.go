package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// benchInspect times gc-run inspect as a whole, on a listing of many functions and on one of a single function.
func benchInspect(b *bench) {
	sample, err := os.ReadFile("tileasm/testdata/histogram.S")
	check(err)
	manyFunctions := func(i int) string {
		id := strconv.Itoa(1_000_000 + i) // as long as what it replaces, to keep the mangled names right
		return strings.NewReplacer(
			"Histogram", "Hi"+id, "Configure", "Co"+id, "6Weight", "8W"+id, "ZL6weight", "ZL8w"+id,
			".LBB", ".LBB"+id, ".Lfunc", ".Lfunc"+id, ".LJTI", ".LJTI"+id, ".Ltmp", ".Ltmp"+id,
		).Replace(string(sample))
	}
	oneFunction := func(i int) string {
		return fmt.Sprintf(".LBB0_%d:\n\t{\n\t\tld32step $a0, $m15, $m0+=, 1\n\t\tf32mul $a1, $a0, $a2\n\t}\n"+
			"\tf32add $a3, $a3, $a1\n\tld32 $m2, $m11, $m15, 3 # 4-byte Folded Reload\n\tbrnzdec $m1, .LBB0_%[1]d\n", i)
	}
	for _, shape := range []struct {
		name  string
		piece func(int) string
		times int // as large, for the test of linearity
	}{{"many functions", manyFunctions, 10}, {"one function of many loops", oneFunction, 3}} {
		usual := b.listing(10_000_000, shape.piece)
		large := b.listing(shape.times*10_000_000, shape.piece)
		inspect := func(args ...string) []string { return b.command("gc-run", append([]string{"inspect"}, args...)...) }
		times := timeCommands(3, inspect(usual), inspect(large))
		// The extra tenth allows for the processor's caches, which hold more of the smaller one.
		b.report(fmt.Sprint(10*shape.times, " MB, ", shape.name), times[1]).
			against("10 MB", times[0]).atMost(1.1 * float64(shape.times))
	}
}

// listing writes pieces to a new file until it has that size.
func (b *bench) listing(size int, piece func(int) string) string {
	var text bytes.Buffer
	for i := 0; text.Len() < size; i++ {
		text.WriteString(piece(i))
	}
	path := filepath.Join(b.dir(), "listing.S")
	check(os.WriteFile(path, text.Bytes(), 0o600))
	return path
}
