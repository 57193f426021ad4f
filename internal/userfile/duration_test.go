package userfile

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func TestOneRuleForDurations(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "5": 5 * time.Second, "0.25": 250 * time.Millisecond, "500ms": 500 * time.Millisecond,
		"1d": day, "2w": 14 * day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "0.1d": 144 * time.Minute,
		"12h1d": 36 * time.Hour, "010d": 10 * day,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q was read as %v, %v", text, got, err)
		}
		file, err := read(t, "jobs: [{age: "+text+"}]")
		if err != nil || file.Jobs[0].Age != want {
			t.Errorf("%q in a file was read as %+v, %v", text, file, err)
		}
	}
	for _, text := range []string{"", "d", ".d", "1..2d", "1dd", "1d2", "-1d", "-5", "1d-2h", "1 d", "1y", "inf", "nan", "99999w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestDurationIsTheSumOfItsParts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		weeks := random.IntN(1000)
		days := random.IntN(1000)
		rest := time.Duration(random.Int64N(1 << 56 >> random.IntN(56)))
		text := fmt.Sprintf("%dw%dd%v", weeks, days, rest)
		got, err := ParseDuration(text)
		if err != nil || got != time.Duration(7*weeks+days)*24*time.Hour+rest {
			t.Fatalf("%s was read as %v, %v", text, got, err)
		}
	}
}
