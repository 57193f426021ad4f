package host

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/internal/userfile"
)

const (
	defaultHistoryDays Days = 400
	defaultHistorySize Size = 1 << 30

	maxDays = 36500
	maxSize = 1 << 50
)

// HistoryLimits returns how long the history is kept, and how many bytes it may take. If either is 0, it is off.
func (s *Settings) HistoryLimits() (age time.Duration, size int64) {
	days := defaultHistoryDays
	if s.HistoryDays != nil {
		days = *s.HistoryDays
	}
	bytes := defaultHistorySize
	if s.HistorySize != nil {
		bytes = *s.HistorySize
	}
	return time.Duration(float64(days) * float64(24*time.Hour)), int64(bytes)
}

// Days is a number of days, which need not be whole.
type Days float64

// UnmarshalYAML refuses a number that is negative, or too large for a time.Duration.
func (d *Days) UnmarshalYAML(node *yaml.Node) error {
	value, err := userfile.ParseFloat(node.Value)
	if err != nil || !(value >= 0 && value <= maxDays) {
		return userfile.NodeErrorf(node, "history_days takes a number of days up to %d, such as 400, or 0 for no history",
			maxDays)
	}
	*d = Days(value)
	return nil
}

// Size is a number of bytes.
type Size int64

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) *(?:([KMGT])(I?))?(B?)$`)

// UnmarshalYAML reads a number of bytes with an optional unit. GiB, Gi and G are powers of 1024, and GB of 1000.
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	size, ok := parseSize(node.Value)
	if !ok {
		return userfile.NodeErrorf(node, "history_size takes a size such as 1GiB or 500MB, or 0 for no history")
	}
	if _, err := strconv.ParseFloat(node.Value, 64); err == nil && size > 0 && size < 1e6 {
		return userfile.NodeErrorf(node, "history_size is in bytes, so %s would erase the history; add a unit, as in 1GiB", node.Value)
	}
	*s = size
	return nil
}

func parseSize(text string) (Size, bool) {
	parts := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	base := 1024.0
	if parts[3] == "" && parts[4] == "B" {
		base = 1000
	}
	if parts[2] != "" {
		for range strings.Index("KMGT", parts[2]) + 1 {
			value *= base
		}
	}
	return Size(value), err == nil && value <= maxSize
}
