package recording

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

func TestAWriteDuringASyncIsSyncedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, err := Append(filepath.Join(t.TempDir(), "r.jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		var syncs atomic.Int64
		w.syncFile = func(*os.File) error {
			syncs.Add(1)
			time.Sleep(5 * syncDelay)
			return nil
		}
		for range 2 {
			s := &telemetry.Snapshot{Version: telemetry.Version, Time: time.Now()}
			s.Devices = []devicemgr.Device{}
			if err := w.Write(s); err != nil {
				t.Fatal(err)
			}
			time.Sleep(2 * syncDelay)
		}
		time.Sleep(time.Minute)
		if syncs.Load() != 2 {
			t.Errorf("there were %d syncs, want 2", syncs.Load())
		}
	})
}

func TestCloseReportsASyncThatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, err := Append(filepath.Join(t.TempDir(), "r.jsonl"))
		check(t, err)
		w.syncFile = func(*os.File) error { return syscall.EIO }
		check(t, w.Write(snapshotAt(0)))
		time.Sleep(2 * syncDelay)
		if err := w.Close(); !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v", err)
		}
	})
}
