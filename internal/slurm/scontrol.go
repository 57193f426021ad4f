// Package slurm knows Slurm's side of handing IPUs to jobs: gres.conf, what scontrol prints, which IPUs a job was
// given, and when a node is drained or resumed.
package slurm

import (
	"bytes"
	"cmp"
	"context"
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
		return "", fmt.Errorf("scontrol did not answer within %v", s.Timeout)
	}
	cause := cmp.Or(strings.TrimSpace(stderr.String()), strings.TrimSpace(string(output)), err.Error())
	return "", fmt.Errorf("scontrol failed: %s", driver.Printable(cause))
}
