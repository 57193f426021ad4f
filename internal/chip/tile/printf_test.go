package tile_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/tile"
)

// loadPrintf returns a vertex that calls printf as compiled code does.
func loadPrintf(t *testing.T, format string, args ...any) *fixture {
	t.Helper()
	data := fmt.Sprintf("\n.section .rodata\nformat: .asciz %q\n", format)
	words := []any{"format"}
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			data += fmt.Sprintf("text%d: .asciz %q\n", i, arg)
			words = append(words, fmt.Sprint("text", i))
		case float64:
			words = append(words, uint32(math.Float64bits(arg)), math.Float64bits(arg)>>32)
		case int64:
			words = append(words, uint32(arg), uint32(arg>>32))
		case int:
			words = append(words, uint32(arg))
		}
	}
	code := "add $sp, $m12, -128\n"
	for i, word := range words {
		load := "ldconst"
		if text, ok := word.(string); ok && text[0] >= 'a' {
			load = "setzi" // the address of a label
		}
		code += fmt.Sprintf("%s $m0, %v; st32 $m0, $sp, %d\n", load, word, i)
	}
	return load(t, code+"call $lr, printf; exitz $mzero"+data)
}

// The expected texts come from the GNU C library.
func TestPrintf(t *testing.T) {
	for _, test := range []struct {
		format string
		args   []any
		want   string
	}{
		{"plain 100%%\n", nil, "plain 100%\n"},
		{"%d %i %u %x %X %o", []any{-5, 7, -1, 255, 255, 8}, "-5 7 4294967295 ff FF 10"},
		{"[%5d|%-5d|%05d|%+d|% d|%.3d|%06.3d]", []any{42, 42, -42, 42, 42, 7, 7}, "[   42|42   |-0042|+42| 42|007|   007]"},
		{"[%.0d|%#x|%#x|%#o|%#.0o|%#08X|%+u]", []any{0, 255, 0, 8, 0, 255, 3}, "[|0xff|0|010|0|0X0000FF|3]"},
		{"%hhd %hd %hhu %d", []any{511, 98304, 511, -2147483648}, "-1 -32768 255 -2147483648"},
		{"%d %lld %llx %c", []any{1, int64(-9223372036854775808), int64(78187493530), 65}, "1 -9223372036854775808 123456789a A"},
		{"[%s|%6s|%-6s|%.2s|%3c]", []any{"ab", "ab", "ab", "abc", 66}, "[ab|    ab|ab    |ab|  B]"},
		{"[%*d|%*d|%.*f|%.*f]", []any{4, 1, -4, 2, 1, 2.25, -1, 2.5}, "[   1|2   |2.2|2.500000]"},
		{"%f %d %e %g", []any{1.5, 3, 12345.678, 0.0001}, "1.500000 3 1.234568e+04 0.0001"},
		{"%g %g %g %g %g %.0g", []any{100000.0, 1000000.0, 1e-05, 0.1, 0.0, 25.0}, "100000 1e+06 1e-05 0.1 0 2e+01"},
		{"%#g %#.0f %#.0e %#g %#.3G", []any{1.5, 2.0, 2.0, 0.0, 1e-10}, "1.50000 2. 2.e+00 0.00000 1.00E-10"},
		{"%#g %#g %#.0g %.10g", []any{0.001, 100000.0, 3.0, 1200.0}, "0.00100000 100000. 3. 1200"},
		{"[%08.2f|%+.1E|%-7.0f|%.0f]", []any{-3.14159, 1e+100, 2.5, 3.5}, "[-0003.14|+1.0E+100|2      |4]"},
		{"[%05f|%F|%+e]", []any{math.Inf(1), math.Inf(-1), math.NaN()}, "[  inf|-INF|+nan]"},
		{"%a %A %.2a %a %#a", []any{3.0, 0.1, 10000000000.0, 0.0, 1.0}, "0x1.8p+1 0X1.999999999999AP-4 0x1.2ap+33 0x0p+0 0x1.p+0"},
		{"%p", []any{311296}, "0x4c000"},
		{"%lu %zu %d", []any{-1, 2, 3}, "4294967295 2 3"}, // as on a 32-bit host
	} {
		r := loadPrintf(t, test.format, test.args...)
		r.run()
		if got := string(r.result.Output.Workers[0]); got != test.want {
			t.Errorf("%q gives\n%q, want\n%q", test.format, got, test.want)
		}
		if got := r.Workers()[0].M[0]; int(got) != len(test.want) {
			t.Errorf("%q returns %d, want %d", test.format, got, len(test.want))
		}
	}
}

func TestPrintfFaults(t *testing.T) {
	for format, want := range map[string]string{
		"%n":            `in printf, the conversion at "%n" is not supported`,
		"%ls":           "is not supported",
		"100%":          "is not supported",
		"%99999999999d": "is above 4095",
		"%s":            "in printf, an 8-bit load from 0x0",
	} {
		if fault := loadPrintf(t, format, 0).fault(); !strings.Contains(fault.Detail, want) || fault.At.Op.Name != "call" {
			t.Errorf("%q: got %v, want %q at the call", format, fault, want)
		}
	}
}

func TestPointerRoutinesCheckTheirStores(t *testing.T) {
	for _, routine := range []string{"sincosf", "frexpf", "modff"} {
		fault := load(t, "add $m0, $m12, -6; call $lr, "+routine+"; exitz $mzero").fault()
		if fault.Kind != tile.BadAddress {
			t.Errorf("%s: got %v, want a misaligned store", routine, fault)
		}
	}
}
