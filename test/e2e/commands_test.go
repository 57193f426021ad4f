package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/gctools/test/hosttree"
)

// waitLimit limits a wait for something that is about to happen. Only a failing test reaches it.
const waitLimit = time.Minute

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits": exits,
	"await": await,
	"json":  jsonIs,
	"host":  writeHost,
	"ipu":   changeIPU,
	"pod":   changePod,
}

// exits CODE COMMAND... runs a command and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// [!] await PATTERN COMMAND... runs a command again and again until its output matches, or no longer does.
func await(ts *testscript.TestScript, negated bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(waitLimit); time.Now().Before(deadline); <-poll.C {
		_ = ts.Exec(args[1], args[2:]...) // the command may fail until its output matches
		if pattern.MatchString(ts.ReadFile("stdout")) != negated {
			return
		}
	}
	ts.Fatalf("gave up waiting for %s", args[0])
}

// [!] json PATH VALUE checks a value of the JSON in stdout. PATH is keys and indices with dots between, and
// "length" is an array's. A string's VALUE has no quotes, and that of a key that is not there is "absent".
func jsonIs(ts *testscript.TestScript, negated bool, args []string) {
	value := json.RawMessage(ts.ReadFile("stdout"))
	if !json.Valid(value) {
		ts.Fatalf("stdout is not one JSON document")
	}
	for step := range strings.SplitSeq(args[0], ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		index, notIndex := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil && object[step] != nil:
			value = object[step]
		case json.Unmarshal(value, &array) == nil && array != nil && step == "length":
			value = json.RawMessage(strconv.Itoa(len(array)))
		case notIndex == nil && index < len(array):
			value = array[index]
		default:
			value = json.RawMessage("absent")
		}
	}
	got := strings.Join(strings.Fields(string(value)), "")
	if value[0] == '"' {
		ts.Check(json.Unmarshal(value, &got))
	}
	if (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

// hosts holds each running script's host.
var hosts sync.Map

// host [-board C2] [-ipus N] [-hwmon] writes a Linux host like a real one, and sets GC_ROOT. Its SDK is in root/sdk,
// and GC_SDK_BIN names it. With -tests, it has the vendor's test tools too.
//
// host -simple takes the same flags, and writes a simple host with no SDK. With -sdk or -pod N it also writes
// stand-ins for the SDK to $WORK/sdk, which do not follow changes to the host.
func writeHost(ts *testscript.TestScript, _ bool, args []string) {
	options := hosttree.Options{Others: 3, Processes: 3}
	flags := flag.NewFlagSet("host", flag.ContinueOnError)
	flags.StringVar(&options.Board, "board", "", "")
	flags.IntVar(&options.IPUs, "ipus", 0, "")
	flags.BoolVar(&options.Hwmon, "hwmon", false, "")
	flags.BoolVar(&options.Simple, "simple", false, "")
	withSDK := flags.Bool("sdk", false, "")
	testTools := flags.Bool("tests", false, "")
	podIPUs := flags.Int("pod", 0, "")
	ts.Check(flags.Parse(args))

	host := hosttree.Write(ts.MkAbs("root"), options)
	hosts.Store(ts, host)
	ts.Setenv("GC_ROOT", host.Root)
	sdk := host.SDK
	if *withSDK || *podIPUs > 0 {
		sdk = hosttree.WriteSDK(ts.MkAbs("sdk"), append(host.Inventory(), hosttree.PodInventory(*podIPUs)...))
	}
	if sdk != nil {
		ts.Setenv("GC_SDK_BIN", sdk.Dir)
		host.WaitForSDK()
	}
	if *testTools {
		sdk.AddTestTools()
	}
}

// ipu ID CHANGE changes an IPU of the script's host. CHANGE is one of: set FILE VALUE, sensor FILE VALUE,
// hold PID [CGROUP [COMMAND]], hold-unmonitored (the same, without GCDA_MONITOR=1), end PID, bind [DRIVER], remove,
// insert, silence, hang, port FILE VALUE (of its root port), report ATTRIBUTE VALUE (of the SDK), unlist, list.
func changeIPU(ts *testscript.TestScript, _ bool, args []string) {
	stored, _ := hosts.Load(ts)
	host := stored.(*hosttree.Host)
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		return n
	}
	// An argument may use Go's escapes, such as \n and \xff.
	arg := func(i int) string {
		if i >= len(args) {
			return ""
		}
		text, err := strconv.Unquote(`"` + args[i] + `"`)
		ts.Check(err)
		return text
	}
	switch ipu := host.IPUs[number(args[0])]; args[1] {
	case "set":
		ipu.Set(arg(2), arg(3))
	case "sensor":
		ipu.Set(ipu.Sensor(arg(2)), arg(3))
	case "port":
		ipu.SetAtRootPort(arg(2), arg(3))
	case "report":
		ipu.Report(arg(2), arg(3))
	case "unlist":
		ipu.SetListed(false)
	case "list":
		ipu.SetListed(true)
	case "hold", "hold-unmonitored":
		ipu.Hold(hosttree.Process{PID: number(arg(2)), Cgroup: arg(3), Command: arg(4), Unmonitored: args[1] != "hold"})
	case "end":
		host.End(number(arg(2)))
	case "bind":
		ipu.Bind(arg(2))
	case "remove":
		ipu.Remove()
	case "insert":
		ipu.Insert()
	case "silence":
		ipu.Silence()
	case "hang":
		ts.Defer(ipu.Hang("config"))
	default:
		ts.Fatalf("unknown change %q", args[1])
	}
}
