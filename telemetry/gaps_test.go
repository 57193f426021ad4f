package telemetry_test

import (
	"testing"
	"time"

	"example.com/gctools/telemetry"
)

func TestAGapGoesByTheBootClockAndThePace(t *testing.T) {
	start := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	earlier := telemetry.Moment{Time: start, Boot: telemetry.Boot{ID: "a", Seconds: 100}}
	for _, test := range []struct {
		pace, byClock time.Duration
		boot          telemetry.Boot
		want          string
	}{
		{2 * time.Second, 5 * time.Second, telemetry.Boot{ID: "a", Seconds: 105}, ""},
		{2 * time.Second, 6 * time.Second, telemetry.Boot{ID: "a", Seconds: 106}, "6s late"},
		{2 * time.Second, time.Hour, telemetry.Boot{ID: "a", Seconds: 102}, ""},
		{2 * time.Second, -time.Hour, telemetry.Boot{ID: "a", Seconds: 140}, "40s late"},
		{time.Minute, 90 * time.Second, telemetry.Boot{}, ""},
		{time.Minute, 2 * time.Minute, telemetry.Boot{}, "2m0s late"},
		{time.Hour, time.Minute, telemetry.Boot{ID: "b", Seconds: 20}, "1m0s " + telemetry.WhyRebooted},
	} {
		s := &telemetry.Snapshot{Time: start.Add(test.byClock), Boot: test.boot}
		got := ""
		if gap := telemetry.GapBefore(s, earlier, test.pace, "late"); gap != nil {
			got = gap.To.Sub(*gap.From).String() + " " + gap.Reason
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
