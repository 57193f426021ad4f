package fields

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/sim"
)

func TestFieldsAgreeWithTheSnapshot(t *testing.T) {
	backend, err := sim.Open(sim.Host{
		Cards: []sim.Cards{{Board: "C2"}},
		Jobs:  []sim.Job{{Devices: []int{1}, SlurmJob: "7", Container: "c", PodUID: "p", PodNamespace: "s", PodName: "n"}},
	}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	host, err := devicemgr.New(backend, devicemgr.Options{}).Survey(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	d := &host.Devices[1]
	d.Partition = "main"
	d.RecentFailures = new(2)
	d.LinkCorrectable = new(3)
	d.HostLinkCorrectable = new(4)
	d.Accessible = new(true)
	d.Holders[0].Since = time.Now().UTC()
	var values map[string]json.RawMessage
	encodedDevice, _ := json.Marshal(d)
	encodedHolder, _ := json.Marshal(d.Holders[0])
	if json.Unmarshal(encodedDevice, &values) != nil || json.Unmarshal(encodedHolder, &values) != nil {
		t.Fatal("the device does not encode")
	}
	for _, field := range All {
		if got, _ := field.Plain(d); got != strings.Trim(string(values[field.Key]), `"[]`) || values[field.Key] == nil {
			t.Errorf("%s is %q, and in the snapshot %s", field.Key, got, values[field.Key])
		}
	}
}

func TestEveryFieldIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/snapshot.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range All {
		if !strings.Contains(string(page), "`"+field.Key+"`") {
			t.Errorf("%s is not in docs/snapshot.md", field.Key)
		}
	}
}
