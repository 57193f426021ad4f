// Package words writes counts, durations and times for people, in the same way in every command.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration writes a duration in its two largest units, as in "10m04s".
func Duration(d time.Duration) string {
	switch seconds := int(max(d, 0).Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	case seconds < 24*3600:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", seconds/(24*3600), seconds/3600%24)
	}
}

// WattHours writes energy in Wh or kWh.
func WattHours(joules float64) string {
	switch wattHours := joules / 3600; {
	case wattHours < 100:
		return fmt.Sprintf("%.2f Wh", wattHours)
	case wattHours < 1000:
		return fmt.Sprintf("%.0f Wh", wattHours)
	default:
		return fmt.Sprintf("%.2f kWh", wattHours/1000)
	}
}

// LocalTime formats a moment in the local time zone, such as 2027-01-02 15:04:05.
func LocalTime(t time.Time) string {
	return t.Local().Format(time.DateTime)
}

// Count writes a number of things, as in "1 IPU" and "8 IPUs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "s") {
		noun += "e"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// IsShellWord reports whether a shell takes the text as one word, and expands nothing in it.
func IsShellWord(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/"
	return text != "" && strings.Trim(text, plain) == ""
}

// ForShell quotes the text if need be, for a command that the reader may copy.
func ForShell(text string) string {
	if IsShellWord(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// ShortHostName returns a host's name without its domain.
func ShortHostName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}
