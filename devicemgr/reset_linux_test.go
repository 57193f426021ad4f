package devicemgr_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// A rig is a Linux host whose driver is played by the test.
type rig struct {
	*hosttree.Host
	t        *testing.T
	stateDir string
	// onCall, if set, answers the driver's calls first. mailbox is run as the card resets.
	onCall  func(request uint) error
	mailbox func()
	kernel  pcie.Kernel
}

const callMailbox = 0xC008ED1F

func newRig(t *testing.T, ipus int) *rig {
	r := &rig{Host: hosttree.Write(t.TempDir(), hosttree.Options{IPUs: ipus}), t: t, stateDir: t.TempDir()}
	play := r.PlayKernel()
	r.kernel = func(node *os.File, request uint, argument unsafe.Pointer) error {
		if r.onCall != nil {
			if err := r.onCall(request); err != nil {
				return err
			}
		}
		if request == callMailbox {
			(*[2]*[5]uint32)(argument)[1][0] = 0x40780000
			if r.mailbox != nil {
				r.mailbox()
			}
		}
		return play(node, request, argument)
	}
	return r
}

// manager returns a new one, as another process would have.
func (r *rig) manager() *devicemgr.Manager {
	backend := pcie.New(pcie.Options{Root: r.Root, Kernel: r.kernel})
	r.t.Cleanup(func() { backend.Close() })
	return devicemgr.New(backend, devicemgr.Options{LockDir: r.Root + "/run/lock", StateDir: r.stateDir})
}

func (r *rig) plan(request devicemgr.ResetRequest) *devicemgr.ResetPlan {
	if request.Method == "" {
		request.Method = driver.MethodC600
	}
	return must(r.manager().PlanReset(r.t.Context(), request))
}

func (r *rig) reset(request devicemgr.ResetRequest) []devicemgr.ResetResult {
	return r.plan(request).Run(r.t.Context())
}

// expectResults compares each result with "RESULT" or "RESULT: part of its message".
func expectResults(t *testing.T, results []devicemgr.ResetResult, want ...string) {
	t.Helper()
	if !slices.EqualFunc(results, want, func(got devicemgr.ResetResult, want string) bool {
		result, part, _ := strings.Cut(want, ": ")
		return string(got.Result) == result && strings.Contains(got.Message, part)
	}) {
		t.Errorf("got %+v, want %q", results, want)
	}
}

func TestResetKeepsOthersOut(t *testing.T) {
	r := newRig(t, 2)
	late := r.plan(devicemgr.ResetRequest{Devices: "0", Kill: true, Force: true})
	r.mailbox = func() {
		r.mailbox = nil
		backend := pcie.New(pcie.Options{Root: r.Root, Kernel: r.kernel})
		if _, err := backend.Attach(t.Context(), r.IPUs[0].Address); !errors.Is(err, driver.ErrBusy) {
			t.Errorf("a job's attach: %v", err)
		}
		expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0-1"}), "refused: another gc-reset", "ok")
		expectResults(t, late.Run(t.Context()), "refused: another gc-reset")

		r.IPUs[0].Silence()
		expectSurvey(t, r.manager(), "0@20:resetting 1@21")
		r.IPUs[0].Set("config", "\x95\x1d")
		r.IPUs[0].Set("current_link_speed", "16.0 GT/s PCIe")
		r.IPUs[0].Set("current_link_width", "8")
	}
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0"}), "ok")
	expectSurvey(t, r.manager(), "0@20 1@21")
}

func TestOneOfManyResetsWins(t *testing.T) {
	const rivals = 6
	r := newRig(t, 1)
	r.stateDir = "/nonexistent/\x00" // the lock must not depend on it
	var plans []*devicemgr.ResetPlan
	for range rivals {
		plans = append(plans, r.plan(devicemgr.ResetRequest{Devices: "0"}))
	}
	results := make(chan []devicemgr.ResetResult)
	proceed := make(chan struct{})
	r.mailbox = func() { <-proceed }
	for _, plan := range plans {
		go func() { results <- plan.Run(t.Context()) }()
	}
	for range rivals - 1 {
		expectResults(t, <-results, "refused: another gc-reset")
	}
	close(proceed)
	expectResults(t, <-results, "ok")
}

