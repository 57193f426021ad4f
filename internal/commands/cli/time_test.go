package cli

import (
	"fmt"
	"math/rand"
	"testing"
	"testing/quick"
	"time"
)

func TestTimeRange(t *testing.T) {
	const layout = "01-02 15:04:05"
	now := time.Date(2027, 1, 10, 3, 15, 0, 0, time.Local)
	for _, test := range []struct{ from, to, want string }{
		{"03:10", "now", "01-10 03:10:00 to 01-10 03:15:00"},
		{"03:10", "03:20", "01-10 03:10:00 to 01-10 03:20:00"},
		{"23:00", "01:00:30", "01-09 23:00:00 to 01-10 01:00:30"},
		{"-2h", "-90s", "01-10 01:15:00 to 01-10 03:13:30"},
		{"-1w1d12h", "-1.5d", "01-01 15:15:00 to 01-08 15:15:00"},
		{"-3d", "03:10", "01-07 03:15:00 to 01-10 03:10:00"},
		{"-1m", "04:00", "01-10 03:14:00 to 01-10 04:00:00"},
		{"2027-01-02", "03:10", "01-02 00:00:00 to 01-02 03:10:00"},
		{"2027-01-02 03:10", now.UTC().Format(time.RFC3339), "01-02 03:10:00 to 01-10 03:15:00"},
		{"-1h", "-2h", "refused"},
		{"2027-01-02", "2027-01-02", "refused"},
	} {
		first, firstErr := ParseTime(test.from)
		last, lastErr := ParseTime(test.to)
		if firstErr != nil || lastErr != nil {
			t.Fatalf("%v: %v, %v", test, firstErr, lastErr)
		}
		from, to, err := TimeRange{first, last}.At(now)
		got := from.Local().Format(layout) + " to " + to.Local().Format(layout)
		if err != nil {
			got = "refused"
		}
		if got != test.want {
			t.Errorf("--from %s --to %s: %s, want %s", test.from, test.to, got, test.want)
		}
	}
}

func TestParseTimeRefuses(t *testing.T) {
	for _, text := range []string{"", "-", "2h", "-2", "--2h", "-2x", "-1d-2h", "25:00", "2027-13-01", "-99999d", "-2562047h"} {
		if _, err := ParseTime(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestTimeOfDayIsWithinTheLastDay(t *testing.T) {
	property := func(seconds uint32, minutes uint16) bool {
		now := time.Unix(int64(seconds), 0)
		given, err := ParseTime(fmt.Sprintf("%02d:%02d", minutes/60%24, minutes%60))
		age := now.Sub(given.At(now))
		return err == nil && age >= 0 && age <= 25*time.Hour
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
