package recording

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// The code in this file does not assume that times rise along the recording, since the clock may have been changed.

const (
	// lineStart is how every line that is written begins.
	lineStart = `{"version":1,"time":"`

	// maxHosts is the number of hosts that a reader keeps track of.
	maxHosts = 4096

	// A search stops at once at a snapshot that is less than exactMatch after the wanted time.
	exactMatch = time.Second
	// If sampling finds a snapshot less than closeMatch after the wanted time, the rest of the file is not searched.
	closeMatch = time.Minute
)

// chunkSize is the distance between the samples that a search takes. Tests make it smaller.
var chunkSize int64 = 4 << 20

// A mark is the offset, time and host of a line. They come from its first bytes, so the rest may be damaged.
type mark struct {
	start int64
	time  time.Time
	host  string
}

// parseHead reads a mark from the start of a line in the form that Writer gives it.
func parseHead(head []byte) (mark, bool) {
	rest, hasStart := bytes.CutPrefix(head, []byte(lineStart))
	stamp, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, hasHost := bytes.CutPrefix(rest, []byte(`,"host":"`))
	host, _, hasEnd := bytes.Cut(rest, []byte(`"`))
	var t time.Time
	if !hasStart || !hasHost || !hasEnd || bytes.ContainsRune(host, '\\') || t.UnmarshalText(stamp) != nil {
		return mark{}, false
	}
	return mark{time: t, host: driver.Printable(string(host))}, true
}

// parseMark reads the mark of a whole line in any form.
func parseMark(line []byte) (mark, bool) {
	if m, ok := parseHead(line); ok {
		return m, true
	}
	s, err := telemetry.Decode(line)
	if err != nil {
		return mark{}, false
	}
	return mark{time: s.Time, host: s.HostName}, true
}

// marks returns the marks of the lines that start from one offset up to another.
func (f *File) marks(from, to int64) iter.Seq[mark] {
	from = max(from, f.First.Start)
	to = min(to, f.Last.Start+1)
	if f.compressed {
		return f.memberMarks(from, to)
	}
	return func(yield func(mark) bool) {
		var m mark
		accept := func(line []byte) (ok bool) {
			m, ok = parseMark(line)
			return ok
		}
		lines := f.lines(from)
		for {
			span, ok := lines.Next(accept)
			m.start = span.Start
			if !ok || m.start >= to || !yield(m) {
				return
			}
		}
	}
}

func (f *File) memberMarks(from, to int64) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		members := newMemberReader(f.file, from, f.size)
		for {
			start, head, ok := members.nextHead()
			if !ok || start >= to {
				return
			}
			m, ok := parseHead(head)
			if !ok {
				text, err := newMemberReader(f.file, start, f.size).member()
				m, ok = parseMark(text)
				ok = ok && err == nil
			}
			m.start = start
			if ok && !yield(m) {
				return
			}
		}
	}
}

// A search looks for the first snapshot of a time, or else for the one that follows that time most closely.
type search struct {
	file  *File
	time  time.Time
	best  mark
	found bool
}

func (s *search) within(limit time.Duration) bool { return s.found && s.best.time.Sub(s.time) < limit }

func (s *search) scan(from, to int64) {
	for m := range s.file.marks(from, to) {
		if s.within(exactMatch) {
			return
		}
		if !m.time.Before(s.time) && (!s.found || m.time.Before(s.best.time)) {
			s.best = m
			s.found = true
		}
	}
}

// scanLikely samples the file. It scans between two samples if the wanted time lies between them, or if the clock
// went backwards there.
func (s *search) scanLikely() {
	f := s.file
	before := mark{start: f.First.Start, time: f.First.Time}
	var scanned int64
	for before.start <= f.Last.Start && !s.within(exactMatch) {
		after, ok := f.firstMark(before.start + chunkSize)
		if !ok {
			after = mark{start: f.Last.Start + 1, time: f.Last.Time}
		}
		passes := !s.time.Before(before.time) && !s.time.After(after.time)
		if passes || after.time.Before(before.time) || scanned == 0 {
			s.scan(max(before.start-chunkSize, scanned), after.start+1)
			scanned = after.start + 1
		}
		before = after
	}
}

// FindQuickly is Find without its search of the whole file. It returns false unless it finds a snapshot of the time
// or shortly after it.
func (f *File) FindQuickly(t time.Time) (offset int64, ok bool) {
	s := search{file: f, time: t}
	s.scanLikely()
	return s.best.start, s.within(closeMatch)
}

// Find returns the offset of the first snapshot of a time, or else of the one that follows that time most closely.
// It returns false if all are earlier.
func (f *File) Find(t time.Time) (offset int64, ok bool) {
	if offset, ok := f.FindQuickly(t); ok {
		return offset, true
	}
	s := search{file: f, time: t}
	for _, part := range f.wholeIndex().chunks {
		if !part.Latest.Before(t) && (!s.found || part.Earliest.Before(s.best.time)) {
			s.scan(part.start, part.start+chunkSize)
		}
	}
	return s.best.start, s.found
}

