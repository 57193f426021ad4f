package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

// The vendor's test tools. They are given only flags that the vendor's manual shows.
const (
	LinksTool       = "gc-links"
	HostTrafficTool = "gc-hosttraffictest"
	IPUTrafficTool  = "gc-iputraffictest"
	SyncTool        = "gc-hostsynclatencytest"
	PowerTool       = "gc-powertest"
)

// testExitTime is how long a test that has been killed may take to let go of its IPU.
const testExitTime = 10 * time.Second

// TestResult is what came of a test tool. If Failure, Stopped and Passed are all unset, it exited with 0 and its output
// could not be interpreted.
type TestResult struct {
	// Failure says that the tool exited with another code than 0, or reported a failure.
	Failure string
	// Reported means that the failure is in the tool's own report, and not only in how the tool ended.
	Reported bool
	// FailedLinks are the only places of the failure, if those are known.
	FailedLinks []FailedLink
	// TrainedEnds name the IPUs at the ends of the IPU-Links that passed, as FailedLink does.
	TrainedEnds []string
	// Stopped means that the tool was still running when the context ended.
	Stopped bool
	// Passed means that it exited with 0, and reported a success.
	Passed bool
	// Figure is in Gb/s for traffic, and in microseconds for sync. It is 0 if there is none.
	// For host traffic it is the speed that the tiles measured.
	Figure float64
	// HostFigure is the speed of host traffic that the host measured, in Gb/s. PCIe cards have none.
	HostFigure float64
}

// FailedLink is an IPU-Link that did not train. Its ends are as gc-links names them.
type FailedLink struct{ From, To string }

// CheckTool says why a tool is not there to be run. The error wraps driver.ErrUnsupported.
func (t *Tools) CheckTool(tool string) error {
	err := unix.Access(filepath.Join(t.Dir, tool), unix.X_OK)
	if err != nil {
		return fmt.Errorf("%w: the SDK has no %s that can be run (%s)", driver.ErrUnsupported, tool, err.Error())
	}
	return nil
}

// TestLinks trains every IPU-Link of the host, which disturbs any job.
func (t *Tools) TestLinks(ctx context.Context) (TestResult, error) {
	return t.runTest(ctx, readLinks, LinksTool, "-j")
}

// TestHostTraffic moves data between the host and the IPU that has this id in the SDK.
func (t *Tools) TestHostTraffic(ctx context.Context, id int) (TestResult, error) {
	return t.runTest(ctx, readHostTraffic, HostTrafficTool, "-d", strconv.Itoa(id), "-j")
}

// TestIPUTraffic moves data between two IPUs that have links to each other.
func (t *Tools) TestIPUTraffic(ctx context.Context, first, second int) (TestResult, error) {
	return t.runTest(ctx, readIPUTraffic, IPUTrafficTool,
		"--device0", strconv.Itoa(first), "--device1", strconv.Itoa(second), "-j")
}

// TestSync times syncs between the host and an IPU.
func (t *Tools) TestSync(ctx context.Context, id int) (TestResult, error) {
	return t.runTest(ctx, readSync, SyncTool, "-d", strconv.Itoa(id), "-j")
}

// TestPower loads an IPU until the context ends. The IPU stays at full power until it is reset.
func (t *Tools) TestPower(ctx context.Context, id int) (TestResult, error) {
	return t.runTest(ctx, func(report) TestResult { return TestResult{} }, PowerTool, "-d", strconv.Itoa(id))
}

// runTest returns an error only if the tool could not be started. Unlike a query, a test does not take a turn, so that
// the inventory can be taken meanwhile. From the first test on, this process adopts the orphans of its children.
func (t *Tools) runTest(
	ctx context.Context, read func(report) TestResult, tool string, args ...string,
) (TestResult, error) {
	cmd, err := t.newCmd(ctx, tool, args)
	if err != nil {
		return TestResult{}, err
	}
	var stdout, stderr boundedBuffer
	cmd.Stdout = dropExcess{&stdout}
	cmd.Stderr = dropExcess{&stderr}
	cmd.env = []string{"GCDA_MONITOR=1"} // Without it, the SDK gives no temperature for the IPU.
	err = deadline.Do(ctx, testExitTime, func() error { return runAndEndOrphans(cmd) })
	if errors.Is(err, deadline.ErrAbandoned) {
		return TestResult{Failure: tool + " could not be stopped", Stopped: true}, nil
	}
	exit, ran := errors.AsType[*exec.ExitError](err)
	if err != nil && !ran {
		return TestResult{}, fmt.Errorf("%s was not started: %w", tool, err)
	}

	output, tooLong := stdout.contents()
	errorOutput, _ := stderr.contents()
	printed := parseReport(output)
	printed.cutOff = printed.cutOff || tooLong
	result := read(printed)
	if result.Failure != "" {
		result.Failure = driver.Printable(tool + " reports " + result.Failure)
		result.Reported = true
	}
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil && !exit.Exited() {
		return TestResult{Failure: result.Failure, Reported: result.Reported, Stopped: true}, nil
	}
	said := answer{messages: findMessages(t.withoutKeys(output), t.withoutKeys(errorOutput)), restricted: cmd.restricted}
	failure := said.explain(fmt.Errorf("%s failed: %w", tool, err)).Error()
	if result.Failure != "" {
		failure += "; " + result.Failure
	}
	return TestResult{Failure: failure, Reported: result.Reported}, nil
}

// dropExcess lets a tool go on after its buffer is full, as that of a long power test may be.
type dropExcess struct{ buffer io.Writer }

func (d dropExcess) Write(p []byte) (int, error) {
	_, _ = d.buffer.Write(p)
	return len(p), nil
}
