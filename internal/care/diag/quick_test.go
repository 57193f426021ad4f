package diag

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAQuickCheckPassesOnlyWhatWasRead(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(bench)
		want   string
	}{
		{"a sound IPU", func(bench) {}, "health=pass link=pass errors=pass firmware=pass neighbours=pass overall=pass"},
		{"the SDK fails", func(b bench) { b.SDK.SetTool("gc-inventory", "exit 1") },
			"setup=fail health=skipped link=pass errors=pass firmware=skipped overall=fail"},
		{"no error state", func(b bench) { b.IPUs[0].Report("ipu error state", "N/A") }, "health=skipped overall=pass"},
		{"no best speed", func(b bench) { b.IPUs[0].Set("max_link_speed", "Unknown speed") }, "link=skipped"},
		{"no best speed, and narrow", func(b bench) {
			b.IPUs[0].Set("max_link_speed", "Unknown speed")
			b.IPUs[0].Set("current_link_width", "4")
		}, "link=fail"},
		{"only the SDK counts errors", func(b bench) {
			b.IPUs[0].Report("link correctable error count", "70000")
			b.IPUs[0].Report("host link correctable error count", "2932108")
			counters, err := filepath.Glob(b.Root + "/sys/bus/pci/devices/*/aer_dev_*")
			b.check(err)
			for _, path := range counters {
				b.check(os.Remove(path))
			}
		}, "errors=skipped"},
		{"a silent IPU", func(b bench) { b.IPUs[0].Silence() },
			"health=fail link=skipped errors=skipped firmware=skipped driver=skipped neighbours=skipped"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, 2)
			b.Put("etc/gctools/config.yaml", "sdk_timeout: 1m\nexpect_firmware: 2.5.9\nexpect_driver: 1.3.0")
			test.change(b)
			_, report := b.quick()
			expect(t, report.Devices[0], test.want)
		})
	}
}
