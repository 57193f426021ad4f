package gcmonitor

import (
	"errors"
	"fmt"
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
	from, offset := file.First.Time, int64(0)
	if c.IsSet("from") {
		if from, err = parseFrom(c.String("from"), file.First.Time.Local(), file.Last.Time.Local()); err != nil {
			return cli.ExitUsage.Errorf("--from: %w", err)
		}
		offset = file.Find(from)
	}
	if live {
		useProcessors(fewProcessors)
		return dashboard.Replay(c.Context, file, from)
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
		} else if printed == 0 && offset > 0 {
			r.Damaged = 0 // it began within a line
		}
		heading := fmt.Sprintf("Host %s at %s", entry.HostName, entry.Time.Local().Format(time.DateTime))
		if err := p.print(entry.HostName, heading, entry.Snapshot); err != nil {
			return err
		}
	}
	if r.Damaged > 0 {
		cli.Note(c, "passed over what was cut off or damaged, in %d of the lines", r.Damaged)
	}
	return errors.Join(r.Err, c.Err())
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "15:04:05", "15:04"}

// parseFrom reads a time within a recording. A time of day means its last occurrence there.
func parseFrom(text string, first, last time.Time) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range timeLayouts {
		t, err := time.ParseInLocation(layout, text, last.Location())
		if err != nil {
			continue
		}
		if t.Year() == 0 {
			t = time.Date(last.Year(), last.Month(), last.Day(), t.Hour(), t.Minute(), t.Second(), 0, last.Location())
			if t.After(last) {
				t = t.AddDate(0, 0, -1)
			}
		}
		if t.After(last) || t.Before(first.Truncate(time.Minute)) && layout != time.DateOnly {
			return t, fmt.Errorf("the recording runs from %s to %s", first.Format(time.DateTime), last.Format(time.DateTime))
		}
		return t, nil
	}
	return time.Time{}, fmt.Errorf("give a time such as 03:10, 03:10:30 or '%s'", first.Format("2006-01-02 15:04"))
}
