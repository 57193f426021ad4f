// Package slurm knows Slurm's side of handing IPUs to jobs: gres.conf, what scontrol prints, which IPUs a job was
// given, and when a node is drained or resumed.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// Scontrol asks the controller through Slurm's scontrol.
type Scontrol struct {
	Path    string
	Timeout time.Duration // of each call
}

// ErrNoAnswer means that scontrol failed, or took too long.
var ErrNoAnswer = errors.New("scontrol failed")

// ask runs a query, with times in the given format. A busy controller misses some queries, so it tries twice. More
// tries would not fit in the minute that Slurm gives a health check.
func (s Scontrol) ask(ctx context.Context, timeFormat string, args ...string) (string, error) {
	env := []string{"SLURM_TIME_FORMAT=" + timeFormat}
	output, err := s.run(ctx, env, args...)
	if err != nil {
		return s.run(ctx, env, args...)
	}
	return output, nil
}

// run returns what scontrol prints. env is added to its environment.
func (s Scontrol) run(ctx context.Context, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, s.Path, args...)
	command.Env = append(os.Environ(), env...)
	command.Stderr = &stderr
	command.WaitDelay = time.Second // A wrapper's children may keep the pipes open.
	output, err := command.Output()
	if err == nil {
		return string(output), nil
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%w: it did not answer within %v", ErrNoAnswer, s.Timeout)
	}
	cause := cmp.Or(strings.TrimSpace(stderr.String()), strings.TrimSpace(string(output)), err.Error())
	return "", fmt.Errorf("%w: %s", ErrNoAnswer, driver.Printable(cause))
}