func TestWatchersNeverHinderAReset(t *testing.T) {
	r := newRig(t, 1)
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watcher := r.manager()
	must(watcher.Survey(ctx))
	watching.Go(func() {
		for ctx.Err() == nil {
			watcher.Host()
		}
	})
	for range 30 {
		expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0"}), "ok")
	}
}

func TestAHeldNodeIsNeverOpened(t *testing.T) {
	r := newRig(t, 2)
	r.onCall = func(uint) error {
		t.Error("the driver was called")
		return syscall.EBUSY
	}
	plan := r.plan(devicemgr.ResetRequest{Devices: "2", Force: true}) // the pair
	expectResults(t, plan.Preview(), "planned", "planned")
	r.IPUs[1].Hold(hosttree.Process{PID: 5_000_000})
	expectResults(t, plan.Run(t.Context()), "refused: includes IPU 1", "refused: held by python3")
}

func TestWhatTheAttachSays(t *testing.T) {
	for errno, want := range map[syscall.Errno][2]string{
		syscall.EBUSY:  {"refused: busy", "refused: busy"},
		syscall.EACCES: {"refused: not permitted", "refused: not permitted"},
		syscall.ENOTTY: {"refused: needs it attached", "ok: could not be attached"},
		syscall.EIO:    {"refused: needs it attached", "ok: could not be attached"},
		syscall.ENODEV: {"refused: needs it attached", "ok: could not be attached"},
	} {
		r := newRig(t, 1)
		r.onCall = func(uint) error { return errno }
		for i, method := range []driver.Method{driver.MethodC600, driver.MethodPCI} {
			request := devicemgr.ResetRequest{Devices: "0", Force: true, ResetOptions: driver.ResetOptions{Method: method}}
			expectResults(t, r.reset(request), want[i])
		}
	}
}

func TestVerification(t *testing.T) {
	for want, change := range map[string]func(*hosttree.IPU){
		"failed: does not answer":                     (*hosttree.IPU).Silence,
		"failed: not on the PCI bus":                  (*hosttree.IPU).Remove,
		"failed: no kernel driver":                    func(ipu *hosttree.IPU) { ipu.Bind("") },
		"failed: down from 16 GT/s x4 to 16 GT/s x2":  func(ipu *hosttree.IPU) { ipu.Set("current_link_width", "2") },
		"failed: down from 16 GT/s x4 to 2.5 GT/s x4": func(ipu *hosttree.IPU) { ipu.Set("current_link_speed", "2.5 GT/s") },
		"failed: risen from 7 to 8":                   func(ipu *hosttree.IPU) { ipu.Set("aer_dev_fatal", "TOTAL_ERR_FATAL 1") },
		"ok":                                          func(*hosttree.IPU) {},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 1)
			r.IPUs[0].Set("current_link_width", "4") // what was wrong before is not the reset's doing
			r.IPUs[0].Set("aer_dev_correctable", "TOTAL_ERR_COR 7")
			r.mailbox = func() { change(r.IPUs[0]) }
			results := r.reset(devicemgr.ResetRequest{Devices: "0", Timeout: 2 * time.Second})
			expectResults(t, results, want)
			if (results[0].Remedy == "") != (want == "ok") {
				t.Errorf("the next step is %q", results[0].Remedy)
			}
		})
	}
}

func TestAResetThatHangs(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	unstick := make(chan struct{})
	defer close(unstick)
	r.mailbox = func() { <-unstick }
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0", Timeout: 2 * time.Second}), "failed: did not end within 2s")

	// While it is stuck it keeps others out, and hides nothing.
	r.IPUs[0].Silence()
	expectSurvey(t, r.manager(), "0@20:lost")
	r.End(os.Getpid())
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0"}), "refused: another gc-reset")
}