// Around returns the last snapshot before a time, and the first from that time on. Either may be nil. Unlike the other
// searches it needs times that rise along the file, as those of a history do, and so it reads only a few lines.
func (f *File) Around(t time.Time) (before, after *telemetry.Snapshot) {
	offset := int64(sort.Search(int(f.size), func(offset int) bool {
		next, ok := f.firstMark(int64(offset))
		return !ok || !next.time.Before(t)
	}))
	if entry, ok := f.From(max(offset-1, 0)).Next(); ok && entry.Time.Before(t) {
		before = entry.Snapshot
	}
	if entry, ok := f.From(offset).Next(); ok && !entry.Time.Before(t) {
		after = entry.Snapshot
	}
	return before, after
}

// firstAfter returns the offset of the first snapshot from an offset on that is later than a time, or else the file's size.
func (f *File) firstAfter(offset int64, t time.Time) int64 {
	// Sampling finds the chunk, in which every line is then looked at.
	for {
		next, ok := f.firstMark(offset + chunkSize)
		if !ok || next.time.After(t) {
			break
		}
		offset = next.start
	}
	for m := range f.marks(offset, f.size) {
		if m.time.After(t) {
			return m.start
		}
	}
	return f.size
}

func (f *File) firstMark(offset int64) (mark, bool) {
	for m := range f.marks(offset, f.size) {
		return m, true
	}
	return mark{}, false
}

// Period is the earliest and the latest time of some snapshots.
type Period struct{ Earliest, Latest time.Time }

func (p *Period) add(t time.Time) {
	if t.Before(p.Earliest) {
		p.Earliest = t
	}
	if t.After(p.Latest) {
		p.Latest = t
	}
}

// An index holds the periods that a recording covers. Building it takes one pass over the whole file.
type index struct {
	chunks []chunk
	days   []Period
}

// A chunk is the lines that start within chunkSize of an offset.
type chunk struct {
	start int64
	Period
}

func (f *File) wholeIndex() *index {
	f.indexed.Do(f.buildIndex)
	return &f.index
}

func (f *File) buildIndex() {
	type date struct{ year, day int }
	days := map[date]*chunk{} // here, start is the offset of the day's last line
	add := func(m mark) {
		f.index.addToChunk(m)
		local := m.time.Local()
		key := date{local.Year(), local.YearDay()}
		if days[key] == nil {
			days[key] = &chunk{Period: Period{m.time, m.time}}
		}
		days[key].start = m.start
		days[key].add(m.time)
	}
	add(mark{start: f.First.Start, time: f.First.Time})
	for m := range f.marks(f.First.End, f.size) {
		add(m)
	}

	byLastLine := func(a, b *chunk) int { return cmp.Compare(a.start, b.start) }
	for _, day := range slices.SortedFunc(maps.Values(days), byLastLine) {
		f.index.days = append(f.index.days, day.Period)
	}
}

func (x *index) addToChunk(m mark) {
	if len(x.chunks) == 0 || m.start >= x.chunks[len(x.chunks)-1].start+chunkSize {
		x.chunks = append(x.chunks, chunk{m.start, Period{m.time, m.time}})
	}
	x.chunks[len(x.chunks)-1].add(m.time)
}

// Days returns the period that is recorded of each local day, in the order of the days' last lines. It reads the
// times of the whole file, once.
func (f *File) Days() []Period { return f.wholeIndex().days }

// Jump returns the offset of the snapshot that lies a duration after an entry, or before it if the duration is
// negative. It uses the clock of the entry's host. A forward jump stops just before a gap or a change of that clock,
// unless it starts there. A backward jump stops on the far side of one.
func (f *File) Jump(from Entry, by time.Duration) int64 {
	target := from.Time.Add(by)
	if by < 0 {
		distance := exponentialSearch(from.Start-f.First.Start, func(distance int64) bool {
			m, ok := f.nextOfHost(from.HostName, from.Start-distance)
			return !ok || !m.time.After(target) || m.time.After(from.Time)
		})
		return from.Start - min(distance, from.Start-f.First.Start)
	}
	distance := exponentialSearch(f.Last.Start-from.Start, func(distance int64) bool {
		m, ok := f.nextOfHost(from.HostName, from.Start+distance)
		return !ok || m.time.After(target) || m.time.Before(from.Time)
	})
	next, ok := f.From(from.End).Next()
	if !ok {
		return from.Start
	}
	return max(from.Start+distance-1, next.Start)
}

// exponentialSearch returns the smallest distance from 1 to most at which reached is true, or else most+1. It tries
// short distances first.
func exponentialSearch(most int64, reached func(distance int64) bool) int64 {
	var near int64
	far := min(1, most)
	for far < most && !reached(far) {
		near = far
		far = min(2*far, most)
	}
	return near + 1 + int64(sort.Search(int(far-near), func(i int) bool { return reached(near + 1 + int64(i)) }))
}

// nextOfHost returns a host's first mark at or after an offset. It gives up after maxHosts lines of other hosts.
func (f *File) nextOfHost(host string, offset int64) (mark, bool) {
	others := 0
	for m := range f.marks(offset, f.size) {
		if m.host == host {
			return m, true
		}
		others++
		if others > maxHosts {
			break
		}
	}
	return mark{}, false
}
