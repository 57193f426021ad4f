package gcmonitor

import (
	"bufio"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/view/dashboard"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// A clip is a recording that has been cut at --to, and the offset of --from in it.
type clip struct {
	file   *recording.File
	offset int64
	to     time.Time         // zero if --to is not given
	stream *recording.Stream // from the offset on
}

// replayFile is --replay.
func replayFile(c *urfave.Context, times cli.TimeRange, live bool, p *printer) error {
	file, err := recording.Open(c.String("replay"))
	if err != nil {
		return err
	}
	defer file.Close()
	from, to, err := resolveTimes(file, times)
	if err != nil {
		return err
	}
	part, ok := findClip(file, from, to)

	// A date or a relative time may well be before the start. Any other time names a moment that the user wants to see.
	namesMoment := times.From.Form == cli.TimeOfDay || times.From.Form == cli.DateAndTime
	mayBeEarly := namesMoment && from.Before(file.First.Time.Truncate(time.Minute))
	if !ok || mayBeEarly && from.Before(extentOf(file).Earliest.Truncate(time.Minute)) {
		extent := extentOf(file)
		return cli.ExitUsage.Errorf("nothing was recorded at that time; the recording runs from %s to %s",
			words.LocalTime(extent.Earliest), words.LocalTime(extent.Latest))
	}
	err = part.play(c, live, p)
	noteGaps(c, part.stream.Gaps(time.Time{}, time.Time{}), part.stream.Hosts() > 1)
	return err
}

// resolveTimes returns --from and --to as moments. They count from the end of the recording, and a time without a
// date means the last day on which the recording has that time.
func resolveTimes(file *recording.File, times cli.TimeRange) (from, to time.Time, err error) {
	from = times.From.At(file.Last.Time)
	if times.From.Form == cli.TimeOfDay {
		from = lastRecorded(file, times.From)
	}
	to, err = times.End(from, file.Last.Time)
	if times.From.Form == cli.NoTime && times.To.Form == cli.TimeOfDay && to.Before(file.First.Time) {
		to = times.To.At(file.Last.Time.AddDate(0, 0, 1)) // a time after the end means all of the recording
	}
	return from, to, err
}

func lastRecorded(file *recording.File, timeOfDay cli.Time) time.Time {
	found := timeOfDay.At(file.Last.Time)
	if _, ok := file.FindQuickly(found); ok {
		return found
	}
	for _, day := range file.Days() {
		t := timeOfDay.At(day.Latest)
		if !t.Before(day.Earliest.Truncate(time.Minute)) {
			found = t
		}
	}
	return found
}

// extentOf reads the times of the whole file. The first and the last snapshot need not be the earliest and the
// latest, since a clock may have been wrong.
func extentOf(file *recording.File) recording.Period {
	days := file.Days()
	return recording.Period{
		Earliest: slices.MinFunc(days, func(a, b recording.Period) int { return a.Earliest.Compare(b.Earliest) }).Earliest,
		Latest:   slices.MaxFunc(days, func(a, b recording.Period) int { return a.Latest.Compare(b.Latest) }).Latest,
	}
}

// findClip returns false if there is no snapshot from one time to the other. Either may be zero.
func findClip(file *recording.File, from, to time.Time) (clip, bool) {
	part := clip{file: file, to: to}
	ok := true
	if !from.IsZero() {
		part.offset, ok = file.Find(from)
	}
	if ok && !to.IsZero() {
		part.file, ok = file.Until(part.offset, to)
	}
	part.stream = part.file.Stream(part.offset)
	return part, ok
}

// play shows the clip on the dashboard, or prints its snapshots without waiting between them.
func (part clip) play(c *urfave.Context, live bool, p *printer) error {
	if live {
		limitProcessors(decodeProcessors)
		const smallerHeap = 50 // the search for events makes garbage quickly
		debug.SetGCPercent(smallerHeap)
		return dashboard.Replay(c.Context, part.file, part.offset)
	}
	count := c.Int("count")
	if c.Bool("once") {
		count = 1
	}
	const fewerCollections = 400 // nearly all memory is garbage at once, so the heap stays small all the same
	debug.SetGCPercent(fewerCollections)
	if wantsFleet(c) {
		return p.printRecordedFleet(part)
	}
	out := bufio.NewWriterSize(c.App.Writer, 64<<10)
	p.out = out

	isOwnHistory := !c.IsSet("replay") && !remoteflags.Given(c)
	lackedPartition := false
	printed := 0
	var unplaced history.Unplaced
	for entry := range part.stream.All() {
		if !part.to.IsZero() && entry.Time.After(part.to) {
			continue // this host's clock is ahead of another's
		}
		if p.lacksSerials(entry.Snapshot) {
			unplaced.Add(entry.Time, entry.Time)
		}
		heading := fmt.Sprintf("Host %s at %s", entry.HostName, words.LocalTime(entry.Time))
		s := entry.Snapshot
		if isOwnHistory {
			s = inChosenPartition(c, s)
		}
		if s != entry.Snapshot && len(s.Devices) == 0 {
			lackedPartition = true
			continue
		}
		shown, err := p.print(entry.HostName, heading, s)
		if err != nil {
			return err
		}
		if shown {
			printed++
		}
		if shown && printed == count || c.Err() != nil {
			break
		}
	}
	err := out.Flush()
	if lackedPartition {
		cli.Note(c, "samples in which the chosen partition did not exist are left out; --all-partitions shows them")
	}
	noteDamage(c, part.stream)
	noteUnplaced(c, unplaced, "sample")
	return errors.Join(err, part.stream.Err(), c.Err(), p.checkSelection())
}

func noteDamage(c *urfave.Context, stream *recording.Stream) {
	if stream.Damaged() > 0 {
		cli.Note(c, "skipped data that was cut off or damaged, in %d of the lines", stream.Damaged())
	}
}

func noteUnplaced(c *urfave.Context, unplaced history.Unplaced, noun string) {
	if note := unplaced.Note(noun); note != "" {
		cli.Note(c, "%s", note)
	}
}

func noteGaps(c *urfave.Context, gaps []telemetry.Gap, withHosts bool) {
	for _, note := range telemetry.DescribeGaps(gaps, withHosts) {
		cli.Note(c, "%s", note)
	}
}
