package gcmonitor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/dashboard"
	"example.com/gctools/internal/recording"
)

// replay plays a recording on the dashboard, or prints its snapshots without waiting between them.
func replay(c *urfave.Context, live bool, p *printer) error {
	file, err := recording.Open(c.String("replay"))
	if err != nil {
		return err
	}
	defer file.Close()
	var offset int64
	if c.IsSet("from") {
		offset, err = findFrom(c.String("from"), file)
		if err != nil {
			return cli.ExitUsage.Errorf("--from: %w", err)
		}
	}
	if live {
		limitProcessors(decodeProcessors)
		return dashboard.Replay(c.Context, file, offset)
	}

	count := c.Int("count")
	if c.Bool("once") {
		count = 1
	}
	r := file.From(offset)
	for printed := 0; (count == forever || printed < count) && c.Err() == nil; printed++ {
		entry, ok := r.Next()
		if !ok {
			break
		}
		heading := fmt.Sprintf("Host %s at %s", entry.HostName, entry.Time.Local().Format(time.DateTime))
		if err := p.print(entry.HostName, heading, entry.Snapshot); err != nil {
			return err
		}
	}
	if r.Damaged() > 0 {
		cli.Note(c, "skipped data that was cut off or damaged, in %d of the lines", r.Damaged())
	}
	return errors.Join(r.Err(), c.Err())
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "15:04:05", "15:04"}

// parseFrom reads a local time. For a time of day, the year is 0.
func parseFrom(text string) (t time.Time, layout string, ok bool) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range timeLayouts {
		t, err := time.ParseInLocation(layout, text, time.Local)
		if err == nil {
			return t, layout, true
		}
	}
	return time.Time{}, "", false
}

// findFrom returns the offset of a time in a recording. A time without a date means the last day on which the
// recording has that time.
func findFrom(text string, file *recording.File) (int64, error) {
	given, layout, ok := parseFrom(text)
	if !ok {
		example := file.First.Time.Local().Format("2006-01-02 15:04")
		return 0, fmt.Errorf("give a time such as 03:10, 03:10:30 or '%s'", example)
	}
	timeOfDay := given.Year() == 0
	from := given
	if timeOfDay {
		from = lastOccurrence(given, file.Last.Time)
	}
	if offset, ok := file.FindQuickly(from); ok {
		return offset, nil
	}

	// The first and the last snapshot need not be the earliest and the latest, since a clock may have been wrong.
	days := file.Days()
	earliest := slices.MinFunc(days, func(a, b recording.Period) int { return a.Earliest.Compare(b.Earliest) }).Earliest
	latest := slices.MaxFunc(days, func(a, b recording.Period) int { return a.Latest.Compare(b.Latest) }).Latest
	if timeOfDay {
		for _, day := range days {
			t := lastOccurrence(given, day.Latest)
			if !t.Before(day.Earliest.Truncate(time.Minute)) {
				from = t
			}
		}
	}
	offset, ok := file.Find(from)
	if !ok || from.Before(earliest.Truncate(time.Minute)) && layout != time.DateOnly {
		return 0, fmt.Errorf("the recording runs from %s to %s",
			earliest.Local().Format(time.DateTime), latest.Local().Format(time.DateTime))
	}
	return offset, nil
}

// lastOccurrence returns the last moment with a local time of day that is not after a limit.
func lastOccurrence(clock, limit time.Time) time.Time {
	year, month, day := limit.Local().Date()
	t := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.Local)
	if t.After(limit) {
		return t.AddDate(0, 0, -1)
	}
	return t
}
