package sdk

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/gctools/driver"
	"example.com/gctools/internal/lazyregexp"
)

const (
	// maxSummary leaves room for our own words within the 512 bytes of driver.Printable.
	maxSummary = 400
	maxLine    = 300
	// maxMessages is how many different lines of each severity are considered.
	maxMessages = 1000
	// maxScanned is how much is read of the start and of the end of a stream.
	maxScanned = 1 << 20
)

// A severity says how likely a line is to explain a problem. Which stream the tools complain on is not known.
type severity int

const (
	logLine    severity = iota // marked as info, debug or trace
	logProblem                 // marked like that, but worded as a problem
	plainStdout
	plainStderr
	problem
	failure
	severities
)

var (
	logLevel = lazyregexp.New(`\[\s*(?i:([tdi]|trace|debug|info)|[wec]|warn|warning|err|error|critical|fatal)\s*\]` +
		`|\b(?:(TRACE|DEBUG|INFO)|WARN|WARNING|ERROR|CRITICAL|FATAL)\b` +
		`|(?i:(?:^|\s)(?:(trace|debug|info)|warning|error|fatal):|level"?[=:] ?"?(trace|debug|info))`)
	failureWords = lazyregexp.New(`(?i)error|fatal|fail|critical|exception|what\(\)|\[[ec]\]|not active`)
	problemWords = lazyregexp.New(`(?i)warn|\[w\]|\b(no|not|cannot)\b|n't|unable|denied|refused|invalid|missing|` +
		`timed? ?out|unreachable|unavailable|mismatch`)

	// dataLine matches a line of JSON or of a table, and dataStart the place in a line where JSON or a command begins.
	dataLine  = lazyregexp.New(`^("[^"]*("\s*(:|,?$)|$)|[|}\]]|\+[-=]|[{\[]\s*($|["{}\]]))`)
	dataStart = lazyregexp.New(`(?i)\{\s*"|"?(user executable|command line|cmdline|argv)\b`)
	// jsonError matches a message that a tool gives as JSON.
	jsonError = lazyregexp.New(`"(?:error|message)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
)

// A message is a line that a tool printed for people to read.
type message struct {
	text     string
	severity severity
}

type messages []message

// findMessages returns the different lines of a tool's output, apart from its JSON and its tables, which may hold
// a process's arguments.
func findMessages(stdout, stderr []byte) messages {
	var found messages
	var counts [severities]int
	seen := map[string]bool{}
	scan := func(output []byte, plain severity) {
		for _, text := range proseLines(output) {
			key := strings.Map(withoutDigits, text) // Lines that differ only in a time or a count are repeats.
			if seen[key] {
				continue
			}
			seen[key] = true
			level := severityOf(text, plain)
			counts[level]++
			if counts[level] <= maxMessages {
				found = append(found, message{shorten(withoutNamedKeys(text)), level})
			}
		}
	}
	scan(stderr, plainStderr)
	scan(stdout, plainStdout)
	return found
}

func withoutDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

// proseLines returns the lines of output that are not data.
func proseLines(output []byte) []string {
	list, found := findDeviceList(output)
	if found {
		errorText := jsonError().Find(output[list.start:list.end])
		output = slices.Concat(output[:list.start], []byte("\n"), errorText, []byte("\n"), output[list.end:])
	}
	if len(output) > 2*maxScanned {
		_, tail, _ := bytes.Cut(output[len(output)-maxScanned:], []byte("\n"))
		output = slices.Concat(output[:maxScanned], []byte("\n"), tail)
	}

	var lines []string
	inCommand := false // within a quoted command line that has line breaks
	for line := range strings.Lines(string(output)) {
		line = strings.TrimSpace(line)
		quotes := strings.Count(line, `"`) - strings.Count(line, `\"`)
		if inCommand {
			inCommand = quotes == 0
			continue
		}
		inCommand = quotes%2 == 1 && strings.Contains(line, `"user executable"`)
		text := proseOf(line)
		if strings.ContainsFunc(text, unicode.IsLetter) {
			lines = append(lines, text)
		}
	}
	return lines
}

// proseOf returns the part of a line that is not data.
func proseOf(line string) string {
	if strings.HasPrefix(line, "|") {
		return ""
	}
	text := line
	start := dataStart().FindStringIndex(line)
	if dataLine().MatchString(line) {
		text = ""
	} else if start != nil {
		text = line[:start[0]]
	}
	quoted := jsonError().FindStringSubmatch(line[len(text):])
	if quoted != nil && severityOf(line, plainStdout) > logProblem {
		text += " " + quoted[1]
	}
	return strings.Join(strings.Fields(text), " ")
}

func severityOf(text string, plain severity) severity {
	level := logLevel().FindStringSubmatch(text)
	isLog := level != nil && strings.Join(level[1:], "") != ""
	isFailure := failureWords().MatchString(text)
	isProblem := isFailure || problemWords().MatchString(text)
	switch {
	case isLog && isProblem:
		return logProblem
	case isLog:
		return logLine
	case isFailure:
		return failure
	case isProblem:
		return problem
	}
	return plain
}

// shorten makes a line printable, and keeps both ends of a long one.
func shorten(text string) string {
	if len(text) > maxLine {
		text = text[:maxLine/2] + "..." + text[len(text)-maxLine/2:]
	}
	return driver.Printable(text)
}

// summary joins the messages of at least the given severity, in the order in which they were printed. If they do
// not all fit, the more severe are kept, and among equals the first and the last.
func (m messages) summary(least severity) string {
	var candidates []int
	for i := range m {
		if m[i].severity >= least {
			candidates = append(candidates, i)
		}
	}
	fromAnEnd := func(i int) int { return min(i, len(m)-1-i) }
	slices.SortStableFunc(candidates, func(a, b int) int {
		return cmp.Or(cmp.Compare(m[b].severity, m[a].severity), cmp.Compare(fromAnEnd(a), fromAnEnd(b)))
	})

	const separator = "; "
	var kept []int
	room := maxSummary
	for _, i := range candidates {
		size := len(m[i].text) + len(separator)
		if size <= room {
			kept = append(kept, i)
			room -= size
		}
	}
	slices.Sort(kept)
	texts := make([]string, len(kept))
	for n, i := range kept {
		texts[n] = m[i].text
	}
	return strings.Join(texts, separator)
}

// warning returns the error text of a tool that did its job, or "".
func (m messages) warning() string { return m.summary(plainStderr) }

// complaint returns whatever is more than a log line, or "".
func (m messages) complaint() string { return m.summary(plainStdout) }

// suffix returns what a tool that did not do its job said, ready to be added to an error.
func (m messages) suffix() string {
	text := cmp.Or(m.summary(logProblem), m.summary(logLine))
	if text == "" {
		return ""
	}
	return ": " + text
}
