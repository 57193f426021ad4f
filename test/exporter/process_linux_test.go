package exporter

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/hosttree"
)

func TestAHungDeviceLeaksNothing(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4, Hwmon: true})
	exporter := start(t, command("gc-exporter", anyPort, "--root", host.Root, "--max-age=0", "--web.runtime-metrics"))
	healthy := exporter.scrape()

	hung := host.IPUs[1]
	other := host.IPUs[2]
	release := hung.Hang(hung.Sensor("temp1_input"))
	other.Set(other.Sensor("temp1_input"), "70000")
	series := exporter.scrape()
	series.Expect(t, `^ipu_up`, 1, 0, 1, 1)
	series.Expect(t, `^ipu_die_temperature_celsius`, 40.5, 70, 43.5)

	// The minimum of several counts leaves out files that background work has open for a moment.
	const resources = `^(go_goroutines|go_threads|process_open_fds)`
	least := func() []float64 {
		counts := exporter.scrape().Values(resources)
		for range 20 {
			for i, count := range exporter.scrape().Values(resources) {
				counts[i] = min(counts[i], count)
			}
		}
		return counts
	}
	before := least()
	for range 1000 {
		exporter.get("/metrics?name[]=ipu_up")
	}
	// Go adds a thread now and then when the machine is loaded, and never ends one.
	const spareThreads = 4
	// A goroutine that is ending is gone at a later check, but a leaked one stays.
	await(t, fmt.Sprint("goroutines, threads and descriptors to be back at ", before), func() bool {
		after := least()
		return after[0] <= before[0] && after[1] <= before[1]+spareThreads && after[2] <= before[2]
	})

	release()
	await(t, "it to recover", func() bool {
		return slices.Equal(exporter.scrape().Matching(`^ipu_`).Names(), healthy.Matching(`^ipu_`).Names())
	})
}

func TestStoppingWhileADeviceAndTheSDKHang(t *testing.T) {
	t.Parallel()
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
	defer host.IPUs[0].Hang("config")()
	tools := hosttree.WriteSDK(t.TempDir(), nil)
	tools.SetTool("gc-inventory", `echo $$ >"${0%/*}/pid.new"; mv "${0%/*}/pid.new" "${0%/*}/pid"; exec sleep 600`)
	exporter := start(t, command("gc-exporter", anyPort, "--root", host.Root, "--sdk-bin", tools.Dir))
	var pid []byte
	await(t, "the SDK to be run", func() bool {
		pid, _ = os.ReadFile(tools.Dir + "/pid")
		return len(pid) > 0
	})
	exporter.stop()
	await(t, "the SDK to be gone", func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

// The exporter runs as a user of no account with the unit's capabilities, the holder is a real process of another,
// and the SDK is in a home folder that is closed to both.
func TestTheUnitsCapabilitiesReachHoldersAndTheSDK(t *testing.T) {
	t.Parallel()
	dir := folderForOtherUsers(t)
	host := hosttree.Write(dir+"/root", hosttree.Options{IPUs: 1})
	check(t, os.Mkdir(dir+"/home", 0o700))
	tools := hosttree.WriteSDK(dir+"/home/sdk", host.Inventory())
	host.WaitForSDK()
	program := filepath.Join(dir, "gc-exporter") // where any user can run it
	run(t, command("cp", must(os.Executable()), program))

	node := must(os.Open(host.Root + host.IPUs[0].Node))
	defer node.Close()
	holder := command("sleep", "600")
	holder.Stdin = node
	holder.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1200, Gid: 1200}}
	check(t, holder.Start())
	defer func() {
		_ = holder.Process.Kill()
		_ = holder.Wait()
	}()
	process := fmt.Sprint("/proc/", holder.Process.Pid)
	check(t, os.Symlink(process, host.Root+process))

	numbers := map[string]uintptr{"CAP_SYS_PTRACE": unix.CAP_SYS_PTRACE, "CAP_DAC_READ_SEARCH": unix.CAP_DAC_READ_SEARCH}
	metricsWith := func(capabilities []string, args ...string) string {
		cmd := command(program, append(args, "--root", host.Root, "--textfile=-")...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61234, Gid: 61234}}
		for _, name := range capabilities {
			cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, numbers[name])
		}
		output, err := cmd.CombinedOutput()
		if os.IsPermission(err) {
			t.Skipf("this container does not have the capabilities to give: %v", err)
		} else if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	unit := readDeployed("systemd/gc-exporter.service")
	granted := strings.Fields(regexp.MustCompile(`(?m)^AmbientCapabilities=(.*)`).FindStringSubmatch(unit)[1])
	metrics := metricsWith(granted, "--sdk-bin", tools.Dir)
	if !strings.Contains(metrics, `command="sleep"`) || !strings.Contains(metrics, `gc_exporter_source_up{source="sdk"} 1`) {
		t.Errorf("with %v:\n%s", granted, metrics)
	}
	for i := range granted { // each is needed, and without it the IPU is not reported as free
		if metrics := metricsWith(slices.Delete(slices.Clone(granted), i, i+1)); strings.Contains(metrics, "ipu_attached") {
			t.Errorf("without %s:\n%s", granted[i], metrics)
		}
	}
}

// folderForOtherUsers returns a temporary folder that any user can enter. It skips the test unless root runs it.
func folderForOtherUsers(t *testing.T) string {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can start processes of other users")
	}
	dir := must(os.MkdirTemp("", "gc-exporter-"))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}
