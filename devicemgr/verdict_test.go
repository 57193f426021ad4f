package devicemgr_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/sim"
	"example.com/gctools/test/hosttree"
)

// watch returns a host like a real one, and a manager that keeps watching it.
func watch(t *testing.T, options hosttree.Options) (*hosttree.Host, *devicemgr.Manager) {
	tree := hosttree.Write(t.TempDir(), options)
	return tree, onLinux(t, tree, tree.SDK, devicemgr.Options{})
}

const workingInventory = `cat "${0%/*}/inventory.json"`

func TestAFindingLastsUntilTheSDKShowsItGone(t *testing.T) {
	for code, c := range map[string]struct{ attribute, bad, good string }{
		"device-error":      {"ipu error state", "tile memory error", "no errors"},
		"needs-parity-init": {"parity initialised", "0", "1"},
		"hot":               {"average die temp", "118.0 C", "60.0 C"},
	} {
		t.Run(code, func(t *testing.T) {
			tree, manager := watch(t, hosttree.Options{IPUs: 2})
			ipu := tree.IPUs[1]
			ipu.Report(c.attribute, c.bad)
			expectSurvey(t, manager, "0@20 1@21:"+code)

			for _, failure := range []string{"exit 1", `echo '{"devices": []}'`} {
				tree.SDK.SetTool("gc-inventory", failure)
				host := expectSurvey(t, manager, "0@20 1@21:"+code+" !sdk-unavailable")
				if d := host.Device(1); d.DieCelsius != nil || d.Available == (d.Health == devicemgr.Failed) {
					t.Errorf("while the SDK fails, the IPU is %+v", d)
				}
			}
			tree.SDK.SetTool("gc-inventory", workingInventory)

			ipu.SetListed(false)
			expectSurvey(t, manager, "0@20 1@21:sdk-lost:"+code)
			ipu.SetListed(true)
			ipu.Report(c.attribute, "N/A")
			expectSurvey(t, manager, "0@20 1@21:"+code)
			ipu.Report(c.attribute, c.good)
			expectSurvey(t, manager, "0@20 1@21")
		})
	}
}

func TestALostIPUStaysLostWhileTheSDKFails(t *testing.T) {
	tree, manager := watch(t, hosttree.Options{IPUs: 2})
	tree.SDK.SetDevices(append(tree.Inventory(), hosttree.PodInventory(3)[2]))
	expectSurvey(t, manager, "0@20 1@21 2@192.0.2.1:1")
	tree.IPUs[1].SetListed(false)
	expectSurvey(t, manager, "0@20 1@21:sdk-lost 2@192.0.2.1:1:lost")
	tree.SDK.SetTool("gc-inventory", "exit 1")
	expectSurvey(t, manager, "0@20 1@21:sdk-lost 2@192.0.2.1:1:lost !sdk-unavailable")
}

func TestFindingsOfTheBusLastWhileACardDoesNotAnswer(t *testing.T) {
	tree, manager := watch(t, hosttree.Options{IPUs: 1})
	tree.IPUs[0].SetAtRootPort("current_link_width", "1")
	tree.IPUs[0].SetAtRootPort("aer_dev_fatal", "TOTAL_ERR_FATAL 1")
	expectSurvey(t, manager, "0@20:pcie-fatal:link-degraded")
	tree.IPUs[0].Silence()
	expectSurvey(t, manager, "0@20:lost:pcie-fatal:link-degraded")
	tree.IPUs[0].Insert()
	tree.IPUs[0].SetAtRootPort("current_link_width", "8")
	manager.Read(t.Context())
	expectSurvey(t, manager, "0@20:pcie-fatal")
}

func TestAnEmptyListIsRightWhenEveryCardIsInAVM(t *testing.T) {
	tree, manager := watch(t, hosttree.Options{IPUs: 2})
	for _, ipu := range tree.IPUs {
		ipu.Bind("vfio-pci")
	}
	expectSurvey(t, manager, "0@20 1@21")
}

func TestTheSecondFunctionOfACardIsNoIPU(t *testing.T) {
	for want, unlisted := range map[string][]int{
		"0@20 1@22":                    {1, 3},
		"0@21 1@23":                    {0, 2},
		"0@20 1@22:sdk-lost":           {1, 2, 3},
		"0@20 1@21 2@22 3@23:sdk-lost": {3}, // the first card shows that both functions are IPUs
	} {
		tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4})
		var expected []driver.Address
		for id, ipu := range tree.IPUs {
			ipu.Set("device", "0x0003")
			tree.Put(fmt.Sprintf("sys/bus/pci/slots/%d/address", id+1), "")
			expected = append(expected, ipu.Address)
		}
		for _, id := range unlisted {
			tree.IPUs[id].SetListed(false)
		}
		manager := onLinux(t, tree, tree.SDK, devicemgr.Options{ExpectAddresses: expected})
		expectSurvey(t, manager, want)
		expectSurvey(t, manager, want)
	}
}

