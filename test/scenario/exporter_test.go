package scenario

import (
	"context"
	"os"
	"syscall"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
)

// An exporter is what gc-exporter runs to keep the history.
type exporter struct {
	host *host.Host
	stop func()
}

// A slowBackend's SDK reads the cards, and then takes its time to answer.
type slowBackend struct {
	*pcie.Backend
	life   *life
	booted time.Time
}

// Holders dates processes by the true time, since a test cannot set the clock that the manager reads.
func (b slowBackend) Holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	usage, err := b.Backend.Holders(ctx, search)
	for _, u := range usage {
		for i := range u.Holders {
			u.Holders[i].Started = b.booted.Add(time.Duration(u.Holders[i].StartSeconds * float64(time.Second)))
		}
	}
	return usage, err
}

func (b slowBackend) Inventory(ctx context.Context) ([]driver.Report, error) {
	reports, err := b.Backend.Inventory(ctx)
	if !deadline.Sleep(ctx, time.Duration(b.life.sdkDelay.Load())) {
		return nil, ctx.Err()
	}
	return reports, err
}

func (l *life) startExporter() {
	tools := sdk.New(l.tree.SDK.Dir, nil)
	backend := slowBackend{pcie.New(pcie.Options{Root: l.tree.Root, SDK: tools}), l, l.bootedAt()}
	manager := devicemgr.New(backend, devicemgr.Options{
		StateDir: l.stateDir, Cards: cardlog.Options{Root: l.tree.Root, Clock: l.clock},
	})
	sampler := telemetry.NewSampler(manager, telemetry.Options{HostName: "ipu-host", Root: l.tree.Root, Clock: l.clock})
	options := history.Options{
		StateDir: l.stateDir, Root: l.tree.Root, MaxAge: 400 * day, MaxSize: 1 << 30, Reserve: l.reserve,
	}
	recorder := history.NewRecorder(manager, sampler, options, func(error) {})
	stopSampling := sampler.Start(l.t.Context())
	stopRecording := recorder.Start(l.t.Context())
	opened := &host.Host{Root: l.tree.Root, SDK: tools, Manager: manager, Sampler: sampler}
	l.exporter = &exporter{host: opened, stop: func() {
		stopRecording()
		stopSampling()
		l.check(backend.Close())
		synctest.Wait()
		l.exporter = nil
	}}
}

// killExporter leaves the files as they are at this moment, as SIGKILL does.
func (l *life) killExporter() {
	synctest.Wait()
	kept := map[string]string{}
	for _, dir := range []string{history.Dir(l.stateDir), l.stateDir + "/allocations"} {
		l.check(os.MkdirAll(dir, 0o755))
		kept[dir] = l.t.TempDir() + "/kept"
		l.check(os.CopyFS(kept[dir], os.DirFS(dir)))
	}
	l.exporter.stop()
	for dir, copied := range kept {
		l.check(os.RemoveAll(dir))
		l.check(os.Rename(copied, dir))
	}
}

// reserve plays the disk.
func (l *life) reserve(bytes int) error {
	if size := l.diskSize.Load(); size > 0 && l.historySize()+int64(bytes) > size {
		return syscall.ENOSPC
	}
	return nil
}

func (l *life) historySize() (size int64) {
	files, _ := os.ReadDir(history.Dir(l.stateDir)) // A folder that is not there takes no space.
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
