package recording

import (
	"bytes"
	"iter"

	"example.com/gctools/telemetry"
)

// A Step is a stretch of a recording that has been searched for events.
type Step struct {
	Host   string
	Events []telemetry.Event // may be empty
	Done   float64           // the share of the file that is behind
}

const (
	// maxHosts bounds what a search remembers.
	maxHosts = 4096
	// stepSize is how far a search goes without an event before it reports all the same.
	stepSize = 16 << 20
)

// Events searches the whole recording. It decodes only the lines between which something can have happened,
// which makes a day's search a matter of seconds.
func (f *File) Events() iter.Seq[Step] {
	type seen struct {
		gist     string
		snapshot *telemetry.Snapshot
	}
	return func(yield func(Step) bool) {
		hosts := map[string]seen{}
		var gist []byte
		var reported int64
		r := f.From(0)
		for line, start, ok := r.nextLine(); ok; line, start, ok = r.nextLine() {
			step := Step{Done: float64(start) / float64(f.size)}
			host, _ := valueAfter(line, `"host":`, ",}")
			gist = appendGist(gist[:0], line)
			if before, known := hosts[string(host)]; before.gist != string(gist) && (known || len(hosts) < maxHosts) {
				snapshot, err := telemetry.Decode(line)
				if err != nil {
					continue
				} else if known {
					step.Host, step.Events = snapshot.HostName, telemetry.Events(before.snapshot, snapshot)
				}
				hosts[string(host)] = seen{string(gist), snapshot}
			}
			if len(step.Events) > 0 || start-reported > stepSize {
				if reported = start; !yield(step) {
					return
				}
			}
		}
	}
}

// eventKeys are the ends of the keys on whose values telemetry.Events depends, and what ends each value.
// They start at a rare letter rather than at the quote, which is several times faster to search for.
var eventKeys = []struct{ key, end string }{
	{`use":`, ",}"}, {`use_reason":`, "}"}, {`holders":[`, ",]"}, {`pid":`, ",}"},
	{`findings":[`, ",]"}, {`code":`, ",}"}, {`run":`, ",}"}, {`"error":`, "}"},
}

// appendGist appends text that is the same for two snapshots only if there is no event between them.
func appendGist(gist, line []byte) []byte {
	for _, k := range eventKeys {
		for value, rest := valueAfter(line, k.key, k.end); rest != nil; value, rest = valueAfter(rest, k.key, k.end) {
			gist = append(append(gist, value...), 0)
		}
	}
	return append(gist, 0)
}

// valueAfter returns what stands between the first key and any of the bytes of end. rest is nil if there is none.
func valueAfter(line []byte, key, end string) (value, rest []byte) {
	_, rest, _ = bytes.Cut(line, []byte(key))
	length := bytes.IndexAny(rest, end)
	if length < 0 {
		return nil, nil
	}
	return rest[:length], rest[length:]
}
