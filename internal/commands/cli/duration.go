package cli

import (
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/userfile"
)

// DurationFlag returns a flag that takes what userfile.ParseDuration does. Read it with Duration.
func DurationFlag(name string, value time.Duration, usage string) *urfave.GenericFlag {
	return &urfave.GenericFlag{Name: name, Value: &durationValue{value}, Usage: usage}
}

// Duration returns the value of a DurationFlag.
func Duration(c *urfave.Context, name string) time.Duration {
	return c.Generic(name).(*durationValue).Duration
}

type durationValue struct{ time.Duration }

func (d *durationValue) Set(text string) (err error) {
	d.Duration, err = userfile.ParseDuration(text)
	return err
}
