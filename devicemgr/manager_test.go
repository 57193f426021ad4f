package devicemgr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/sim"
	"example.com/gctools/test/hosttree"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onLinux returns a manager of the real Linux backend. tools may be nil.
func onLinux(t *testing.T, host *hosttree.Host, tools *hosttree.SDK, options devicemgr.Options) *devicemgr.Manager {
	backendOptions := pcie.Options{Root: host.Root}
	if tools != nil {
		backendOptions.SDK = sdk.New(tools.Dir, nil)
		options.SDKTimeout = time.Minute // however loaded the machine
	}
	backend := pcie.New(backendOptions)
	t.Cleanup(func() { backend.Close() })
	return devicemgr.New(backend, options)
}

func onSim(t *testing.T, preset string) (*sim.Backend, *devicemgr.Manager) {
	backend := must(sim.Open(must(sim.LoadHost(preset)), t.TempDir()))
	return backend, devicemgr.New(backend, devicemgr.Options{})
}

// summary prints each device's id, bus and findings, then the host's findings: "0@20 1@21:lost !missing-devices".
func summary(host devicemgr.Host) string {
	var words []string
	for _, d := range host.Devices {
		word := fmt.Sprintf("%d@%s", d.ID, strings.TrimSuffix(strings.TrimPrefix(string(d.Address), "0000:"), ":00.0"))
		for _, finding := range d.Findings {
			word += ":" + string(finding.Code)
		}
		words = append(words, word)
	}
	for _, finding := range host.Findings {
		words = append(words, "!"+string(finding.Code))
	}
	return strings.Join(words, " ")
}

func expectSurvey(t *testing.T, manager *devicemgr.Manager, want string) devicemgr.Host {
	t.Helper()
	host := must(manager.Survey(t.Context()))
	if got := summary(host); got != want {
		t.Errorf("the host is %q, want %q", got, want)
	}
	return host
}

func TestGroupsOfThePublishedHost(t *testing.T) {
	_, manager := onSim(t, "c2x8")
	host := must(manager.Survey(t.Context()))
	if len(host.Groups) != 15 {
		t.Fatalf("%d groups", len(host.Groups))
	}
	for id, want := range map[int][]int{16: {5, 7}, 23: {10, 8}, 25: {3, 1, 2, 0}, 29: {13, 15, 12, 14, 9, 11, 10, 8}} {
		if group := host.Groups[id-16]; group.ID != id || !slices.Equal(group.Members, want) {
			t.Errorf("group %d is %v", id, group)
		}
	}
}

func TestGroupsNeedThePhysicalOrder(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{Board: "C2", IPUs: 4})
	address := func(id int) driver.Address { return tree.IPUs[id].Address }
	for _, c := range []struct {
		order  []driver.Address
		groups string
		cards  string // each device's card, as an id, and its share
	}{
		{nil, "[]", "0 0.5 1 0.5 2 0.5 3 0.5 "},
		{[]driver.Address{address(3), address(1), address(0), address(2)}, "[{4 [3 1]} {5 [0 2]} {6 [3 1 0 2]}]", "0 1 1 1 0 1 1 1 "},
		{[]driver.Address{address(0), address(1)}, "[]", "0 1 0 1 2 0.5 3 0.5 "},
	} {
		host := must(onLinux(t, tree, nil, devicemgr.Options{Order: c.order}).Survey(t.Context()))
		cards := ""
		for _, d := range host.Devices {
			cards += fmt.Sprint(must(host.Select(d.Card))[0].ID, d.CardShare, " ")
		}
		groups := strings.ReplaceAll(fmt.Sprint(host.Groups), " }", "}") // Cards have no partition.
		if groups != c.groups || (host.NoGroups == "") != (c.groups != "[]") || cards != c.cards {
			t.Errorf("order %v: groups %v (%s), cards %s", c.order, host.Groups, host.NoGroups, cards)
		}
	}
}

func TestCardsWithOneSerialStayApart(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
	inventory := tree.Inventory()
	inventory[1]["board serial number"] = inventory[0]["board serial number"]
	host := must(onLinux(t, tree, hosttree.WriteSDK(t.TempDir(), inventory), devicemgr.Options{}).Survey(t.Context()))
	if host.Devices[0].Card == host.Devices[1].Card {
		t.Error("two C600 are one card, so that one's power is not counted")
	}
}

