package cli

import (
	"errors"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
)

// TimeForm is the way in which a time was written.
type TimeForm int

const (
	NoTime      TimeForm = iota // the flag was not given
	DateAndTime                 // 2027-01-02 03:10
	Date                        // 2027-01-02, which means the midnight at the start of that day
	TimeOfDay                   // 03:10
	Relative                    // -2h
)

// Time is the value of --from or --to. Some forms need a reference to become a moment; see At.
type Time struct {
	Form TimeForm

	given time.Time
	ago   time.Duration
}

var timeLayouts = []struct {
	layout string
	form   TimeForm
}{
	{time.RFC3339, DateAndTime}, {"2006-01-02T15:04Z07:00", DateAndTime},
	{"2006-01-02T15:04:05", DateAndTime}, {"2006-01-02T15:04", DateAndTime},
	{time.DateOnly, Date}, {"15:04:05", TimeOfDay}, {"15:04", TimeOfDay},
}

var errNotATime = errors.New("give a time such as 03:10, 03:10:30, '2027-01-02 03:10', -2h or -3d")

// ParseTime reads a time of day, a date, both, RFC 3339, "now", or a relative time such as -90s, -2h, -1d12h or -2w.
// A time without a zone is local.
func ParseTime(text string) (Time, error) {
	text = strings.TrimSpace(text)
	if text == "now" {
		return Time{Form: Relative}, nil
	}
	if length, ok := strings.CutPrefix(text, "-"); ok {
		return parseRelative(length)
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, candidate := range timeLayouts {
		given, err := time.ParseInLocation(candidate.layout, text, time.Local)
		if err == nil {
			return Time{Form: candidate.form, given: given}, nil
		}
	}
	return Time{}, errNotATime
}

// parseRelative refuses a bare number, since -2 could as well be meant as hours or days.
func parseRelative(length string) (Time, error) {
	const longest = 100 * 365 * 24 * time.Hour
	ago, err := userfile.ParseDuration(length)
	if err != nil || ago > longest || !strings.ContainsAny(length, "smhdw") {
		return Time{}, errNotATime
	}
	return Time{Form: Relative, ago: ago}, nil
}

// At returns the moment that t means to someone who speaks at now, or the zero time for NoTime. A time of day is
// the last such time that is not after now.
func (t Time) At(now time.Time) time.Time {
	switch t.Form {
	case Relative:
		return now.Add(-t.ago).Round(0)
	case TimeOfDay:
		if today := t.onDay(now, 0); !today.After(now) {
			return today
		}
		return t.onDay(now, -1)
	}
	return t.given
}

// onDay returns t's time of day on the local day that is some days after that of a moment.
func (t Time) onDay(moment time.Time, days int) time.Time {
	year, month, day := moment.Local().Date()
	hour, minute, second := t.given.Clock()
	return time.Date(year, month, day+days, hour, minute, second, t.given.Nanosecond(), time.Local)
}

// TimeRange is the values of --from and --to.
type TimeRange struct{ From, To Time }

// FromFlag returns the flag --from.
func FromFlag(category string) urfave.Flag {
	return &urfave.StringFlag{
		Name: "from", Category: category, Usage: "start at `TIME`, such as 03:10, '2027-01-02 03:10' or -2h",
	}
}

// ToFlag returns the flag --to.
func ToFlag(category string) urfave.Flag {
	return &urfave.StringFlag{Name: "to", Category: category, Usage: "end at `TIME`"}
}

// ParseTimeRange reads --from and --to.
func ParseTimeRange(c *urfave.Context) (TimeRange, error) {
	from, err := timeFlag(c, "from")
	if err != nil {
		return TimeRange{}, err
	}
	to, err := timeFlag(c, "to")
	return TimeRange{from, to}, err
}

func timeFlag(c *urfave.Context, name string) (Time, error) {
	if !c.IsSet(name) {
		return Time{}, nil
	}
	t, err := ParseTime(c.String(name))
	if err != nil {
		return Time{}, ExitUsage.Errorf("--%s: %w", name, err)
	}
	return t, nil
}

// At returns both ends of the range. An end that was not given is the zero time. For a recording, now is the time
// of its last snapshot.
func (r TimeRange) At(now time.Time) (from, to time.Time, err error) {
	from = r.From.At(now)
	to, err = r.End(from, now)
	return from, to, err
}

// End returns the end of the range, given its start. A time of day is the first such time after the start, so that
// --from 23:00 --to 01:00 is two hours. If the start is relative or absent, it is the last such time before now.
func (r TimeRange) End(from, now time.Time) (time.Time, error) {
	to := r.To.At(now)
	if r.From.Form == NoTime || r.To.Form == NoTime {
		return to, nil
	}
	if r.To.Form == TimeOfDay && (r.From.Form != Relative || to.Before(from)) {
		to = r.To.onDay(from, 0)
		if to.Before(from) {
			to = r.To.onDay(from, 1)
		}
	}
	if to.Equal(from) && r.To.Form == Date {
		return to, ExitUsage.Errorf("--to: a date means the start of that day; for one whole day, give the next date")
	}
	if to.Before(from) {
		return to, ExitUsage.Errorf("--to (%s) is before --from (%s)",
			words.LocalTime(to), words.LocalTime(from))
	}
	return to, nil
}
