package cli

import (
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/host"
)

// DurationFlag returns a flag that takes a duration which is not negative. Read it with Duration.
func DurationFlag(name string, value time.Duration, usage string) *urfave.GenericFlag {
	return &urfave.GenericFlag{Name: name, Value: new(host.Duration(value)), Usage: usage}
}

// Duration returns the value of a DurationFlag.
func Duration(c *urfave.Context, name string) time.Duration {
	return time.Duration(*c.Generic(name).(*host.Duration))
}
