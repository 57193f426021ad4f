package tileasm

import (
	"iter"
	"strconv"
	"strings"
)

// statement is a brace, or some labels followed by at most one instruction or directive.
type statement struct {
	text    string
	comment string
	line    int
}

// scan cuts text into statements. A line that holds only a comment is a statement with no text.
func scan(text string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		s := scanner{yield: yield}
		for text != "" && !s.stopped {
			var line string
			line, text = cutLine(text)
			s.line++
			s.scanLine(line)
		}
	}
}

// Lines returns the lines of a listing without their ends, as Parse numbers them from 1.
func Lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			var line string
			line, rest = cutLine(rest)
			if !yield(line) {
				return
			}
		}
	}
}

// cutLine splits off the first line, which may end in LF, CRLF or CR.
func cutLine(text string) (line, rest string) {
	for i := range len(text) {
		switch text[i] {
		case '\r':
			return text[:i], strings.TrimPrefix(text[i+1:], "\n")
		case '\n':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

type scanner struct {
	yield     func(statement) bool
	stopped   bool
	line      int
	inComment bool            // between /* and */
	before    strings.Builder // the part of a statement that came before such a comment
}

func (s *scanner) scanLine(line string) {
	start := 0
	for i := 0; i < len(line); i++ {
		if s.inComment {
			end := strings.Index(line[i:], "*/")
			if end < 0 {
				start = len(line)
				break
			}
			s.inComment = false
			start = i + end + len("*/")
			i = start - 1
			continue
		}
		switch line[i] {
		case '"':
			i += quotedLength(line[i:]) - 1
		case '\'':
			if i+2 < len(line) && line[i+2] == '\'' {
				i += 2
			}
		case ';':
			s.emit(line[start:i], "")
			start = i + 1
		case '{', '}':
			s.emit(line[start:i], "")
			s.emit(line[i:i+1], "")
			start = i + 1
		case '#':
			s.emit(line[start:i], line[i:])
			return
		case '/':
			if strings.HasPrefix(line[i:], "//") {
				s.emit(line[start:i], line[i:])
				return
			}
			if strings.HasPrefix(line[i:], "/*") {
				s.before.WriteString(line[start:i] + " ")
				s.inComment = true
				i++
				start = len(line)
			}
		}
	}
	s.emit(line[start:], "")
}

func (s *scanner) emit(text, comment string) {
	if s.before.Len() > 0 {
		text = s.before.String() + text
		s.before.Reset()
	}
	text = trim(text)
	if (text != "" || comment != "") && !s.stopped {
		s.stopped = !s.yield(statement{text: text, comment: trim(comment), line: s.line})
	}
}

// quotedLength returns the length of the string literal that text starts with, or of all text if it has no end.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func trim(s string) string { return strings.TrimSpace(s) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' }

// cutName splits off the symbol, mnemonic or number that text starts with. A symbol may be in quotes.
func cutName(text string) (name, rest string) {
	if strings.HasPrefix(text, `"`) {
		end := quotedLength(text)
		return strings.TrimSuffix(text[1:end], `"`), text[end:]
	}
	end := 0
	for end < len(text) && (isWordByte(text[end]) || text[end] == '.' || text[end] == '$') {
		end++
	}
	return text[:end], text[end:]
}

// cutLabel splits off the first label of a statement.
func cutLabel(text string) (label, rest string, found bool) {
	label, rest = cutName(text)
	rest, found = strings.CutPrefix(trim(rest), ":")
	if !found || label == "" {
		return "", text, false
	}
	return label, trim(rest), true
}

// appendArguments cuts text at the commas that are outside quotes and parentheses.
func appendArguments(arguments []string, text string) []string {
	if text == "" {
		return arguments
	}
	depth := 0
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += quotedLength(text[i:]) - 1
		case '\'':
			if i+2 < len(text) && text[i+2] == '\'' {
				i += 2
			}
		case '(':
			depth++
		case ')':
			depth--
		case ',':
			if depth == 0 {
				arguments = append(arguments, trim(text[start:i]))
				start = i + 1
			}
		}
	}
	return append(arguments, trim(text[start:]))
}

// unquote returns the bytes of a string literal, with the assembler's escapes.
func unquote(literal string) (string, bool) {
	if len(literal) < 2 || literal[0] != '"' || quotedLength(literal+" ") != len(literal) {
		return "", false
	}
	var text []byte
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		char := rest[0]
		length := 1
		if char == '\\' {
			char, length = unescape(rest[1:])
			length++
		}
		text = append(text, char)
		rest = rest[length:]
	}
	return string(text), true
}

// unescape reads what follows a backslash.
func unescape(text string) (char byte, length int) {
	if octal := min(3, len(text)-len(strings.TrimLeft(text, "01234567"))); octal > 0 {
		n, _ := strconv.ParseUint(text[:octal], 8, 16)
		return byte(n), octal
	}
	if end := len(text) - len(strings.TrimLeft(text[1:], "0123456789abcdefABCDEF")); text[0] == 'x' && end > 1 {
		n, _ := strconv.ParseUint(text[max(1, end-2):end], 16, 8)
		return byte(n), end
	}
	if i := strings.IndexByte("bfnrt", text[0]); i >= 0 {
		return "\b\f\n\r\t"[i], 1
	}
	return text[0], 1
}

// quote makes a piece of a listing safe and short enough for a message.
func quote(text string) string {
	const limit = 200
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strconv.Quote(strings.ReplaceAll(text, "\t", " "))
}