func TestASerialAloneIdentifiesNoCard(t *testing.T) {
	for name, c := range map[string]struct {
		devices func(*hosttree.Host) []map[string]string
		cards   int
	}{
		"C2":      {(*hosttree.Host).Inventory, 2},
		"IPU-POD": {func(*hosttree.Host) []map[string]string { return hosttree.PodInventory(8) }, 2},
		"an unknown model": {func(tree *hosttree.Host) []map[string]string {
			devices := tree.Inventory()
			for _, device := range devices {
				device["board type"] = "X1"
				delete(device, "pcie physical slot")
				delete(device, "board ipu index")
			}
			return devices
		}, 4},
	} {
		options := hosttree.Options{Board: "C2", IPUs: 4}
		if name == "IPU-POD" {
			options.IPUs = 0
		}
		tree, manager := watch(t, options)
		devices := c.devices(tree)
		for _, device := range devices {
			device["board serial number"] = "0000.0000.000000"
		}
		tree.SDK.SetDevices(devices)
		cards := map[string]bool{}
		for _, d := range must(manager.Survey(t.Context())).Devices {
			cards[d.Card] = true
		}
		if len(cards) != c.cards {
			t.Errorf("%s: the cards are %v, want %d", name, cards, c.cards)
		}
	}
}

func TestTheSDKsLinkCountersAreNoFinding(t *testing.T) {
	tree, manager := watch(t, hosttree.Options{})
	devices := hosttree.PodInventory(1)
	for _, count := range []int{7, 2932108} {
		devices[0]["link correctable error count"] = fmt.Sprint(count)
		devices[0]["host link correctable error count"] = fmt.Sprint(count + 1)
		tree.SDK.SetDevices(devices)
		d := expectSurvey(t, manager, "0@192.0.2.1:3").Devices[0]
		if *d.LinkCorrectable != count || *d.HostLinkCorrectable != count+1 || d.Correctable != nil {
			t.Errorf("with a count of %d, it has %+v", count, d.Reading)
		}
	}
}

// slowSDK gives a simulated host an SDK that numbers the IPUs backwards, and takes a while on the test's own clock.
type slowSDK struct {
	*sim.Backend
	delay time.Duration
}

func (s slowSDK) Inventory(ctx context.Context) ([]driver.Report, error) {
	select {
	case <-time.After(s.delay):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	devices := must(s.List(ctx))
	reports := make([]driver.Report, len(devices))
	for i, device := range devices {
		reports[i] = driver.Report{ID: len(devices) - 1 - i, Device: device}
	}
	return reports, nil
}

func TestASlowSDKIsNotAFailedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend, _ := onSim(t, "c2x1")
		manager := devicemgr.New(slowSDK{backend, 19 * time.Second}, devicemgr.Options{})
		if d := expectSurvey(t, manager, "0@11 1@10").Devices[0]; !d.Available || d.DieCelsius == nil {
			t.Errorf("after waiting for the SDK, the IPU is %+v", d)
		}

		time.Sleep(devicemgr.InventoryPeriod)
		go manager.Inventory(t.Context())
		for second := range 25 {
			time.Sleep(time.Second)
			if !manager.Host().Devices[0].InSDK {
				t.Fatalf("%d s into the next call, the last answer is withheld", second+1)
			}
		}
		time.Sleep(devicemgr.MaxAge)
		if manager.Host().Devices[0].InSDK {
			t.Error("an old answer counts, though nobody is asking for a new one")
		}

		manager = devicemgr.New(slowSDK{backend, 21 * time.Second}, devicemgr.Options{})
		expectSurvey(t, manager, "0@10 1@11 !sdk-unavailable")
	})
}

func TestACancelledSurveyGivesNoIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend, _ := onSim(t, "c2x1")
		manager := devicemgr.New(slowSDK{backend, 3 * time.Second}, devicemgr.Options{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := manager.Survey(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("the first survey ended with %v", err)
		}
		expectSurvey(t, manager, "0@11 1@10")
	})
}
