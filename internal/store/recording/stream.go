package recording

import (
	"context"
	"iter"
	"runtime"

	"example.com/gctools/telemetry"
)

// partSize is the number of bytes that one goroutine of a Stream decodes. Tests make it smaller.
var partSize int64 = 1 << 20

// A Stream reads the same snapshots as a Reader, and tells what lies between them.
type Stream struct {
	file    *File
	offset  int64
	damaged int
	err     error
	hosts   map[string]*streamedHost
	gaps    []telemetry.Gap
}

// A part is some consecutive snapshots. Its reader may be asked for damage and errors once entries is closed.
type part struct {
	reader  *Reader
	entries chan decoded
}

type decoded struct {
	Entry
	damaged int // the lines of its part that were skipped before it
}

// Stream returns a stream of the snapshots that start at or after an offset.
func (f *File) Stream(offset int64) *Stream {
	return &Stream{file: f, offset: offset, hosts: map[string]*streamedHost{}}
}

// All returns the snapshots in order. It decodes them ahead on several processors, which takes more memory.
func (s *Stream) All() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		const maxAhead = 4 // more decoders would outrun any caller
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		parts := make(chan part, min(runtime.GOMAXPROCS(0), maxAhead))
		go s.split(ctx, parts)
		for p := range parts {
			earlier := s.damaged
			for next := range p.entries {
				s.damaged = earlier + next.damaged
				if !yield(s.stepTo(next.Entry)) {
					return
				}
			}
			s.damaged = earlier + p.reader.Damaged()
			s.err = p.reader.Err()
			if s.err != nil {
				return
			}
		}
	}
}

// OneByOne is All on one processor, and with little memory.
func (s *Stream) OneByOne() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		r := s.file.From(s.offset)
		for entry, ok := r.Next(); ok; entry, ok = r.Next() {
			s.damaged = r.Damaged()
			if !yield(s.stepTo(entry)) {
				return
			}
		}
		s.damaged = r.Damaged()
		s.err = r.Err()
	}
}

// split cuts the file where snapshots start, and starts to decode each part.
func (s *Stream) split(ctx context.Context, parts chan<- part) {
	const (
		compression = 8   // about how much smaller a compressed snapshot is
		maxWaiting  = 128 // decoded snapshots in each part
	)
	defer close(parts)
	f := s.file
	length := partSize
	if f.compressed {
		length /= compression
	}
	for start := s.offset; start < f.size; {
		end := f.size
		if next, ok := f.From(start + length).Next(); ok {
			end = next.Start
		}
		p := part{reader: f.prefix(end).From(start), entries: make(chan decoded, maxWaiting)}
		select {
		case parts <- p:
			go p.decode(ctx)
		case <-ctx.Done():
			return
		}
		start = end
	}
}

func (p part) decode(ctx context.Context) {
	defer close(p.entries)
	for entry, ok := p.reader.Next(); ok; entry, ok = p.reader.Next() {
		select {
		case p.entries <- decoded{entry, p.reader.Damaged()}:
		case <-ctx.Done():
			return
		}
	}
}

// Damaged returns how many lines were skipped so far.
func (s *Stream) Damaged() int { return s.damaged }

// Err returns the read error that stopped the stream early, if there was one.
func (s *Stream) Err() error { return s.err }
