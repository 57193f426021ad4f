package cli

import (
	"errors"
	"strconv"
	"time"

	urfave "github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"

	"example.com/gctools/internal/userfile"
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
	if seconds, err := userfile.ParseFloat(text); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("give a duration such as 500ms, 30s or 5m")
	}
	*d = duration(value)
	return nil
}

func (d *duration) String() string { return time.Duration(*d).String() }

// Timeout is a duration in the settings file. It is written as in a flag.
type Timeout time.Duration

// UnmarshalYAML refuses a negative one.
func (t *Timeout) UnmarshalYAML(node *yaml.Node) error {
	if err := (*duration)(t).Set(node.Value); err != nil {
		return userfile.NodeErrorf(node, "%q is no timeout; %w", node.Value, err)
	}
	return nil
}

// MarshalYAML writes it with its unit.
func (t Timeout) MarshalYAML() (any, error) { return time.Duration(t).String(), nil }
