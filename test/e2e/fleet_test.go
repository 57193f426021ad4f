package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// serveFleet serves the hosts /01 to /04, which are the demo host with small changes. Any other is unreachable.
func serveFleet(t *testing.T) (address string) {
	info := exec.Command("gc-info", "--sim", "demo", "--json")
	info.Env = append(os.Environ(), "GC_SIM_DIR="+t.TempDir())
	document, err := info.Output()
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	for i, change := range []func(*telemetry.Snapshot){
		func(*telemetry.Snapshot) {},
		func(s *telemetry.Snapshot) { s.Devices[0].DriverVersion = "0.9" },
		func(s *telemetry.Snapshot) {
			s.Devices[2].Firmware = "0.1"
			s.Devices[2].Serial = "1.2.3"
			s.Devices[2].Card = "1.2.3"
		},
		func(s *telemetry.Snapshot) {
			s.Devices = s.Devices[:7]
			s.Findings = []devicemgr.Finding{{Code: devicemgr.MissingDevices, Message: "7 of 8", Remedy: "look"}}
		},
	} {
		s, err := telemetry.Decode(document)
		if err != nil {
			t.Fatal(err)
		}
		s.HostName = fmt.Sprint("ipu-", i+1)
		change(s)
		mux.HandleFunc(fmt.Sprintf("/%02d/snapshot", i+1), func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(s)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestFleetAtAGlance(t *testing.T) {
	t.Parallel()
	address := serveFleet(t)
	dir := t.TempDir()
	for _, test := range []struct {
		args, output string
		code         int
	}{
		{
			"gc-monitor --summary --host @/[01-03,04,05] --record r",
			`\AHOST .*\n\S+/01 [^*]*\n\S+/02 .*driver 0.9 differs.*\n\S+/03 .*\* .*firmware 0.1 of card 1.2.3 \(IPU 2\).*\n` +
				`\S+/04 +C600 +7\* .*missing-devices \+1 .*\n\S+/05 +N/A .* unreachable +it has no`, 1,
		},
		{"gc-monitor --summary -c --no-headers --host @/[01-02]", `\A\S+/01,ipu-1,true,.*\n\S+/02,.*\n\z`, 0},
		{"gc-monitor --health --host @/[04-05]", `(?s)/04 \(ipu-4\): missing-devices: 7 of 8\n +remedy: look.*/05: unreachable`, 1},
		{"gc-monitor --health --host @/[01-03] -d 0", `ok: no findings on 3 IPUs of 3 hosts`, 0},
		{"gc-monitor --once --host @/[03-04]", `/04 \(ipu-4\): missing-devices`, 0},
		{"gc-monitor --host @/[01-04] -d 1.2.3 -f host,id --no-headers", `(?m)^ipu-3  2\n\z`, 0},
		{"gc-monitor --host @/[01-04] -d 1.2.3 --summary --no-headers", `\A\S+/03 .*firmware 0.1.*\n\z`, 0},
		{"gc-monitor --host @/[01-04] -d 1.2.4 --interval 10ms", `no such device: serial 1.2.4`, 3},
		{"gc-monitor --replay r --summary --no-headers", `\Aipu-1 .*\nipu-2 .*\*.*\nipu-3 .*\*.*\nipu-4 .*\*.*\n\z`, 0},
		{"gc-jobs --replay r -d 1.2.3 -c --no-headers", `: simulated host ipu-3\nipu-3,.*\n\z`, 0},
		{"gc-monitor --summary --host @/[1-5000]", `more than the limit of 4096`, 2},
	} {
		args := strings.Fields(strings.ReplaceAll(test.args, "@", address))
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != test.code || !regexp.MustCompile(test.output).Match(output) {
			t.Errorf("%s: %v\n%s", test.args, err, output)
		}
	}
}
