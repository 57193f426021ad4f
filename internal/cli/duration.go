package cli

import (
	"errors"
	"strconv"
	"time"

	urfave "github.com/urfave/cli/v2"
)

// A duration is a flag's value such as 90s or 2m. A bare number is seconds, as for watch and sleep.
type duration time.Duration

// DurationFlag returns a flag that takes a duration which is not negative. Read it with Duration.
func DurationFlag(name string, value time.Duration, usage string) *urfave.GenericFlag {
	return &urfave.GenericFlag{Name: name, Value: new(duration(value)), Usage: usage}
}

// Duration returns the value of a DurationFlag.
func Duration(c *urfave.Context, name string) time.Duration {
	return time.Duration(*c.Generic(name).(*duration))
}

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("give a duration such as 500ms, 30s or 5m")
	}
	*d = duration(value)
	return nil
}

func (d *duration) String() string { return time.Duration(*d).String() }
