package devicemgr_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// A podRig is an IPU-POD of four machines, and the Linux backend on one of its hosts.
type podRig struct {
	*hosttree.Pod
	host    *hosttree.Host
	backend *pcie.Backend
}

func newPodRig(t *testing.T, env ...string) *podRig {
	r := &podRig{Pod: hosttree.NewPod(16)}
	r.host = r.AddHost(t.TempDir(), "a")
	r.Create("p1", 0, 2)
	r.Create("p2", 8, 8)
	r.backend = pcie.New(pcie.Options{Root: r.host.Root, SDK: sdk.New(r.host.SDK.Dir, env)})
	t.Cleanup(func() { r.backend.Close() })
	return r
}

func (r *podRig) partitions(t *testing.T) *devicemgr.Partitions {
	all := devicemgr.NewPartitions(r.backend, devicemgr.Options{SDKTimeout: time.Minute, StateDir: t.TempDir()})
	t.Cleanup(all.Close)
	return all
}

// follow keeps an observer current until the test ends, which must be in a bubble.
func follow(t *testing.T, observer devicemgr.Observer) {
	must(observer.SurveyWith(t.Context(), driver.Changes))
	go observer.FollowSDK(t.Context())
}

// watchFor looks every two seconds, as an exporter does, and calls check with each look.
func watchFor(t *testing.T, observer devicemgr.Observer, length time.Duration, check func(devicemgr.Host)) devicemgr.Host {
	for range length / (2 * time.Second) {
		time.Sleep(2 * time.Second)
		synctest.Wait()
		observer.Read(t.Context())
		observer.FindHolders(t.Context(), driver.Changes)
		synctest.Wait()
		check(observer.Host())
	}
	return observer.Host()
}

// sizes prints how many IPUs each partition has, and the findings that are listed: "p1:2 p2:8 !machine-lost".
func sizes(host devicemgr.Host) string {
	var words []string
	for _, partition := range host.Partitions {
		words = append(words, fmt.Sprint(partition.Name, ":", len(host.In(partition.Name).Devices)))
	}
	findings := host.Findings
	for i := range host.Devices {
		findings = append(findings, host.OwnFindings(&host.Devices[i])...)
	}
	for _, finding := range findings {
		words = append(words, "!"+string(finding.Code))
	}
	return strings.Join(words, " ")
}

func TestIDsStartAgainInEachPartition(t *testing.T) {
	r := newPodRig(t)
	r.Hold("a", hosttree.Process{PID: 4242}, 9)
	host := must(r.partitions(t).SurveyWith(t.Context(), driver.Afresh))
	held := host.DeviceIn("p2", 1)
	if sizes(host) != "p1:2 p2:8" || held.Address != r.Address(9) || held.Holders[0].Foreign {
		t.Fatalf("got %s, and %+v", sizes(host), held)
	}
	if _, err := host.Select("1"); !errors.Is(err, devicemgr.ErrSelection) {
		t.Errorf("an id of two partitions gives %v", err)
	}
	if only := must(host.Select("7"))[0].Devices[0]; only.Address != r.Address(15) {
		t.Errorf("an id of one partition gives %s", only.Address)
	}
	if share := host.DeviceIn("p1", 0).CardShare; share != 0.5 {
		t.Errorf("half of a machine has the share %v of its power", share)
	}
}

func TestAnSDKThatIgnoresTheVariableShowsNoIPUUnderAnotherName(t *testing.T) {
	r := newPodRig(t)
	r.host.SDK.SetTool("gc-inventory", `cat "${0%/*}/pod/p1.json"`)
	host := must(r.partitions(t).SurveyWith(t.Context(), driver.Afresh))
	if sizes(host) != "p1:2 p2:0 !sdk-unavailable" || !strings.Contains(host.SDKError(), "partition p2: ") {
		t.Errorf("got %s: %s", sizes(host), host.SDKError())
	}

	r = newPodRig(t)
	r.host.SDK.SetTool("gc-monitor", `cat "${0%/*}/pod/p1.table"`)
	host = must(r.partitions(t).SurveyWith(t.Context(), driver.Afresh))
	if host.DeviceIn("p1", 0).Use != driver.Idle || host.DeviceIn("p2", 0).Use != driver.Unknown {
		t.Errorf("another partition's table of processes was believed: %+v", host.DeviceIn("p2", 0).Usage)
	}
}

func TestPartitionsComeAndGoWithoutAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPodRig(t)
		all := r.partitions(t)
		follow(t, all)
		for _, step := range []struct {
			change func()
			want   string
		}{
			{func() { r.Delete("p2") }, "p1:2"},
			{func() { r.Create("p3", 8, 4) }, "p1:2 p3:4"},
			{func() { r.Create("p3", 12, 2) }, "p1:2 p3:2"},
			{func() { r.Delete("p1") }, "p3:2"},
			{func() { r.Delete("p3") }, ""},
			// The next is listed before it answers.
			{func() { r.CutOff(0, true) }, ""},
			{func() { r.Create("p4", 0, 4) }, "p4:0"},
			{func() { r.CutOff(0, false) }, "p4:4"},
		} {
			step.change()
			host := watchFor(t, all, time.Minute, func(host devicemgr.Host) {
				if !host.Healthy() || all.CheckCurrent() != nil {
					t.Fatalf("on the way to %q: %s, %v", step.want, sizes(host), all.CheckCurrent())
				}
			})
			if got := sizes(host); got != step.want {
				t.Errorf("got %q, want %q", got, step.want)
			}
		}
	})
}

func TestASilentControllerEndsNoJobOfThisHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPodRig(t)
		r.Hold("a", hosttree.Process{PID: 4242}, 8)
		all := r.partitions(t)
		follow(t, all)
		r.host.SDK.SetTool("gc-info", "exit 1")
		r.host.SDK.SetTool("gc-inventory", `echo '{"devices": []}'`)
		host := watchFor(t, all, time.Minute, func(devicemgr.Host) {})
		if sizes(host) != "p2:8 !sdk-unavailable" || host.DeviceIn("p2", 0).Use != driver.Unknown {
			t.Errorf("got %s", sizes(host))
		}
	})
}

func TestAChosenPartitionThatIsMadeAnewLosesNoIPU(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPodRig(t, sdk.PartitionVariable+"=p2")
		manager := devicemgr.New(r.backend, devicemgr.Options{})
		follow(t, manager)
		r.Create("p2", 12, 4)
		host := watchFor(t, manager, 20*time.Second, func(devicemgr.Host) {})
		if !host.Healthy() || len(host.Devices) != 4 || host.Device(0).Address != r.Address(12) || len(host.Groups) != 3 {
			t.Errorf("got %s, and the groups %v", summary(host), host.Groups)
		}
	})
}

func TestAChosenPartitionsAnswersAreChecked(t *testing.T) {
	r := newPodRig(t, sdk.PartitionVariable+"=p2")
	survey := func() devicemgr.Host {
		return must(devicemgr.New(r.backend, devicemgr.Options{SDKTimeout: time.Minute}).Survey(t.Context()))
	}
	r.host.SDK.SetTool("gc-info", `[ "$2" = --all-partitions ] && cat "${0%/*}/pod/listing"`)
	r.CutOff(2, true)
	if got := sizes(survey()); got != "!machine-lost" {
		t.Errorf("with only the list of all partitions: %q", got)
	}
	r.host.SDK.SetTool("gc-monitor", `echo "| No attached processes in partition q... |"`)
	if host := survey(); host.Device(4).Use != driver.Unknown {
		t.Errorf("a table with another name that is cut short gives %+v", host.Device(4).Usage)
	}
	r.host.SDK.SetTool("gc-inventory", `cat "${0%/*}/pod/p1.json"`)
	if host := survey(); len(host.Devices) > 0 || !host.Has(devicemgr.SDKUnavailable) {
		t.Errorf("another partition's inventory gives %s", summary(host))
	}
}

func TestAMachineThatIsCutOffIsOneFinding(t *testing.T) {
	r := newPodRig(t, sdk.PartitionVariable+"=p2")
	r.CutOff(2, true)
	chosen := must(devicemgr.New(r.backend, devicemgr.Options{Expect: 8, SDKTimeout: time.Minute}).Survey(t.Context()))
	all := must(r.partitions(t).SurveyWith(t.Context(), driver.Afresh))
	if sizes(chosen) != "!machine-lost" || sizes(all) != "p1:2 p2:8 !machine-lost" {
		t.Fatalf("got %q and %q", sizes(chosen), sizes(all))
	}
	if first := chosen.Device(0); chosen.Findings[0].Machine != "192.0.2.3" || first.Address != r.Address(8) || first.Available {
		t.Errorf("got %+v, and %+v", chosen.Findings, first)
	}

	r.CutOff(0, true)
	all = must(r.partitions(t).SurveyWith(t.Context(), driver.Afresh))
	if sizes(all) != "p1:2 p2:8 !machine-lost !machine-lost" {
		t.Errorf("when a whole partition is on such a machine: %s", sizes(all))
	}

	r.host.SDK.SetTool("gc-inventory", "echo 'Fabric error: device 3, IP 192.0.2.3:50052. IPUoF Server unreachable' >&2; exit 1")
	failed := must(devicemgr.New(r.backend, devicemgr.Options{SDKTimeout: time.Minute}).Survey(t.Context()))
	if len(failed.Findings) != 1 || failed.Findings[0].Machine != "192.0.2.3" {
		t.Errorf("when the SDK fails for it: %+v", failed.Findings)
	}
}

