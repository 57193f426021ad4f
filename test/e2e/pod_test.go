package e2e

import (
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// pods holds each running script's IPU-POD.
var pods sync.Map

// changePod is the script command pod. It numbers IPUs and machines from 0 over the whole IPU-POD.
//
//	pod new IPUS HOST...                     writes each host to $WORK/HOST, names the controller, and goes on the first
//	pod on HOST                              points GC_ROOT and GC_SDK_BIN at a host
//	pod create NAME FIRST SIZE               or create-fixed, for a partition that is not reconfigurable
//	pod delete NAME
//	pod hold HOST PID IPU[,IPU]... [CGROUP]  the host need not be one of those that were written
//	pod end HOST PID
//	pod cut-off MACHINE                      or reconnect
//	pod report IPU ATTRIBUTE VALUE
func changePod(ts *testscript.TestScript, _ bool, args []string) {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		return n
	}
	stored, _ := pods.Load(ts)
	switch pod, _ := stored.(*hosttree.Pod); args[0] {
	case "new":
		writePod(ts, number(args[1]), args[2:])
	case "on":
		goOnHost(ts, args[1])
	case "create":
		pod.Create(args[1], number(args[2]), number(args[3]))
	case "create-fixed":
		pod.CreateFixed(args[1], number(args[2]), number(args[3]))
	case "delete":
		pod.Delete(args[1])
	case "hold":
		var ipus []int
		for ipu := range strings.SplitSeq(args[3], ",") {
			ipus = append(ipus, number(ipu))
		}
		pod.Hold(args[1], hosttree.Process{PID: number(args[2]), Cgroup: strings.Join(args[4:], "")}, ipus...)
	case "end":
		pod.End(args[1], number(args[2]))
	case "cut-off", "reconnect":
		pod.CutOff(number(args[1]), args[0] == "cut-off")
	case "report":
		pod.Report(number(args[1]), args[2], args[3])
	default:
		ts.Fatalf("unknown change %q", args[0])
	}
}

func writePod(ts *testscript.TestScript, ipus int, names []string) {
	pod := hosttree.NewPod(ipus)
	pods.Store(ts, pod)
	for _, name := range names {
		pod.AddHost(ts.MkAbs(name), name).WaitForSDK()
	}
	ts.Setenv(sdk.ControllerVariable, hosttree.Controller)
	goOnHost(ts, names[0])
}

func goOnHost(ts *testscript.TestScript, name string) {
	ts.Setenv("GC_ROOT", ts.MkAbs(name))
	ts.Setenv("GC_SDK_BIN", ts.MkAbs(name+"/sdk"))
}
