package linelog

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var format = Format{ThirdKey: `"n"`, MaxLine: 40_000}

func line(n int) string { return fmt.Sprintf(`{"version":1,"time":"2027-01-02T09:00:00Z","n":%d}`, n) }

func read(t *testing.T, input io.Reader, text string) (numbers []int, damaged int) {
	t.Helper()
	var object struct{ N int }
	r := format.NewReader(input, 0)
	for {
		span, ok := r.Next(func(line []byte) bool { return json.Unmarshal(line, &object) == nil })
		if !ok {
			return numbers, r.Damaged()
		}
		if got := strings.TrimSpace(text[span.Start:span.End]); got != line(object.N) {
			t.Errorf("the span of %d holds %.80q", object.N, got)
		}
		numbers = append(numbers, object.N)
	}
}

func TestWhatStandsBetweenTwoLinesCostsNeither(t *testing.T) {
	for _, test := range []struct {
		between string
		damaged int
	}{
		{"\n", 0}, {"", 0}, {"\r\n\r\n\ufeff", 0},
		{"X", 1}, {"}", 1}, {"\x00\x00\x00", 1}, {"\n\x00\x00\x00", 1},
		{"\n" + line(9)[:30], 1}, {"\n" + line(9)[:30] + "\n", 1},
		{strings.Repeat("x", 5*format.MaxLine), 1},
		{"\n" + strings.Repeat("x", format.MaxLine+headLength), 1},
		{"\n" + strings.Repeat(`{"version":1,"a":`, 10_000) + "\n", 1},
	} {
		text := line(1) + test.between + line(2)
		for _, input := range []io.Reader{strings.NewReader(text), iotest.HalfReader(strings.NewReader(text))} {
			numbers, damaged := read(t, input, text)
			if !slices.Equal(numbers, []int{1, 2}) || damaged != test.damaged {
				t.Errorf("with %.40q: %v, and %d damaged", test.between, numbers, damaged)
			}
		}
	}
}

func TestAppendKeepsAnUnfinishedLine(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, text := range []string{"one\n", "tw", "three\n"} {
		if _, err := Append(file, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(file.Name()); string(got) != "one\ntw\nthree\n" {
		t.Errorf("it holds %q", got)
	}
}