func TestAnInterruptBeginsNothingMore(t *testing.T) {
	for _, devices := range []string{"0-3", "6"} { // one by one, and as a group
		r := newRig(t, 4)
		ctx, interrupt := context.WithCancel(t.Context())
		r.mailbox = interrupt
		expectResults(t, r.plan(devicemgr.ResetRequest{Devices: devices}).Run(ctx), "ok", "skipped", "skipped", "skipped")
		if entries, _, _ := resetlog.History(r.stateDir); len(entries) != 1 || entries[0].Result != resetlog.OK {
			t.Errorf("the log has %+v", entries)
		}
	}
}

func TestWaitingDelaysNoOtherDevice(t *testing.T) {
	r := newRig(t, 2)
	r.IPUs[0].Hold(hosttree.Process{PID: 5_000_000})
	r.mailbox = sync.OnceFunc(func() { r.End(5_000_000) }) // the holder leaves only once the idle one is being reset
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0,1", Wait: time.Hour}), "ok", "ok")
}

// startHolder starts a real process that has the IPUs' nodes open, and shows it in the host's /proc.
func (r *rig) startHolder(script string, ipus ...*hosttree.IPU) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", script+"; echo; while :; do read -r line; done")
	for _, ipu := range ipus {
		node := must(os.Open(r.Root + ipu.Node))
		defer node.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, node)
	}
	must(cmd.StdinPipe())
	ready := must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	must(ready.Read(make([]byte, 1)))
	pid := strconv.Itoa(cmd.Process.Pid)
	if err := os.Symlink("/proc/"+pid, r.Root+"/proc/"+pid); err != nil {
		r.t.Fatal(err)
	}
	return cmd
}

func TestKill(t *testing.T) {
	r := newRig(t, 3)
	meek := r.startHolder(":", r.IPUs[0])
	stubborn := r.startHolder("trap '' TERM", r.IPUs[1])
	bystander := r.startHolder(":", r.IPUs[2])
	for id, c := range []struct {
		holder *exec.Cmd
		grace  time.Duration
		end    string
	}{{meek, time.Hour, "signal: terminated"}, {stubborn, time.Millisecond, "signal: killed"}} {
		results := r.reset(devicemgr.ResetRequest{Devices: strconv.Itoa(id), Kill: true, Grace: c.grace})
		expectResults(t, results, "ok")
		if err := c.holder.Wait(); fmt.Sprint(err) != c.end {
			t.Errorf("holder %d ended with %v", id, err)
		}
		entries, _, _ := resetlog.History(r.stateDir)
		if killed := entries[id].Killed; len(killed) != 1 || killed[0].PID != c.holder.Process.Pid {
			t.Errorf("the log names %v", killed)
		}
	}

	// Nobody dies for a reset that something else prevents.
	r.IPUs[1].Bind("vfio-pci")
	order := []driver.Address{r.IPUs[1].Address, r.IPUs[2].Address, r.IPUs[0].Address}
	backend := pcie.New(pcie.Options{Root: r.Root, Kernel: r.kernel})
	manager := devicemgr.New(backend, devicemgr.Options{LockDir: r.Root + "/run/lock", Order: order})
	request := devicemgr.ResetRequest{Devices: "3", Kill: true, ResetOptions: driver.ResetOptions{Method: driver.MethodPCI}}
	plan := must(manager.PlanReset(t.Context(), request))
	expectResults(t, plan.Run(t.Context()), "refused: virtual machine", "refused: includes IPU 1")
	if err := bystander.Process.Signal(syscall.SIGALRM); err != nil || fmt.Sprint(bystander.Wait()) != "signal: alarm clock" {
		t.Errorf("the bystander ended with %v", bystander.ProcessState)
	}
}

