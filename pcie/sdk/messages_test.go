package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

const (
	inactive  = "error: partition is not ACTIVE"
	goodList  = `printf '{"devices": [{"id": "0", "pci id": "1a:00.0", "user executable": "run --key=secret"}]}'`
	emptyList = `echo '{"devices": []}'`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestErrorTextReachesTheCaller(t *testing.T) {
	noise := `i=0; while [ $i -lt 300 ]; do i=$((i+1)); echo "[info] step $i"; echo "error: try $i"; done`
	for _, stream := range []string{"", " >&2"} {
		for _, ending := range []string{"echo bye >&2; exit 1", "exit 0", emptyList, goodList + "; exit 1"} {
			script := fmt.Sprintf("{ %s; echo '%s'; %s; }%s; %s", noise, inactive, noise, stream, ending)
			stand := hosttree.WriteSDK(t.TempDir(), nil)
			for _, tool := range []string{"gc-inventory", "gc-info", "gc-monitor"} {
				stand.SetTool(tool, script)
			}
			tools := New(stand.Dir, nil)
			_, inventoryErr := tools.Inventory(t.Context())
			_, versionErr := tools.Version(t.Context())
			_, monitorErr := tools.AttachedElsewhere(t.Context(), "")
			for _, err := range []error{inventoryErr, versionErr, monitorErr} {
				text := fmt.Sprint(err)
				if !strings.Contains(text, inactive) || strings.Contains(text, "secret") || text != driver.Printable(text) {
					t.Errorf("with %q and %q: %v", stream, ending, err)
				}
				if errors.Is(err, driver.ErrEmptyList) {
					t.Errorf("with %q and %q, the complaint counts as none", stream, ending)
				}
			}
		}
	}
}

func TestErrorTextOfAToolThatHangs(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(fifo, 0o600))
	tools := toolsRunning(t, "echo '"+inactive+"' >&2; echo >"+fifo+"; exec sleep 3600")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(fifo) // It returns once the tool has printed.
		cancel()
	}()
	_, err := tools.Inventory(ctx)
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), inactive) {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyListWithoutAComplaint(t *testing.T) {
	_, err := toolsRunning(t, `echo "12:00 [I] no devices" >&2; `+emptyList).Inventory(t.Context())
	if !errors.Is(err, driver.ErrEmptyList) {
		t.Errorf("got %v", err)
	}
}

func TestWarnings(t *testing.T) {
	for script, want := range map[string]string{
		goodList: "",
		`echo "[debug] 0 errors" >&2; echo "INFO: no config" >&2; echo Scanning; ` + goodList: "",
		`echo "card 3 is asleep" >&2; ` + goodList:                                            "card 3 is asleep",
		goodList + `; echo "cannot open /dev/ipu3"`:                                           "cannot open /dev/ipu3",
		`echo "[error] see the INFO log"; ` + goodList:                                        "[error] see the INFO log",
	} {
		tools := toolsRunning(t, script)
		entries, err := tools.Inventory(t.Context())
		if err != nil || entries[0].Warning != want {
			t.Errorf("%s: got %+v, %v", script, entries, err)
		}
		var got string
		tools.Warn = func(text string) { got = strings.TrimPrefix(text, "the SDK's gc-inventory says: ") }
		_, err = tools.Query(t.Context(), "gc-inventory")
		if err != nil || got != want {
			t.Errorf("%s: Warn got %q, %v", script, got, err)
		}
	}
}

func TestDataIsNeverQuoted(t *testing.T) {
	for output, want := range map[string]string{
		"{\n \"devices\": [\n  {\n   \"user executable\": \"run secret\",\nlost the card": ": lost the card",
		`oops {"devices": [{"user executable": "run secret`:                               ": oops",
		"\"user executable\": \"sh -c\nsecret\nsecret\",\noops":                           ": oops",
		"+---+\n| 12 | run secret |\n+---+\nbad {thing} | here":                           ": bad {thing} | here",
		"  user executable: run secret":                                                   "",
		`{"devices": [], "error": "no partition"}`:                                        ": no partition",
		"\x1b[2Jbad\xff": ": ?[2Jbad?",
	} {
		onStdout := findMessages([]byte(output), nil).suffix()
		onStderr := findMessages(nil, []byte(output)).suffix()
		if onStdout != want || onStderr != want {
			t.Errorf("%q gives %q and %q, want %q", output, onStdout, onStderr, want)
		}
	}
}

// cancelOnWrite ends a context when the tool prints.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

// The context ends while the tool exits, so either may come first.
func TestExitZeroIsSuccessAfterTheDeadline(t *testing.T) {
	tools := toolsRunning(t, "echo done")
	for range 200 {
		ctx, cancel := context.WithCancel(t.Context())
		cmd, err := tools.Command(ctx, "gc-inventory")
		check(t, err)
		cmd.Stdout = cancelOnWrite(cancel)
		err = Run(cmd)
		if err != nil && err.Error() != "signal: killed" {
			t.Fatalf("a tool that was not killed gives %v", err)
		}
	}
}

func TestLinkErrorCounts(t *testing.T) {
	entry := parseOne(t, `"id": 0, "pci id": "1a:00.0", "link correctable error count": "70000",
		"host link correctable error count": "3000000"`)
	_, arePCIeErrors := entry.Reading.Total()
	counters := entry.Reading.LinkCounters
	if arePCIeErrors || *counters.LinkCorrectable != 70000 || *counters.HostLinkCorrectable != 3000000 || len(entry.Device.Attributes) != 2 {
		t.Errorf("got %+v", entry)
	}
	entry = parseOne(t, `"id": 0, "pci id": "1a:00.0", "link correctable error count": "N/A",
		"host link correctable error count": "-1"`)
	if entry.Reading.LinkCorrectable != nil || entry.Reading.HostLinkCorrectable != nil {
		t.Errorf("got %+v", entry)
	}
}
