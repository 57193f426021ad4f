package accounting

import (
	"math"
	"slices"
	"strconv"
)

const (
	maxChartPoints   = 60
	firstStepSeconds = 5
)

// Chart is the course of a job in at most 60 points, each the highest value in its step. The step doubles as the job
// goes on. A series may be shorter than the others, or empty.
type Chart struct {
	StepSeconds int     `json:"step_seconds"`
	Watts       []Level `json:"watts,omitempty"`
	DieCelsius  []Level `json:"die_celsius,omitempty"`
	Utilization []Level `json:"utilization_percent,omitempty"`
}

// Level is one point of a chart, rounded to a whole number.
type Level int32

// NoLevel is a point with no reading. It is null in JSON.
const NoLevel Level = -1

// MarshalJSON implements json.Marshaler.
func (l Level) MarshalJSON() ([]byte, error) {
	if l < 0 {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(l), 10), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *Level) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*l = NoLevel
		return nil
	}
	value, err := strconv.ParseInt(string(text), 10, 32)
	*l = Level(value)
	return err
}

// A point has a level for each series of a chart.
type point [3]Level

func levelOf(value *float64, scale float64) Level {
	if value == nil {
		return NoLevel
	}
	return Level(min(max(math.Round(*value*scale), 0), math.MaxInt32))
}

func (c *Chart) series() [3]*[]Level {
	return [3]*[]Level{&c.Watts, &c.DieCelsius, &c.Utilization}
}

// with returns the chart with the levels added between two times, which are seconds since the chart's start.
// It leaves c as it was.
func (c Chart) with(from, to float64, levels point) Chart {
	if levels == (point{NoLevel, NoLevel, NoLevel}) {
		return c
	}
	to = min(max(to, 0), math.MaxInt32/2)
	from = min(max(from, 0), to)
	c.StepSeconds = max(c.StepSeconds, firstStepSeconds)
	for int(to)/c.StepSeconds >= maxChartPoints {
		c.StepSeconds *= 2
		for _, series := range c.series() {
			*series = halved(*series)
		}
	}
	for i, series := range c.series() {
		*series = raised(*series, int(from)/c.StepSeconds, int(to)/c.StepSeconds, levels[i])
	}
	return c
}

// followedBy returns the chart with another added, which starts offset seconds after it.
func (c Chart) followedBy(later Chart, offset float64) Chart {
	step := float64(later.StepSeconds)
	for i, series := range later.series() {
		for n, level := range *series {
			levels := point{NoLevel, NoLevel, NoLevel}
			levels[i] = level
			from := offset + float64(n)*step
			c = c.with(from, from+step-1, levels)
		}
	}
	return c
}

// halved returns a series with the higher of each two points.
func halved(series []Level) []Level {
	var half []Level
	for pair := range slices.Chunk(series, 2) {
		half = append(half, slices.Max(pair))
	}
	return half
}

// raised returns a copy of a series in which the points from first to last are at least at the level.
func raised(series []Level, first, last int, level Level) []Level {
	if level == NoLevel {
		return series
	}
	series = slices.Clone(series)
	for len(series) <= last {
		series = append(series, NoLevel)
	}
	for i := first; i <= last; i++ {
		series[i] = max(series[i], level)
	}
	return series
}