// withSDK returns a new manager that asks the host's SDK.
func (r *rig) withSDK() *devicemgr.Manager {
	backend := pcie.New(pcie.Options{Root: r.Root, Kernel: r.kernel, SDK: sdk.New(r.SDK.Dir, nil)})
	r.t.Cleanup(func() { backend.Close() })
	return devicemgr.New(backend, devicemgr.Options{StateDir: r.stateDir, SDKTimeout: time.Minute})
}

func TestTheSDKsSilenceIsNoEvidence(t *testing.T) {
	for _, c := range []struct {
		attach error
		force  bool
		want   string
	}{
		{nil, false, "ok"},
		{syscall.EIO, false, "refused: not known to be idle: it could not be attached"},
		{syscall.EIO, true, "ok"},
	} {
		r := newRig(t, 1)
		r.Put("proc/self", "") // with no pid 1 beside it, this is how hidepid looks
		r.onCall = func(uint) error { return c.attach }
		plan := must(r.withSDK().PlanReset(t.Context(), devicemgr.ResetRequest{Devices: "0", Force: c.force}))
		if use := plan.Host.Devices[0].Use; use != driver.Idle {
			t.Errorf("it shows as %s", use)
		}
		expectResults(t, plan.Run(t.Context()), c.want)
	}
}

func TestACardThatIsBeingResetIsNotLostToTheSDK(t *testing.T) {
	r := newRig(t, 2)
	watcher := r.withSDK()
	r.mailbox = func() {
		r.IPUs[1].SetListed(false)
		expectSurvey(t, watcher, "0@20 1@21:resetting")
		r.IPUs[1].SetListed(true)
	}
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "1"}), "ok")
	if got := summary(watcher.Host()); got != "0@20 1@21" {
		t.Errorf("before the SDK is asked again, the host is %q", got)
	}
}

func TestANeighboursErrorFailsNoReset(t *testing.T) {
	r := newRig(t, 1)
	r.mailbox = func() {
		r.IPUs[0].SetAtRootPort("aer_dev_fatal", "TOTAL_ERR_FATAL 1")
		r.IPUs[0].SetAtRootPort("current_link_width", "4")
	}
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0"}), "ok")
}

func TestNoSerialResetOverlapsOneThatHangs(t *testing.T) {
	t.Parallel()
	for _, devices := range []string{"0-3", "6"} { // one by one, and as a group
		r := newRig(t, 4)
		unstick := make(chan struct{})
		defer close(unstick)
		r.mailbox = func() { <-unstick }
		const refused = "refused: the reset of IPU 0 (0000:20:00.0) has not ended"
		results := r.reset(devicemgr.ResetRequest{Devices: devices, Timeout: 2 * time.Second})
		expectResults(t, results, "failed: did not end", refused, refused, refused)
	}
}

func TestKillWithNoGraceGivesTheDefault(t *testing.T) {
	r := newRig(t, 1)
	holder := r.startHolder("trap 'sleep 0.5; exit 0' TERM", r.IPUs[0]) // it needs a while to save its work
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0", Kill: true}), "ok")
	if err := holder.Wait(); err != nil {
		t.Errorf("the holder ended with %v", err)
	}
}

func TestPreviewRefusesWhatRunWould(t *testing.T) {
	_, manager := onSim(t, "c600x1") // with no folder for the lock
	plan := must(manager.PlanReset(t.Context(), devicemgr.ResetRequest{}))
	expectResults(t, plan.Preview(), "refused: cannot be locked")
	expectResults(t, plan.Run(t.Context()), "refused: cannot be locked")
}

func TestAnotherResetHidesNoLastingObstacle(t *testing.T) {
	r := newRig(t, 1)
	r.mailbox = func() {
		options := driver.ResetOptions{Method: driver.MethodPCI, Parity: true}
		expectResults(t, r.plan(devicemgr.ResetRequest{ResetOptions: options}).Preview(), "refused: unsupported")
	}
	expectResults(t, r.reset(devicemgr.ResetRequest{Devices: "0"}), "ok")
}
