package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"

	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

func TestATestToolTakesItsOwnOrphansWithItAndNoOthers(t *testing.T) {
	standIns := hosttree.WriteSDK(t.TempDir(), nil)
	// The helper is an orphan in another session by the time that its pid is reported.
	standIns.SetTool(sdk.PowerTool, `pid=$(setsid sh -c 'sleep 120 >/dev/null 2>&1 & echo $!')
echo $pid >"${0%/*}/helper$2"; exec sleep 120`)
	tools := sdk.New(standIns.Dir, nil)

	start := func(id int) (helper int, stop func()) {
		path := standIns.Dir + "/helper" + strconv.Itoa(id)
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			_, err := tools.TestPower(ctx, id)
			ended <- err
		}()
		text, err := os.ReadFile(path)
		if err == nil {
			_, err = fmt.Sscan(string(text), &helper)
		}
		if err != nil {
			t.Fatal(err)
		}
		return helper, func() {
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		}
	}
	isGone := func(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

	first, stopFirst := start(0)
	second, stopSecond := start(1)
	stopFirst()
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", second)) // A killed process has none.
	if !isGone(first) || err != nil || len(environment) == 0 {
		t.Errorf("the first helper is gone: %v; the second is alive: %v", isGone(first), len(environment) > 0)
	}
	stopSecond()
	if !isGone(second) {
		t.Error("the second helper still runs")
	}
}
