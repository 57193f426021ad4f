package tileasm

import (
	"fmt"
	"path"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"example.com/gctools/internal/userfile"
)

// lineMarker says where the lines after it were before the C preprocessor ran.
type lineMarker struct {
	listingLine int // of the marker itself
	file        string
	line        int // in file, of the line that follows the marker
}

// readLineMarker records a comment of the form `# 12 "FILE"` or `#line 12 "FILE"`, and ignores any other.
func (p *parser) readLineMarker(s statement) {
	const longestPath = 4096
	text, ok := strings.CutPrefix(s.comment, "#")
	if !ok {
		return
	}
	number, text := cutName(trim(strings.TrimPrefix(text, "line")))
	text = trim(text)
	if !strings.HasPrefix(text, `"`) {
		return
	}
	line, err := strconv.ParseUint(number, 10, 30)
	file, _ := unquote(text[:quotedLength(text)])
	unprintable := strings.ContainsFunc(file, func(r rune) bool { return !unicode.IsPrint(r) })
	if err != nil || file == "" || len(file) > longestPath || unprintable {
		return
	}
	p.listing.markers = append(p.listing.markers, lineMarker{listingLine: s.line, file: path.Clean(file), line: int(line)})
}

// origin returns the file and line that a line of the listing had before the preprocessor ran.
func (l *Listing) origin(line int) Location {
	i := sort.Search(len(l.markers), func(i int) bool { return l.markers[i].listingLine >= line })
	if i == 0 {
		return Location{File: l.Name, Line: line, Column: 1}
	}
	marker := l.markers[i-1]
	return Location{File: marker.file, Line: marker.line + line - marker.listingLine - 1, Column: 1}
}

// errorAt gives an error the origin of a line of the listing.
func (l *Listing) errorAt(line int, err error) *userfile.Error {
	origin := l.origin(line)
	return &userfile.Error{Path: origin.File, Line: origin.Line, Err: err}
}

// describeLine names a line of the listing within a message, as "line 12" or "line 3 of macros.h".
func (l *Listing) describeLine(line int) string {
	if len(l.markers) == 0 {
		return fmt.Sprintf("line %d", line)
	}
	origin := l.origin(line)
	return fmt.Sprintf("line %d of %s", origin.Line, origin.File)
}
