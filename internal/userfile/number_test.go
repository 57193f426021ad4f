package userfile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// TestOneRuleForNumbers reads each text directly, and in every place of a YAML file.
func TestOneRuleForNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"010": 10, "-010": -10, "+010": 10, "08": 8, "0_10": 10, "00": 0, "0o10": 8, "-0o10": -8, "0x10": 16, "0XfF": 255,
		"0b10": 2, "1_000": 1000, "010.0": 10, "1e3": 1000, "010e1": 100, "010.5": 10.5, ".5": 0.5, "-.inf": math.Inf(-1),
		"1e19": 1e19,
	} {
		isWhole := want == math.Trunc(want) && math.Abs(want) < 1e18
		number, err := ParseFloat(text)
		if err != nil || number != want {
			t.Errorf("ParseFloat(%q) = %v, %v", text, number, err)
		}
		whole, err := ParseInt(text)
		if (err == nil) != isWhole || isWhole && whole != int(want) {
			t.Errorf("ParseInt(%q) = %v, %v", text, whole, err)
		}

		got, err := read(t, fmt.Sprintf("env: {a: &n %s}\nloads: {a: [%[1]s, '%[1]s', *n]}", text))
		if err != nil || fmt.Sprint(got.Loads["a"]) != fmt.Sprint([]float64{want, want, want}) || got.Env["a"] != text {
			t.Errorf("%s as a float and as text: %+v, %v", text, got, err)
		}
		got, err = read(t, "<<: {ipu_count: "+text+"}")
		if (err == nil) != isWhole || isWhole && got.Count != int(want) {
			t.Errorf("%s as a whole number: %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "_1", "0x", "0o8", "1,5", "1 0", "--1", "1:30", "1e999", "ten"} {
		if number, err := ParseFloat(text); err == nil {
			t.Errorf("%q was read as %v", text, number)
		}
	}
}

func TestWholeNumbersAreExactInEveryForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := int(random.Uint64()) >> random.IntN(64)
		for _, format := range []string{"%d", "%+025d", "%#x", "%O", "%#b"} {
			text := fmt.Sprintf(format, want)
			got, err := ParseInt(text)
			if err != nil || got != want {
				t.Fatalf("%s was read as %d, %v", text, got, err)
			}
		}
	}
}
