package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A report is every scalar in a test tool's JSON, in order. It is a list because old versions of gc-links repeat the key
// "channel", and a decoder that makes a map would keep only the last.
type report struct {
	values []value
	cutOff bool // some JSON was damaged, so a failure may be missing
}

// A value is one scalar. The tools print all of them as strings.
type value struct {
	key    string // in lower case, and with _ for each space, since versions differ in that
	text   string
	parent *container
}

// A container is an object or an array.
type container struct {
	parent   *container
	isObject bool
	key      string // of the value that comes next; an array keeps its own
	hasKey   bool
	link     *FailedLink // set if it names the ends of a link
}

// maxDepth is far beyond the nesting of any tool's output.
const maxDepth = 64

// parseReport reads each JSON object in the output, and skips the log lines around them.
func parseReport(output []byte) report {
	var r report
	for {
		start := bytes.IndexByte(output, '{')
		if start < 0 {
			return r
		}
		before := len(r.values)
		decoder := json.NewDecoder(bytes.NewReader(output[start:]))
		decoder.UseNumber()
		whole := r.readObject(decoder)
		if !whole && len(r.values) > before {
			r.cutOff = true
		}
		output = output[start+max(int(decoder.InputOffset()), 1):]
	}
}

// readObject adds the scalars of one object, and reports whether that was whole.
func (r *report) readObject(decoder *json.Decoder) bool {
	current := &container{}
	for depth := 0; depth < maxDepth; {
		token, err := decoder.Token()
		switch {
		case err != nil:
			return false
		case token == json.Delim('{') || token == json.Delim('['):
			current.hasKey = false
			current = &container{parent: current, isObject: token == json.Delim('{'), key: current.key}
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			current = current.parent
			depth--
		case current.isObject && !current.hasKey:
			current.key = strings.ReplaceAll(strings.ToLower(fmt.Sprint(token)), " ", "_")
			current.hasKey = true
		default:
			current.hasKey = false
			r.add(value{current.key, strings.TrimSpace(fmt.Sprint(token)), current})
		}
		if depth == 0 {
			return true
		}
	}
	return false
}

func (r *report) add(v value) {
	r.values = append(r.values, v)
	if v.key != "from_pcie_id" && v.key != "to_pcie_id" {
		return
	}
	if v.parent.link == nil {
		v.parent.link = &FailedLink{}
	}
	if v.key == "from_pcie_id" {
		v.parent.link.From = v.text
	} else {
		v.parent.link.To = v.text
	}
}

func (r report) find(keys ...string) []value {
	var found []value
	for _, v := range r.values {
		if slices.Contains(keys, v.key) {
			found = append(found, v)
		}
	}
	return found
}

func (v value) saysPassed() bool { return strings.HasPrefix(strings.ToLower(v.text), "pass") }
func (v value) saysFailed() bool { return strings.HasPrefix(strings.ToLower(v.text), "fail") }

func (v value) number() (float64, bool) {
	number, err := strconv.ParseFloat(v.text, 64)
	return number, err == nil && number >= 0 && !math.IsInf(number, 0)
}

// link returns the link that a value describes, or nil.
func (v value) link() *FailedLink {
	for c := v.parent; c != nil; c = c.parent {
		if c.link != nil {
			return c.link
		}
	}
	return nil
}

// judge applies the rules that all tools share. A result passes only if it has the evidence and nothing is in doubt.
func (r report) judge(hasEvidence bool) TestResult {
	passed := hasEvidence && !r.cutOff
	for _, v := range r.find("result", "overall_result", "status") {
		if v.saysFailed() {
			return TestResult{Failure: v.key + " " + v.text}
		}
		passed = passed && v.saysPassed()
	}
	for _, v := range r.find("errors", "training_fails", "iterations_with_failures") {
		count, ok := v.number()
		if ok && count > 0 {
			return TestResult{Failure: v.key + " " + v.text}
		}
		passed = passed && ok
	}
	return TestResult{Passed: passed}
}

// mean returns 0 if no value of that key is a number.
func (r report) mean(key string) float64 {
	var sum, count float64
	for _, v := range r.find(key) {
		if number, ok := v.number(); ok {
			sum += number
			count++
		}
	}
	return sum / max(count, 1)
}

func readLinks(r report) TestResult {
	result := r.judge(len(r.find("overall_result")) > 0)
	var links []FailedLink
	var names []string
	for _, v := range r.find("status") {
		link := v.link()
		if v.saysPassed() && link != nil {
			result.TrainedEnds = append(result.TrainedEnds, link.From, link.To)
		}
		if !v.saysFailed() {
			continue
		}
		if link == nil {
			return result
		}
		if !slices.Contains(links, *link) && len(links) < maxMessages {
			links = append(links, *link)
			names = append(names, fmt.Sprintf("from %s to %s", link.From, link.To))
		}
	}
	if links != nil {
		result.Failure = "a failed link " + strings.Join(names, ", ")
	}
	if !r.cutOff && len(links) < maxMessages {
		result.FailedLinks = links
	}
	return result
}

func readHostTraffic(r report) TestResult {
	tile := r.speedAt("tile")
	host := r.speedAt("host")
	result := r.judge(tile > 0 || host > 0)
	result.Figure = tile
	result.HostFigure = host
	if r.transfersAt("tile") {
		return r.failIfZero(result, "tile_transfer_speed_gbps")
	}
	return result
}

// transfersAt reports whether the test of host traffic ran at that end, which is "tile" or "host".
func (r report) transfersAt(end string) bool {
	isOff := func(v value) bool { return v.text == "0" || strings.EqualFold(v.text, "false") }
	return !slices.ContainsFunc(r.find(end+"_transfers_enabled"), isOff)
}

// speedAt returns the speed of host traffic as measured at one end, or 0.
func (r report) speedAt(end string) float64 {
	if !r.transfersAt(end) {
		return 0
	}
	return r.mean(end + "_transfer_speed_gbps")
}

// failIfZero fails a traffic test that states its speed, and has moved nothing.
func (r report) failIfZero(result TestResult, key string) TestResult {
	isNumber := func(v value) bool {
		_, ok := v.number()
		return ok
	}
	if result.Failure == "" && slices.ContainsFunc(r.find(key), isNumber) && r.mean(key) == 0 {
		return TestResult{Failure: key + " 0"}
	}
	return result
}

func readIPUTraffic(r report) TestResult {
	result := r.judge(len(r.find("errors")) > 0)
	result.Figure = r.mean("gbps")
	return r.failIfZero(result, "gbps")
}

func readSync(r report) TestResult {
	result := r.judge(len(r.find("result")) > 0)
	result.Figure = r.mean("time_to_sync_us")
	return result
}
