package devicemgr_test

import (
	"errors"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/devicemgr"
)

func idsOf(devices []devicemgr.Device) (ids []int) {
	for _, d := range devices {
		ids = append(ids, d.ID)
	}
	return ids
}

func TestSelect(t *testing.T) {
	_, manager := onSim(t, "c2x8")
	host := must(manager.Survey(t.Context()))
	for list, want := range map[string][]int{
		"3": {3}, "25": {3, 1, 2, 0}, "0000:24:00.0": {3}, "3E:00.0": {5}, "/dev/ipu9": {9}, "7, 16 ,1-2": {7, 5, 1, 2},
	} {
		targets, err := host.Select(list)
		if got := idsOf(devicemgr.Flatten(targets)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", list, got, err)
		}
	}
	for _, list := range []string{"", " ", "1,", "all", "-1", "3-1", "1.5", "+1"} {
		if _, err := host.Select(list); !errors.Is(err, devicemgr.ErrSelection) {
			t.Errorf("%q: got %v", list, err)
		}
	}
	for list, want := range map[string]string{
		"31": "the IPUs are 0-15 and the groups 16-30", "0-4000000000000": "id 31", "ff:00.0": "0000:1a:00.0", "/dev/ipu16": "/dev/ipu0",
	} {
		if _, err := host.Select(list); !errors.Is(err, devicemgr.ErrNoDevice) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", list, err)
		}
	}
}

func TestSelectReadsWhatFormatIDsWrites(t *testing.T) {
	_, manager := onSim(t, "c600x12")
	host := must(manager.Survey(t.Context()))
	random := rand.New(rand.NewSource(1))
	for range 300 {
		ids := random.Perm(12)[:1+random.Intn(12)]
		if random.Intn(2) == 0 {
			slices.Sort(ids)
		}
		list := devicemgr.FormatIDs(ids)
		if got := idsOf(devicemgr.Flatten(must(host.Select(list)))); !slices.Equal(got, ids) {
			t.Fatalf("%v is written %q, which selects %v", ids, list, got)
		}
	}
}

func TestSelectBySerial(t *testing.T) {
	_, manager := onSim(t, "c2x8")
	host := must(manager.Survey(t.Context()))
	serial := host.Devices[0].Serial
	targets := must(host.Select(strings.ToLower(serial)))
	if len(targets) != 2 || targets[0].ByID || targets[0].Devices[0].Card != targets[1].Devices[0].Card {
		t.Errorf("got %v, want the two IPUs of one card", targets)
	}
	if _, err := host.Select("0099.0099.999999"); !errors.Is(err, devicemgr.ErrNoDevice) {
		t.Errorf("an unknown serial: got %v", err)
	}
	for i := range host.Devices {
		host.Devices[i].Serial = serial
	}
	if _, err := host.Select(serial); !errors.Is(err, devicemgr.ErrSelection) {
		t.Errorf("a placeholder that all boards have: got %v", err)
	}
}
