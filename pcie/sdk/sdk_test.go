package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func parseOne(t *testing.T, attributes string) Entry {
	t.Helper()
	entries, err := ParseInventory([]byte(`{"devices": [{` + attributes + `}]}`))
	if err != nil || len(entries) != 1 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	return entries[0]
}

func TestOldKeyNames(t *testing.T) {
	entry := parseOne(t, `"id": "4", "PCI Id": "0000:BB:00.0", "type": "C2", "serial number": "7.7", "IPU": "1",
		"IPU version": "ipu1", "physical slot": "PCIe Slot 9", "remote buffers": "1", "Driver version": "1.0.45",
		"Firmware Major Version": "1", "Firmware Minor Version": "2", "Firmware Patch Version": "3", "parity initialised": "0"`)
	d := entry.Device
	if entry.ID != 4 || d.Address != "0000:bb:00.0" || d.Board != "C2" || d.Serial != "7.7" || *d.BoardIndex != 1 ||
		d.Arch != "ipu1" || d.Slot != "PCIe Slot 9" || d.DriverVersion != "1.0.45" || d.Firmware != "1.2.3" ||
		d.Attributes["remote buffers supported"] != "1" || !entry.Reading.NeedsParityInit {
		t.Errorf("got %+v", entry)
	}
}

func TestValuesAndUnits(t *testing.T) {
	entry := parseOne(t, `"id": 0, "pci id": "1a:00.0", "clock": "1.33GHz", "ipu utilisation": "87.36%", "ipu power": "N/A",
		"average die temp": "-3.5 C", "average board temp": "98 F", "total board power": null, "novel": {"a": 1},
		"ipu error state": "memory failure", "user process id": "12", "user executable": "/bin/run --key=secret"`)
	r := entry.Reading
	if *r.ClockHertz != 1.33e9 || *r.Utilization != 0.8736 || *r.DieCelsius != -3.5 || r.Fault != "memory failure" ||
		r.BoardCelsius != nil || r.Watts != nil || r.BoardWatts != nil {
		t.Errorf("got %+v", r)
	}
	if !strings.Contains(r.Missing[driver.Watts], "GCDA_MONITOR=1") || !strings.Contains(r.Missing[driver.BoardCelsius], `"98 F"`) {
		t.Errorf("the reasons are %q", r.Missing)
	}
	if all, _ := json.Marshal(entry); entry.Holder.Command != "run" || strings.Contains(string(all), "secret") {
		t.Errorf("arguments got through: %s", all)
	}
}

func TestNoiseAndBadDevices(t *testing.T) {
	entries, err := ParseInventory([]byte(`12:00 [W] {retrying} {"level": "warn"}
		{"devices": [7, {"id": "x", "pci id": "1:0.0"}, {"id": "1", "pci id": "../etc"}, {"id": "2", "pci id": "2:0.0"},
		{"id": "2", "pci id": "3:0.0"}, {"id": "3", "pci id": "2:0.0"}]} bye`))
	if err != nil || len(entries) != 1 || entries[0].ID != 2 {
		t.Errorf("got %+v, %v", entries, err)
	}
	for _, output := range []string{"", "Segmentation fault", `{"devices": [{"id": "0"`, `{"devices": [{}]}`, `{"devices": 3}`} {
		if _, err := ParseInventory([]byte(output)); err == nil {
			t.Errorf("%q passes for an inventory", output)
		}
	}
}

func TestNoValueBreaksTheSnapshot(t *testing.T) {
	values := []string{"", "N/A", "NaN W", "Inf C", "1e999%", strings.Repeat("9", 400) + "MHz", "-0 GT/s", "\x1b[2J", "\xff", "-7", "1"}
	random := rand.New(rand.NewSource(1))
	for range 500 {
		devices := hosttree.PodInventory(1)
		for _, key := range slices.Sorted(maps.Keys(devices[0])) {
			if key != "id" && key != "pci id" && key != "ipuof host" {
				devices[0][key] = values[random.Intn(len(values))]
			}
		}
		output, _ := json.Marshal(map[string][]map[string]string{"devices": devices})
		entries, err := ParseInventory(output)
		encoded, encodeErr := json.Marshal(entries)
		if len(entries) != 1 || err != nil || encodeErr != nil || strings.Contains(string(encoded), `\u001b`) {
			t.Fatalf("%s gives %s, %v, %v", output, encoded, err, encodeErr)
		}
	}
}

func toolsRunning(t *testing.T, script string) *Tools {
	stand := hosttree.WriteSDK(t.TempDir(), hosttree.PodInventory(1))
	stand.SetTool("gc-inventory", script)
	return New(stand.Dir, []string{"EXTRA=given"})
}

func TestFailuresSayWhy(t *testing.T) {
	for script, want := range map[string]string{
		`echo first >&2; echo "$EXTRA $GCTOOLS_CALLED_AS_SDK" >&2; exit 3`: "gc-inventory failed: exit status 3: first; given 1",
		`kill -SEGV $$`: "gc-inventory failed: signal: segmentation fault",
		`exec yes`:      "gc-inventory printed more than 16 MiB",
	} {
		if _, err := toolsRunning(t, script).Inventory(t.Context()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

// Each script's child holds a pipe open, so that the pipe's end shows that it is gone.
func TestChildrenAreKilled(t *testing.T) {
	for name, ending := range map[string]string{"hangs": "wait", "exits": `echo '{"devices": [{"id": 0, "pci id": "1a:00.0"}]}'`} {
		t.Run(name, func(t *testing.T) {
			fifo := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			tools := toolsRunning(t, "exec 3>"+fifo+"; sleep 3600 & echo >&3; "+ending)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error)
			go func() {
				_, err := tools.Inventory(ctx)
				result <- err
			}()
			pipe, err := os.Open(fifo)
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			if _, err := pipe.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			var want error
			if name == "hangs" {
				cancel()
				want = context.Canceled
			}
			if err := <-result; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			if _, err := io.ReadAll(pipe); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestOneCallAtATime(t *testing.T) {
	tools := toolsRunning(t, `mkdir "$0.running" || exit 1; cat "${0%/*}/inventory.json"; rmdir "$0.running"`)
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() {
			if _, err := tools.Inventory(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestWeNeverCallOurselves(t *testing.T) {
	dir := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, "gc-info"))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := New(dir, nil).Command(t.Context(), "gc-info"); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnreadErrorStateIsNoFault(t *testing.T) {
	for _, state := range []string{"N/A", "n/a", "", "No Errors"} {
		if entry := parseOne(t, `"id": 0, "pci id": "1a:00.0", "ipu error state": "`+state+`"`); entry.Reading.Fault != "" {
			t.Errorf("%q is the fault %q", state, entry.Reading.Fault)
		}
	}
}
