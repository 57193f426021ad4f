package joblog

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// A search samples four bytes at every fourth place. That cannot miss a phrase of seven bytes or more.
const (
	sampleSize     = 4
	shortestPhrase = 2*sampleSize - 1
	hashBits       = 16
)

// A search finds many phrases in one pass. It is several times as fast as an automaton that reads every byte, and a
// hundred times as fast as package regexp.
type search struct {
	groupOf [1 << hashBits]uint16 // by a sample's hash; 0 if no phrase has it
	groups  [][]candidate
}

// A candidate is a phrase that has a sample, and where it has it.
type candidate struct {
	*phrase
	offset int
}

// A hit is a phrase, and its place in a text.
type hit struct {
	*phrase
	start int
}

func newSearch(phrases []phrase) *search {
	s := &search{groups: make([][]candidate, 1)}
	for i := range phrases {
		for offset := range sampleSize {
			group := &s.groupOf[hashOf([]byte(phrases[i].text[offset:]))]
			if *group == 0 {
				*group = uint16(len(s.groups))
				s.groups = append(s.groups, nil)
			}
			s.groups[*group] = append(s.groups[*group], candidate{&phrases[i], offset})
		}
	}
	return s
}

func hashOf(sample []byte) uint32 {
	const goldenRatio = 0x9e3779b1
	return binary.LittleEndian.Uint32(sample) * goldenRatio >> (32 - hashBits)
}

// hits returns the phrases in a text, in their order unless they overlap.
func (s *search) hits(text []byte) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for at, group := s.nextSample(text, 0); group != 0; at, group = s.nextSample(text, at+sampleSize) {
			for _, c := range s.groups[group] {
				start := at - c.offset
				if start >= 0 && c.begins(text[start:]) && !yield(hit{c.phrase, start}) {
					return
				}
			}
		}
	}
}

// nextSample finds the next sample that some phrase may have. Most of the time is spent here.
func (s *search) nextSample(text []byte, from int) (at int, group uint16) {
	for at := from; at+sampleSize <= len(text); at += sampleSize {
		if group := s.groupOf[hashOf(text[at:at+sampleSize])]; group != 0 {
			return at, group
		}
	}
	return len(text), 0
}

func (p *phrase) begins(text []byte) bool {
	size := len(p.text)
	if len(text) < size || text[size-1] != p.text[size-1] || string(text[:size]) != p.text {
		return false
	}
	if p.after == "" {
		return true
	}
	rest := skipDigits(text[size:])
	return len(rest) < len(text)-size && hasPrefix(rest, p.after)
}

func skipDigits(text []byte) []byte {
	for len(text) > 0 && '0' <= text[0] && text[0] <= '9' {
		text = text[1:]
	}
	return text
}

func hasPrefix(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
