package joblog

import "bytes"

const escape = '\x1b'

// clean removes, in place, what terminals and launchers put in the middle of a message. What is cut off by the end of
// the text stays, and is removed once its rest has been added.
func clean(text []byte) []byte { return dropInnerTags(dropEscapes(text)) }

// dropEscapes removes colour codes and the other sequences that programs send to a terminal.
func dropEscapes(text []byte) []byte {
	kept := bytes.IndexByte(text, escape)
	if kept < 0 {
		return text
	}
	for rest := text[kept:]; len(rest) > 0; {
		size := escapeSize(rest)
		rest = rest[size:]
		from := 0
		if size == 0 { // This escape stays.
			from = 1
		}
		plain := len(rest)
		if next := bytes.IndexByte(rest[from:], escape); next >= 0 {
			plain = from + next
		}
		kept += copy(text[kept:], rest[:plain])
		rest = rest[plain:]
	}
	return text[:kept]
}

// escapeSize returns the length of the sequence that begins a text, or 0 if it is not a whole one.
func escapeSize(text []byte) int {
	if len(text) < 3 || text[1] != '[' && text[1] != '(' { // The second is from tput sgr0.
		return 0
	}
	for i := 2; i < len(text) && text[i] >= ' '; i++ {
		if text[i] >= '@' {
			return i + 1
		}
	}
	return 0
}

// dropInnerTags removes poprun's tags, but for those that begin a line. It tags each write, and not each line.
func dropInnerTags(text []byte) []byte {
	kept := 0
	moved := 0 // text[:kept] is what stays of text[:moved]
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '<')
		if next < 0 {
			break
		}
		at += next + 1
		window := max(at-maxTag, moved)
		start := window + bytes.LastIndexByte(text[window:at], '[')
		if start < window || start == 0 || isLineBreak(text[start-1]) {
			continue
		}
		if size := tagSize(text[start:]); size > 0 {
			kept += copy(text[kept:], text[moved:start])
			moved = start + size
			at = moved
		}
	}
	if moved == 0 {
		return text
	}
	return text[:kept+copy(text[kept:], text[moved:])]
}

const maxTag = len("[99999,99999]<")

// tagSize returns the length of a tag such as "[1,0]<stderr>:" at the start of a text, or 0.
func tagSize(text []byte) int {
	rest := text
	for _, mark := range []string{"[", ","} {
		if !hasPrefix(rest, mark) {
			return 0
		}
		rest = skipDigits(rest[1:])
	}
	if !hasPrefix(rest, "]<stderr>:") && !hasPrefix(rest, "]<stdout>:") {
		return 0
	}
	return len(text) - len(rest) + len("]<stderr>:")
}

// isLineBreak counts a bare carriage return too, since a progress bar ends its lines with that.
func isLineBreak(b byte) bool { return b == '\n' || b == '\r' }
