package slurm

import (
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// fakeScontrol keeps a node's state and reason in files, and logs each update. Like Slurm 24.11 without an accounting
// database, it keeps the reason after a resume.
const fakeScontrol = `#!/bin/sh
cd "${0%/*}"
read -r state <state
case $1 in
show)
	[ "$state" != unreadable ] || exit 1
	printf 'NodeName=n1 Arch=x86_64\n   State=%s ThreadsPerCore=1\n' "$state"
	[ ! -s reason ] || printf '   Reason=%s [root@2027-01-02T03:00:00]\n' "$(cat reason)" ;;
update)
	printf '%s ' "${3#State=}" >>updates
	[ "$3" = State=RESUME ] || printf '%s' "${4#Reason=}" >reason
	if [ "$3" = State=DRAIN ]; then echo IDLE+DRAIN; else echo IDLE; fi >state ;;
esac
`

const address driver.Address = "0000:24:00.0"

var (
	deviceError = Cause{Reason: "IPU 0 failed: device-error: x", Finding: devicemgr.DeviceError, Address: address}
	failedReset = *FailedReset("gc-reset: IPU 0 failed")
)

type testNode struct {
	*Drainer
	t *testing.T
}

func newNode(t *testing.T) testNode {
	dir := writeFiles(t, map[string]string{"state": "IDLE\n", "updates": ""})
	scontrol := Scontrol{Path: filepath.Join(dir, "scontrol"), Timeout: time.Minute}
	if err := os.WriteFile(scontrol.Path, []byte(fakeScontrol), 0o755); err != nil {
		t.Fatal(err)
	}
	return testNode{&Drainer{Scontrol: scontrol, Node: "n1", StateDir: dir, Log: t.Logf}, t}
}

func (n testNode) set(name, text string) {
	if err := os.WriteFile(filepath.Join(n.StateDir, name), []byte(text), 0o644); err != nil {
		n.t.Fatal(err)
	}
}

func (n testNode) mustDrain(cause Cause) {
	if err := n.Drain(n.t.Context(), cause); err != nil {
		n.t.Fatal(err)
	}
}

// check runs a health check that finds no cause at each of these minutes.
func (n testNode) check(host *devicemgr.Host, minutes ...int) {
	for _, minute := range minutes {
		now := time.Date(2027, 1, 2, 3, minute, 0, 0, time.UTC)
		if err := n.Healthy(n.t.Context(), host, now, 10*time.Minute); err != nil {
			n.t.Log(err)
		}
	}
}

func (n testNode) wantUpdates(want string) {
	n.t.Helper()
	got, err := os.ReadFile(filepath.Join(n.StateDir, "updates"))
	if err != nil || strings.TrimSpace(string(got)) != want {
		n.t.Errorf("the updates are %q, %v; want %q", got, err, want)
	}
}

func (n testNode) wantReason(want string) {
	n.t.Helper()
	node, err := n.Scontrol.Node(n.t.Context(), n.Node)
	if err != nil || node.Reason != want {
		n.t.Errorf("the reason is %q, %v; want %q", node.Reason, err, want)
	}
}

func healthyHost() *devicemgr.Host {
	device := devicemgr.Device{Contact: devicemgr.Answering}
	device.Address = address
	return &devicemgr.Host{Devices: []devicemgr.Device{device}}
}

func TestWhichStatesAreDrained(t *testing.T) {
	for want, states := range map[string]string{
		"DRAIN": "IDLE+MAINTENANCE+RESERVED MIXED+REBOOT_REQUESTED IDLE* UNKNOWN",
		"": "DOWN DOWN* DOWN+NOT_RESPONDING IDLE+DRAIN MIXED+FAIL IDLE+POWERED_DOWN FUTURE IDLE+INVALID_REG ERROR " +
			"DOWN+REBOOT_ISSUED IDLE+SOMETHING_NEW unreadable",
	} {
		for state := range strings.FieldsSeq(states) {
			t.Run(state, func(t *testing.T) {
				n := newNode(t)
				n.set("state", state+"\n")
				n.set("reason", "asked by an administrator")
				for _, cause := range []Cause{deviceError, failedReset} {
					if err := n.Drain(t.Context(), cause); (err != nil) != (state == "unreadable") {
						t.Errorf("got the error %v", err)
					}
				}
				n.wantUpdates("")
				n.set("reason", "")
				t.Log(n.Drain(t.Context(), deviceError))
				n.wantUpdates(want)
			})
		}
	}
}

func TestALeftOverReasonOfOursGivesWay(t *testing.T) {
	n := newNode(t)
	n.mustDrain(deviceError)
	n.check(healthyHost(), 0, 10)
	n.mustDrain(deviceError)
	n.check(healthyHost(), 20, 30)
	n.mustDrain(failedReset)
	n.set("state", "IDLE\n") // An administrator resumes it.
	n.mustDrain(deviceError)
	n.wantUpdates("DRAIN RESUME DRAIN RESUME DRAIN DRAIN")
	n.wantReason(deviceError.Reason)
}

func TestALeftOverReasonOfSomeoneElseStaysAndStopsNoDrain(t *testing.T) {
	for state := range strings.FieldsSeq("IDLE MIXED ALLOCATED+COMPLETING") {
		n := newNode(t)
		n.set("state", state+"\n")
		n.set("reason", "new fans")
		n.mustDrain(deviceError)
		n.mustDrain(failedReset)
		n.check(healthyHost(), 0, 30)
		n.wantUpdates("DRAIN")
		n.wantReason("new fans")
	}
}

func TestResumesAfterTenHealthyMinutes(t *testing.T) {
	n := newNode(t)
	n.mustDrain(deviceError)
	n.check(healthyHost(), 0, 5)
	n.mustDrain(deviceError)
	n.check(healthyHost(), 10, 19)
	n.wantUpdates("DRAIN")
	n.check(healthyHost(), 20, 25, 40)
	n.wantUpdates("DRAIN RESUME")
}

func TestNoResume(t *testing.T) {
	for name, change := range map[string]func(testNode, *devicemgr.Host){
		"another reason":  func(n testNode, _ *devicemgr.Host) { n.set("reason", "keep out: "+deviceError.Reason) },
		"a second line":   func(n testNode, _ *devicemgr.Host) { n.set("reason", deviceError.Reason+"\n          keep out") },
		"down":            func(n testNode, _ *devicemgr.Host) { n.set("state", "DOWN+DRAIN\n") },
		"a reboot is due": func(n testNode, _ *devicemgr.Host) { n.set("state", "IDLE+DRAIN+REBOOT_REQUESTED\n") },
		"no state":        func(n testNode, _ *devicemgr.Host) { n.set("state", "unreadable\n") },
		"damaged record":  func(n testNode, _ *devicemgr.Host) { n.set(drainFile, "{") },
		"failing SDK":     func(_ testNode, h *devicemgr.Host) { h.Sources.SDK = &devicemgr.Source{Error: "crashed"} },
		"unread error":    func(_ testNode, h *devicemgr.Host) { h.Devices[0].FaultUnread = true },
		"being reset":     func(_ testNode, h *devicemgr.Host) { h.Devices[0].Resetting = true },
		"the IPU is gone": func(_ testNode, h *devicemgr.Host) { h.Devices[0].Address = "0000:25:00.0" },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			host := healthyHost()
			n.mustDrain(deviceError)
			n.check(host, 0)
			change(n, host)
			n.check(host, 10, 30)
			n.wantUpdates("DRAIN")
		})
	}
}

func TestFailedResetNeedsAnAdministrator(t *testing.T) {
	n := newNode(t)
	n.mustDrain(deviceError)
	n.mustDrain(failedReset)
	n.mustDrain(deviceError)
	n.check(healthyHost(), 0, 30)
	n.wantUpdates("DRAIN DRAIN")
}

// Whatever the SDK or a user's command is called, the reason is one line that is read back as it was written.
func TestReasonsRoundTrip(t *testing.T) {
	pieces := []string{"\n", " ", "\x1b[2J", `"`, "|", "\xff", "é", " State=DOWN", " [a@b]", strings.Repeat("x", 200)}
	random := rand.New(rand.NewSource(1))
	for range 500 {
		text := "gc-reset: "
		for range random.Intn(12) {
			text += pieces[random.Intn(len(pieces))]
		}
		reason := plainReason(text)
		node := parseNode("   State=IDLE+DRAIN\n   Reason=" + reason + " [root@2027-01-02T03:00:00]\n   Comment= Reason=x\n")
		if node.Reason != reason || strings.ContainsAny(reason, "\n\x1b\"|=") {
			t.Fatalf("%q became %q, and was read as %q", text, reason, node.Reason)
		}
	}
}
