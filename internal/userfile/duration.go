package userfile

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

// ParseDuration reads a duration as all our flags, variables and YAML files write it: 500ms, 90s, 1d12h or 2w.
// A day is 24 hours, and a bare number is seconds, as for sleep. It refuses a negative duration.
func ParseDuration(text string) (time.Duration, error) {
	if seconds, err := ParseFloat(text); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	daysOrWeeks := regexp.MustCompile(`[0-9.]+[dw]`)
	value, err := time.ParseDuration(daysOrWeeks.ReplaceAllStringFunc(text, inHours))
	if err != nil || value < 0 {
		return 0, errors.New("give a duration such as 500ms, 30s, 5m or 1d12h")
	}
	return value, nil
}

// inHours rewrites days or weeks in the longest unit that package time knows.
func inHours(part string) string {
	last := len(part) - 1
	days, err := strconv.ParseFloat(part[:last], 64)
	if err != nil {
		return part
	}
	if part[last] == 'w' {
		days *= 7
	}
	return strconv.FormatFloat(24*days, 'f', -1, 64) + "h"
}
