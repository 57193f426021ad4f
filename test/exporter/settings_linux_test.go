package exporter

import (
	"net"
	"os"
	"testing"

	"example.com/gctools/test/hosttree"
)

// The socket is one that systemd would pass, since that cannot be opened a second time.
func TestSettingsThatAppearAndChangeAreTakenUpAndNothingIsLost(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Board: "C600", Hwmon: true})
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	socket := must(listener.(*net.TCPListener).File())
	cmd := command("sh", "-c",
		`LISTEN_PID=$$ LISTEN_FDS=1 exec gc-exporter --web.systemd-socket --max-age=0 --root "$0"`, host.Root)
	cmd.ExtraFiles = []*os.File{socket}
	exporter := start(t, cmd)
	check(t, listener.Close())
	check(t, socket.Close())
	before := jobsOf(t, host)

	var energy float64
	awaitExpected := func(want float64) {
		await(t, "the new settings", func() bool {
			series := exporter.scrape() // No scrape may fail meanwhile.
			now := series.Values(energySeries)[0]
			if now < energy {
				t.Fatalf("the energy fell from %v to %v", energy, now)
			}
			energy = now
			expected := series.Values(`^ipu_devices_expected`)
			return len(expected) == 1 && expected[0] == want
		})
	}
	host.Put("etc/gctools/config.yaml", "expect: 2")
	awaitExpected(2)
	host.Put("etc/gctools/config.yaml", "expect: [")
	exporter.awaitLog("Keeping the old settings")
	exporter.scrape().Expect(t, `^ipu_devices_expected`, 2)
	host.Put("etc/gctools/config.yaml", "expect: 3")
	awaitExpected(3)

	after := jobsOf(t, host)
	if len(after) != 1 || after[0].ID != before[0].ID || after[0].Ended != nil {
		t.Errorf("the records went from %+v to %+v", before, after)
	}
}