func TestAFixedPartitionHasOnlyTheSDKsGroupsAndIsResetOnlyWhenIdle(t *testing.T) {
	r := newPodRig(t, sdk.PartitionVariable+"=fixed")
	r.CreateFixed("fixed", 4, 4)
	r.Hold("b", hosttree.Process{PID: 4242}, 7)
	manager := devicemgr.New(r.backend, devicemgr.Options{SDKTimeout: time.Minute, StateDir: t.TempDir()})
	if groups := must(manager.Survey(t.Context())).Groups; len(groups) != 1 || len(groups[0].Members) != 4 {
		t.Errorf("the groups are %v", groups)
	}
	reset := func() devicemgr.ResetResult {
		return must(manager.PlanReset(t.Context(), devicemgr.ResetRequest{Devices: "0"})).Run(t.Context())[0]
	}
	if got := reset(); got.Result != "refused" {
		t.Errorf("beside a busy IPU: %+v", got)
	}
	r.End("b", 4242)
	if got := reset(); got.Result != "ok" {
		t.Errorf("when all are idle: %+v", got)
	}

	r.CreateFixed("fixed", 0, 8)
	r.CutOff(1, true)
	r.host.SDK.SetTool("gc-info", "exit 1")
	manager = devicemgr.New(r.backend, devicemgr.Options{SDKTimeout: time.Minute, StateDir: t.TempDir()})
	if got := reset(); got.Result != "refused" {
		t.Errorf("when nothing shows its silent half: %+v", got)
	}
}

// A costlyBackend's SDK takes half a second of processor time for each inventory.
type costlyBackend struct {
	*pcie.Backend
	calls atomic.Int64
}

func (b *costlyBackend) Inventory(ctx context.Context) ([]driver.Report, error) {
	b.calls.Add(1)
	return b.Backend.Inventory(ctx)
}

func (b *costlyBackend) SDKProcessorTime() time.Duration {
	return time.Duration(b.calls.Load()) * time.Second / 2
}

func TestACostlySDKIsPacedWithoutAFindingAndAskedAtOnceOnNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
		backend := &costlyBackend{Backend: pcie.New(pcie.Options{Root: tree.Root, SDK: sdk.New(tree.SDK.Dir, nil)})}
		defer backend.Close()
		manager := devicemgr.New(backend, devicemgr.Options{StateDir: t.TempDir()})
		follow(t, manager)
		callsIn := func(length time.Duration) int64 {
			before := backend.calls.Load()
			watchFor(t, manager, length, func(host devicemgr.Host) {
				if !host.Healthy() || !host.Devices[1].InSDK || manager.CheckCurrent() != nil {
					t.Fatalf("a paced host is %s, %+v: %v", summary(host), host.Sources.SDK, manager.CheckCurrent())
				}
			})
			return backend.calls.Load() - before
		}
		if calls := callsIn(10 * time.Minute); calls < 10 || calls > 24 {
			t.Errorf("%d calls in ten idle minutes; 24 are 2 %% of a core", calls)
		}
		for callsIn(2*time.Second) == 0 { // The rest has then just begun.
		}
		tree.IPUs[0].Hold(hosttree.Process{PID: 4242})
		if callsIn(4*time.Second) == 0 {
			t.Error("an attach got no call")
		}
		if calls := callsIn(time.Minute); calls < 11 {
			t.Errorf("%d calls in a busy minute", calls)
		}
	})
}

func TestAnOlderAnswerOfTheSDKKeepsNoIPUBusy(t *testing.T) {
	r := newPodRig(t, sdk.PartitionVariable+"=p1")
	for age, want := range map[time.Duration]driver.Use{time.Minute: driver.Idle, -time.Minute: driver.Busy} {
		watched := devicemgr.Device{ReadAt: time.Now().Add(-age), Usage: driver.Usage{Use: driver.Busy, AttachedFrom: "b"}}
		watched.Address = r.Address(0)
		knownBusy := func(context.Context, driver.Search) []devicemgr.Device { return []devicemgr.Device{watched} }
		manager := devicemgr.New(r.backend, devicemgr.Options{SDKTimeout: time.Minute, KnownBusy: knownBusy})
		if got := must(manager.Survey(t.Context())).Devices[0].Use; got != want {
			t.Errorf("beside an answer that is %v old, it is %s", age, got)
		}
	}
}
