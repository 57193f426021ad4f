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

// fakeScontrol keeps a node's state, next state and reason in files, and logs each update. Like Slurm 24.11 without
// an accounting database, it keeps the reason after a resume. It misses one query if the file "miss" exists.
const fakeScontrol = `#!/bin/sh
cd "${0%/*}"
read -r state <state
case $1 in
show)
	[ "$state" != unreadable ] || exit 1
	! rm miss 2>/dev/null || exit 1
	printf 'NodeName=n1 Arch=x86_64\n   State=%s ThreadsPerCore=1\n' "$state"
	[ ! -s next ] || printf '   NextState=%s\n' "$(cat next)"
	sed -e '1s/.*/   Reason=& [root@2027-01-02T03:00:00]/' -e '1!s/^/          /' reason
	echo ;;
update)
	[ ! -e refuse ] || exit 1
	printf '%s ' "${3#State=}" >>updates
	if [ "$3" = State=RESUME ]; then
		echo IDLE >state
		rm -f next
	else
		echo "${state%+DRAIN}+DRAIN" >state
		printf '%s' "${4#Reason=}" | sed -e '1s/^"//' -e '$s/"$//' >reason
	fi ;;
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
	dir := writeFiles(t, map[string]string{"state": "IDLE\n", "reason": "", "updates": ""})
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

// check runs a health check that finds no cause at each of these minutes since the first boot.
func (n testNode) check(host *devicemgr.Host, minutes ...int) {
	n.checkInBoot("first", host, minutes...)
}

func (n testNode) checkInBoot(bootID string, host *devicemgr.Host, minutes ...int) {
	for _, minute := range minutes {
		now := Moment{BootID: bootID, Uptime: time.Duration(minute) * time.Minute}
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
	const theirs = "asked by an administrator"
	for want, states := range map[string]string{
		"DRAIN": "IDLE+MAINTENANCE+RESERVED MIXED+REBOOT_REQUESTED IDLE* UNKNOWN " +
			"DOWN DOWN* DOWN+NOT_RESPONDING DOWN+REBOOT_ISSUED IDLE+POWERED_DOWN FUTURE",
		"": "IDLE+DRAIN DOWN+DRAIN+REBOOT_ISSUED MIXED+FAIL IDLE+POWERING_DOWN IDLE+INVALID_REG ERROR " +
			"IDLE+SOMETHING_NEW unreadable",
	} {
		for state := range strings.FieldsSeq(states) {
			for _, reason := range []string{"", theirs} {
				t.Run(state+" "+reason, func(t *testing.T) {
					n := newNode(t)
					n.set("state", state+"\n")
					n.set("reason", reason)
					if err := n.Drain(t.Context(), deviceError); (err != nil) != (state == "unreadable") {
						t.Errorf("got the error %v", err)
					}
					n.wantUpdates(want)
					if reason == theirs && state != "unreadable" {
						n.wantReason(theirs)
					}
				})
			}
		}
	}
}

// The node boots with a fault, registers, and is healthy later.
func TestADrainAtBoot(t *testing.T) {
	for _, c := range []struct {
		state, next, reason string
		isOurs              bool
		updates             string
	}{
		{"DOWN+REBOOT_ISSUED", "", "reboot requested : reboot issued", true, "DRAIN"},
		{"DOWN+NOT_RESPONDING", "", "reboot requested : reboot issued : reboot timed out", true, "DRAIN"},
		{"DOWN+NOT_RESPONDING", "", "Not responding", true, "DRAIN"},
		{"DOWN+DRAIN+REBOOT_ISSUED", "?", "Reboot ASAP : reboot issued", true, "RESUME DRAIN"},
		{"DOWN+REBOOT_ISSUED", "RESUME", "new kernel : reboot issued", false, "RESUME DRAIN"},
		{"DOWN+DRAIN+REBOOT_ISSUED", "DOWN", "new kernel : reboot issued", false, ""},
		{"DOWN+REBOOT_ISSUED", "", "new kernel : reboot issued", false, "DRAIN"},
		{"DOWN+NOT_RESPONDING", "", "Not responding since the flood", false, "DRAIN"},
		{"DOWN", "", "\"two\"\nlines, \"quoted\"", false, "DRAIN"},
	} {
		t.Run(c.state+" "+c.reason, func(t *testing.T) {
			n := newNode(t)
			n.set("state", c.state+"\n")
			n.set("next", c.next)
			n.set("reason", c.reason)
			n.set("miss", "")
			n.mustDrain(deviceError)
			n.wantUpdates(c.updates)
			n.set("state", "IDLE+DRAIN\n")
			n.check(healthyHost(), 5, 15)
			if c.isOurs {
				n.wantReason(deviceError.Reason)
				n.wantUpdates(c.updates + " RESUME")
			} else {
				n.wantReason(c.reason)
				n.wantUpdates(c.updates)
			}
		})
	}
}

func TestOurDrainOutlastsARebootThatWouldEndIt(t *testing.T) {
	n := newNode(t)
	n.mustDrain(deviceError)
	n.set("state", "DOWN+DRAIN+REBOOT_ISSUED\n")
	n.set("reason", deviceError.Reason+" : reboot issued")
	n.mustDrain(deviceError)
	n.wantUpdates("DRAIN")
	n.set("next", "RESUME")
	n.mustDrain(deviceError)
	n.wantUpdates("DRAIN RESUME DRAIN")
}

func TestResumesAfterAReboot(t *testing.T) {
	for _, reason := range []string{
		deviceError.Reason,
		deviceError.Reason + " : reboot issued",
		deviceError.Reason + " : Not responding",
		deviceError.Reason + " : reboot issued : reboot timed out : Not responding",
		"reboot issued", // after two reboots under Slurm 21.08
	} {
		t.Run(reason, func(t *testing.T) {
			n := newNode(t)
			n.mustDrain(deviceError)
			n.check(healthyHost(), 1)
			n.set("reason", reason)
			n.set("state", "DOWN+DRAIN+REBOOT_ISSUED\n")
			n.checkInBoot("second", healthyHost(), 12)
			n.set("state", "IDLE+DRAIN\n")
			n.checkInBoot("second", healthyHost(), 21) // The check in the first boot does not count.
			n.wantUpdates("DRAIN")
			n.checkInBoot("second", healthyHost(), 22)
			n.wantUpdates("DRAIN RESUME")
		})
	}
}

func TestAReasonThatTwoRebootsReplacedStaysSomeoneElses(t *testing.T) {
	n := newNode(t)
	n.mustDrain(deviceError)
	n.set("reason", "new fans : reboot issued")
	n.mustDrain(deviceError)
	n.set("reason", "reboot issued")
	n.check(healthyHost(), 0, 30)
	n.wantUpdates("DRAIN")
}

func TestADrainThatRelease020RecordedIsResumed(t *testing.T) {
	n := newNode(t)
	n.set("state", "IDLE+DRAIN\n")
	n.set("reason", deviceError.Reason)
	n.set(drainFile, `{"reason":"IPU 0 failed: device-error: x","finding":"device-error","address":"0000:24:00.0",`+
		`"healthy_since":"1970-01-01T00:01:00Z"}`)
	n.check(healthyHost(), 20, 29)
	n.wantUpdates("")
	n.check(healthyHost(), 30)
	n.wantUpdates("RESUME")
}

func TestTheNextCheckSendsAFailedResetThatTheControllerMissed(t *testing.T) {
	for _, file := range []string{"state", "refuse"} {
		n := newNode(t)
		n.set(file, "unreadable\n")
		if n.Drain(t.Context(), failedReset) == nil {
			t.Error("the drain gave no error")
		}
		n.check(healthyHost(), 0)
		n.set("state", "IDLE\n")
		if err := os.RemoveAll(filepath.Join(n.StateDir, "refuse")); err != nil {
			t.Fatal(err)
		}
		n.check(healthyHost(), 5, 30)
		n.wantReason(failedReset.Reason)
		n.set("state", "IDLE\n") // An administrator resumes it.
		n.check(healthyHost(), 35)
		n.wantUpdates("DRAIN")
	}
}

func TestTheReasonFollowsAnIPUsDrain(t *testing.T) {
	n := newNode(t)
	for _, reason := range []string{"it must pass a repair", "it has failed 3 times", "it has failed 3 times"} {
		n.mustDrain(Cause{Reason: reason, Finding: devicemgr.Drained, Address: address})
		n.wantReason(reason)
	}
	n.wantUpdates("DRAIN DRAIN")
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
		"a second line":   func(n testNode, _ *devicemgr.Host) { n.set("reason", deviceError.Reason+"\nkeep out") },
		"added words":     func(n testNode, _ *devicemgr.Host) { n.set("reason", deviceError.Reason+" : mine : reboot issued") },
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

func TestAFaultBetweenTwoChecksPutsOffTheResume(t *testing.T) {
	drained := Cause{Reason: "IPU 0 failed: drained: x", Finding: devicemgr.Drained, Address: address}
	for cause, minutes := range map[Cause][]int{deviceError: {1, 30}, drained: {1}} {
		n := newNode(t)
		n.mustDrain(cause)
		host := healthyHost()
		host.Devices[0].LastFault = time.Now()
		n.check(host, minutes...)
		n.wantUpdates("DRAIN")
		host.Devices[0].LastFault = time.Now().Add(-11 * time.Minute)
		n.check(host, minutes[len(minutes)-1])
		n.wantUpdates("DRAIN RESUME")
	}
}

func TestResumesOnceTheLostCardIsForgotten(t *testing.T) {
	const gone driver.Address = "0000:25:00.0"
	n := newNode(t)
	n.mustDrain(Cause{Reason: "IPU 1 failed: lost: x", Finding: devicemgr.Lost, Address: gone})
	host := healthyHost()
	n.check(host, 1, 20)
	n.wantUpdates("DRAIN")
	host.Record.Vacated = []driver.Address{gone}
	n.check(host, 21, 31)
	n.wantUpdates("DRAIN RESUME")
}

// A slow controller can keep one script in the lock for longer than the others wait.
func TestAScriptWithoutTheLockKeepsTheDrainOurs(t *testing.T) {
	usualWait := lockWait
	t.Cleanup(func() { lockWait = usualWait })
	n := newNode(t)
	unlock, _ := n.lock(t.Context())
	lockWait = time.Millisecond
	n.mustDrain(deviceError)
	n.wantUpdates("DRAIN")

	// The holder has recorded a new reason, which has not reached the controller yet.
	next := Cause{Reason: "IPU 0 failed: lost: x", Finding: devicemgr.Lost, Address: address}
	n.save(drainRecord{Cause: next})
	n.mustDrain(deviceError)
	n.check(healthyHost(), 0)
	n.set("reason", next.Reason)
	unlock()
	lockWait = usualWait

	n.check(healthyHost(), 1, 11)
	n.wantUpdates("DRAIN RESUME")
}
