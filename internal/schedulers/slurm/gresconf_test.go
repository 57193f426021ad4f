package slurm

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/devicemgr"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func describe(devices []GresDevice) string {
	var items []string
	for _, d := range devices {
		items = append(items, d.Type+":"+strings.ReplaceAll(strings.Join(d.Files, "+"), "/dev/ipu", ""))
	}
	return strings.Join(items, " ")
}

func TestReadGresConf(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"gres.conf": "AutoDetect=off\r\n# Name=ipu File=/dev/ipu99\nName=gpu File=/dev/nvidia0\n" +
			"NodeName=n[10-11] Name=ipu File=/dev/ipu[0-7]\n" +
			"nodename=m,n[1-2] name=ipu TYPE = c2 \\\n  File=\"/dev/ipu[3,0-1]\" # File=/dev/ipu98\n" +
			"Include more/*.conf\ninclude more/a.conf\nName=ipu Type=c2 Files=/dev/ipu10",
		"more/a.conf": "Name=ipu Type=c600 MultipleFiles=/dev/ipu5,/dev/ipu5_ex Cores=0-1\n",
	})
	devices, err := ReadGresConf(dir+"/gres.conf", "n1", "ipu")
	want := "c2:3 c2:0 c2:1 c600:5+5_ex c2:10"
	if got := describe(devices); err != nil || got != want {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	for gres, want := range map[string]string{
		"ipu:5":                                 "c2:3 c2:0 c2:1 c600:5+5_ex c2:10",
		"ipu:c600:1(S:0,1),gpu:1,ipu:c2:4(S:0)": "c600:5+5_ex c2:3 c2:0 c2:1 c2:10",
		"ipu:c2:2,ipu:c600:1":                   "c2:3 c2:0 c600:5+5_ex",
	} {
		if got := describe(inIndexOrder(devices, parseResources(gres, "ipu"))); got != want {
			t.Errorf("Gres=%s: got %s, want %s", gres, got, want)
		}
	}
	sortAsGPUs(devices)
	want = "c2:0 c2:1 c2:3 c600:5+5_ex c2:10"
	if got := describe(devices); got != want {
		t.Errorf("as GPUs: got %s, want %s", got, want)
	}
}

func TestBadGresConf(t *testing.T) {
	for text, want := range map[string]string{
		"Include gres.conf":             "include itself",
		"Include absent.conf":           "absent.conf",
		"\nName=ipu File=/dev/ipu[0-x]": "gres.conf:2",
	} {
		dir := writeFiles(t, map[string]string{"gres.conf": text})
		_, err := ReadGresConf(dir+"/gres.conf", "n1", "ipu")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// However the IPUs are numbered and the groups are listed, each group is a run of indices.
func TestGroupsAreNeighbours(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 100 {
		var host devicemgr.Host
		ids := random.Perm(1 + random.Intn(40))
		for id := range ids {
			host.Devices = append(host.Devices, devicemgr.Device{ID: id})
		}
		for size := 2; size <= 16; size *= 2 {
			for start := 0; start+size <= len(ids); start += size {
				host.Groups = append(host.Groups, devicemgr.Group{Members: slices.Sorted(slices.Values(ids[start : start+size]))})
			}
		}
		index := map[int]int{}
		for i, d := range InLinkOrder(&host) {
			index[d.ID] = i
		}
		if len(index) != len(ids) {
			t.Fatalf("%d of %d IPUs are listed", len(index), len(ids))
		}
		for _, group := range host.Groups {
			size := len(group.Members)
			for _, id := range group.Members {
				if index[id]/size != index[group.Members[0]]/size {
					t.Fatalf("the group %v is apart in %v", group.Members, index)
				}
			}
		}
	}
}

func TestCoresAreSlurmsNumbers(t *testing.T) {
	// Two sockets of three cores with two threads. The sockets take turns, as on many two-socket servers.
	files := map[string]string{"sys/devices/system/cpu/cpufreq/x": ""}
	for cpu := range 12 {
		topology := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
		files[topology+"physical_package_id"] = fmt.Sprintln(cpu % 2)
		files[topology+"core_id"] = fmt.Sprintln(cpu / 2 % 3 * 4)
	}
	sockets := ReadSockets(writeFiles(t, files))
	for cpus, want := range map[string]string{"0,2,4,6,8,10": "0-2", "1,7": "3-5", "0-11": "0-5", "": ""} {
		if got := sockets.Cores(cpus); got != want {
			t.Errorf("CPUs %q: got %q, want %q", cpus, got, want)
		}
	}
	if got := Sockets(nil).Cores("16-31,48-63"); got != "16-31" {
		t.Errorf("with no layout: got %q", got)
	}
}
