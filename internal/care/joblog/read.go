package joblog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// blockSize is how much of a log is in memory. It is small enough to stay in the processor's cache.
const blockSize = 128 << 10

// Read reads a log of any size to its end, and returns the cause that it shows. The log may be gzipped, and may be
// UTF-16 if it has a byte-order mark.
func Read(log io.Reader) (*Cause, error) {
	text, err := decode(log)
	if err != nil {
		return nil, err
	}
	s := scanner{search: newSearch(allPhrases()), line: line{place: place{number: 1}}}
	buffer := make([]byte, blockSize)
	block := buffer[:0]
	for {
		size, err := text.Read(buffer[len(block):])
		block = buffer[:len(block)+size]
		switch {
		case errors.Is(err, io.EOF):
			block = clean(block)
			s.scan(block, len(block))
			return s.story.cause(place{s.line.number, s.scanned}), nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("it is cut short; unpack what there is with zcat, and give that to --log -")
		case err != nil:
			return nil, err
		case len(block) > blockSize/4:
			block = clean(block)
			end := wholeLines(block)
			s.scan(block, end)
			block = buffer[:copy(buffer, block[end:])]
		}
	}
}

// otherPackers has the first bytes of the formats that would otherwise seem to be logs without an error.
var otherPackers = map[string]string{
	"\x28\xb5\x2f\xfd": "zstdcat", "\xfd7zXZ": "xzcat", "BZh91AY": "bzcat", "PK\x03\x04": "unzip -p",
}

func decode(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(log, blockSize)
	start, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for magic, unpacker := range otherPackers {
		if hasPrefix(start, magic) {
			return nil, fmt.Errorf("it is packed; unpack it with %s, and give that to --log -", unpacker)
		}
	}
	log = buffered
	if hasPrefix(start, "\x1f\x8b") {
		log, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	}
	return transform.NewReader(log, unicode.BOMOverride(transform.Nop)), nil
}

// wholeLines returns the length of the part of a block that can be judged without what follows.
func wholeLines(block []byte) int {
	end := len(block)
	for end > max(len(block)-reach, 0) && !isLineBreak(block[end-1]) {
		end--
	}
	return end
}

// A scanner finds the lines that have phrases, and tells them to the story.
type scanner struct {
	search  *search
	story   story
	line    line  // the last that was found
	scanned int64 // bytes
}

// scan looks at the lines that begin before an end. The block goes on past that, if a long line does.
func (s *scanner) scan(block []byte, end int) {
	var counted, textStart, lineEnd int
	for h := range s.search.hits(block) {
		if h.start >= end || !h.standsAlone(block) {
			continue
		}
		if h.start >= lineEnd {
			s.finishLine()
			s.line.number += bytes.Count(block[counted:h.start], []byte("\n"))
			s.line.offset = s.scanned + int64(h.start)
			counted = h.start
			textStart, lineEnd = s.beginLine(block, h.start)
		}
		h.start = max(h.start-textStart, 0)
		s.line.hits = append(s.line.hits, h)
	}
	s.finishLine()
	s.line.number += bytes.Count(block[counted:end], []byte("\n"))
	s.scanned += int64(end)
}

// beginLine takes the line that has a place, and returns the bounds of its text.
func (s *scanner) beginLine(block []byte, at int) (start, end int) {
	start, end = lineAround(block, at)
	rank, text := cutPrefix(block[start:end])
	s.line.text = text
	if string(rank) != s.line.rank {
		s.line.rank = string(rank)
	}
	return end - len(text), end
}

func (s *scanner) finishLine() {
	if len(s.line.hits) > 0 && !s.line.isSource() {
		s.story.add(&s.line)
	}
	s.line.hits = s.line.hits[:0]
}