func TestIDsAreTheSDKsAndNeverChange(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 4})
	tree.IPUs[0].Remove()
	inventory := tree.Inventory()[1:]
	inventory[0]["id"] = "2"
	inventory[1]["id"] = "1"
	inventory[2]["id"] = "0"
	tools := hosttree.WriteSDK(t.TempDir(), inventory)
	manager := onLinux(t, tree, tools, devicemgr.Options{})
	expectSurvey(t, manager, "0@23 1@22 2@21")

	// One card goes and another comes, and the SDK renumbers. Id 3 is a group's.
	tree.IPUs[2].Remove()
	tree.IPUs[0].Insert()
	tools.SetDevices(slices.Delete(tree.Inventory(), 2, 3))
	host := expectSurvey(t, manager, "0@23 1@22:lost 2@21 4@20")
	if lost := host.Device(1); lost.Serial == "" || lost.Card != lost.Serial || lost.DieCelsius != nil || lost.Use != driver.Unknown {
		t.Errorf("the lost device is %+v", lost)
	}
	tree.IPUs[2].Insert()
	tools.SetDevices(tree.Inventory())
	expectSurvey(t, manager, "0@23 1@22 2@21 4@20")
}

func TestExpectedDevicesKeepTheirRows(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	tree.IPUs[1].Remove()
	expectSurvey(t, onLinux(t, tree, nil, devicemgr.Options{Expect: 3}), "0@20 1@22 !missing-devices")
	manager := onLinux(t, tree, nil, devicemgr.Options{ExpectAddresses: []driver.Address{tree.IPUs[1].Address, tree.IPUs[0].Address, tree.IPUs[2].Address}})
	if host := expectSurvey(t, manager, "0@20 1@21:lost 2@22 !missing-devices"); len(host.Groups) > 0 {
		t.Errorf("groups %v though an IPU is missing", host.Groups)
	}
	tree.IPUs[1].Insert()
	expectSurvey(t, manager, "0@20 1@21 2@22")
}

func TestAFailingSDKFailsNoDevice(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
	pod := hosttree.PodInventory(2)[1:]
	tools := hosttree.WriteSDK(t.TempDir(), append(tree.Inventory(), pod...))
	manager := onLinux(t, tree, tools, devicemgr.Options{})
	if host := expectSurvey(t, manager, "0@20 1@192.0.2.1:2"); *host.Devices[0].DieCelsius != hosttree.DieCelsius {
		t.Errorf("the SDK's temperature is %v", *host.Devices[0].DieCelsius)
	}
	tools.SetTool("gc-inventory", "exit 1")
	host := expectSurvey(t, manager, "0@20 1@192.0.2.1:2 !sdk-unavailable")
	card := host.Devices[0]
	remote := host.Devices[1]
	if card.DieCelsius != nil || !strings.Contains(card.Missing[driver.DieCelsius], "exit status 1") || *card.LinkWidth != 8 || card.Use != driver.Idle {
		t.Errorf("the card is %+v", card)
	}
	if remote.DieCelsius != nil || remote.Use != driver.Unknown || remote.Contact != devicemgr.Unasked {
		t.Errorf("the IPU-POD's IPU is %+v", remote)
	}
}

func TestEachFaultAndItsEnd(t *testing.T) {
	for fault, want := range map[sim.Fault]string{
		sim.Hang: ":unresponsive", sim.Lost: ":lost", sim.Hot: ":hot", sim.Narrow: ":link-degraded",
		sim.Errors: ":pcie-errors", sim.Garbage: "", sim.Wedged: ":device-error", sim.Dead: ":device-error",
	} {
		synctest.Test(t, func(t *testing.T) {
			backend, manager := onSim(t, "c2x1")
			address := expectSurvey(t, manager, "0@10 1@11").Devices[0].Address
			if err := backend.SetFault(address, fault); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second) // of the test's own clock
			host := expectSurvey(t, manager, "0@10"+want+" 1@11")
			blind := fault == sim.Hang || fault == sim.Lost || fault == sim.Garbage
			if d := host.Devices[0]; blind != (d.DieCelsius == nil) || blind != (d.Missing[driver.DieCelsius] != "") || host.Devices[1].DieCelsius == nil {
				t.Errorf("%s: the readings are %+v", fault, host.Devices)
			}
			if err := backend.ClearFaults(address); err != nil {
				t.Fatal(err)
			}
			if fault == sim.Errors {
				time.Sleep(time.Minute)
			}
			synctest.Wait()
			expectSurvey(t, manager, "0@10 1@11")
		})
	}
}

func TestOldErrorTotalsAreNoFinding(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	tree.IPUs[0].Set("aer_dev_correctable", "TOTAL_ERR_COR 900")
	manager := onLinux(t, tree, nil, devicemgr.Options{})
	expectSurvey(t, manager, "0@20")
	tree.IPUs[0].Set("aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 1")
	expectSurvey(t, manager, "0@20:pcie-errors")
	expectSurvey(t, manager, "0@20:pcie-errors")
}

func TestOldAnswersAreWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, manager := onSim(t, "c600x1")
		must(manager.Survey(t.Context()))
		time.Sleep(devicemgr.MaxAge + time.Second) // of the test's own clock
		if d := manager.Host().Devices[0]; d.DieCelsius != nil || d.Use != driver.Unknown || d.Health != devicemgr.OK {
			t.Errorf("got %+v", d)
		}
	})
}
