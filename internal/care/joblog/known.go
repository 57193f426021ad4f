package joblog

import (
	"maps"
	"slices"
	"strings"
)

// A knownError is a row of the table.
type knownError struct {
	// phrases show the error wherever they stand. A # is a number.
	phrases []string
	// types are Poplar's names for it, which frameworks wrap in their own ways.
	types []string
	// codes are too common in other text to count outside an error of Poplar's.
	codes []string

	weight  weight
	blame   Blame
	meaning string
	remedy  string
}

// A weight says how well an error explains the others near it.
type weight int

const (
	foreign  weight = iota // not Poplar's, such as a launcher's complaint about its child
	attach                 // may come of a crash that left the IPUs held
	vague                  // may come of another process's death
	decisive               // comes of nothing else in the log
)

const (
	fixTheProgram = "fix the program; the same run will fail on any IPU"
	findTheCause  = "read the log around that line; if the same run works on other IPUs, test these with gc-diag"
)

// known has every error that gc-jobs knows. Of several rows that fit one error, the first counts. So particular
// messages come before Poplar's types, and those before errors of which we know only who raised them.
var known = []knownError{
	{
		phrases: []string{"IPUSOFTERR error on IPU"},
		codes:   []string{"IPUSOFTERR", "MEMORY_ERROR"},
		weight:  decisive, blame: Hardware,
		meaning: "an IPU's memory had a parity error",
		remedy:  "run the job again; if it comes back on the same IPU, test that with gc-diag",
	},
	{
		phrases: []string{"IPUoF Server unreachable", "Fabric error: connection not established"},
		weight:  decisive, blame: Hardware,
		meaning: "the host lost its connection to an IPU-Machine",
		remedy:  "check that machine and the network to it, restart it if need be, and run the job again",
	},
	{
		codes:  []string{"HOST_LINK_DOWN"},
		weight: decisive, blame: Hardware,
		meaning: "the link between the host and an IPU went down",
		remedy:  "run gc-info --doctor and gc-diag on the host, then run the job again",
	},
	{
		codes:  []string{"LINK_DOWN"},
		weight: decisive, blame: Hardware,
		meaning: "a link between two IPUs went down",
		remedy:  "check the IPU-Link cables, test the IPUs with gc-diag, and run the job again",
	},
	{
		phrases: []string{"needs a parity init"},
		weight:  decisive, blame: Setup,
		meaning: "an IPU's memory has no parity yet, as after a reboot",
		remedy:  "run gc-reset -p -d with that IPU's id, then run the job again",
	},
	{
		phrases: []string{"partition is not ACTIVE"},
		weight:  decisive, blame: Setup,
		meaning: "the IPU-POD's partition is not ready",
		remedy:  "run the job again when vipu list partitions shows it as ACTIVE",
	},
	{
		phrases: []string{"No IPU detected in the system", "no hardware IPU found", "No hardware IPU found"},
		weight:  decisive, blame: Setup,
		meaning: "the job could see no IPU",
		remedy: "run gc-info --doctor where the job runs; check that it asked its scheduler for IPUs, " +
			"that its container has the devices, and on an IPU-POD that it names a partition",
	},
	{
		phrases: []string{"No device found on the system with", "Could not find any IPU devices with"},
		weight:  decisive, blame: Setup,
		meaning: "the job asked for a number of IPUs that no device has",
		remedy:  "ask for a size that gc-info -l lists where the job runs, or give the job more IPUs",
	},
	{
		phrases: []string{"Out of memory on tile", "Cannot fit all variable data"},
		types:   []string{"graph_memory_allocation_error"},
		weight:  decisive, blame: Program,
		meaning: "the program does not fit in the IPU's memory",
		remedy:  "use a smaller batch or model, recompute activations, or spread the model over more IPUs",
	},
	{
		types:  []string{"stream_memory_allocation_error"},
		weight: decisive, blame: Program,
		meaning: "a stream between the host and the IPU is too large",
		remedy:  "send less in each step, with a smaller batch or fewer outputs",
	},
	{
		types:  []string{"graph_cycle_error"},
		weight: decisive, blame: Program,
		meaning: "the program's graph has a cycle",
		remedy:  fixTheProgram,
	},
	{
		phrases: []string{"undefined symbol: _ZN6poplar", "undefined symbol: _ZNK6poplar"},
		weight:  decisive, blame: Setup,
		meaning: "a library needs a function that the loaded Poplar lacks",
		remedy:  "enable the SDK that the library was built for, or build it again with this one",
	},
	{
		phrases: []string{"poplar::link_error'", "poplar_link_error'", "] link_error:"},
		codes:   []string{"undefined symbol"},
		weight:  decisive, blame: Program,
		meaning: "the linker could not put the program together; this is not about an IPU-Link",
		remedy:  "add the codelet or library that it lacks, built with the SDK that the job uses",
	},
	{
		// Releases of the SDK give this different types, so its type says nothing.
		phrases: []string{"still waiting for host sync after"},
		codes:   []string{"HOST_SYNC_TIMEOUT"},
		weight:  vague, blame: Unknown,
		meaning: "an IPU did not answer in time, which a long step, a dead peer or a faulty card can cause",
		remedy: "if a step can take that long, raise the engine option target.hostSyncTimeout; " +
			"otherwise read the other processes' logs, and test the IPUs with gc-diag",
	},
	{
		types:  []string{"unrecoverable_runtime_error"},
		weight: decisive, blame: Hardware,
		meaning: "Poplar met a fault that a reset will not cure",
		remedy:  "run the job on other IPUs; test these with gc-diag, and take out a bad one with gc-card drain",
	},
	{
		types:  []string{"recoverable_runtime_error"},
		weight: decisive, blame: Hardware,
		meaning: "Poplar met a fault that has probably passed",
		remedy:  "run the job again; if it comes back on the same IPUs, test them with gc-diag",
	},
	{
		codes:  []string{"FLOATING_POINT_INVALID_OPERATION", "FLOATING_POINT_DIVIDE_BY_ZERO", "FLOATING_POINT_OVERFLOW"},
		weight: decisive, blame: Program,
		meaning: "the program's arithmetic overflowed, divided by zero or made a NaN",
		remedy:  "check the data, the loss scaling and the learning rate, or turn off floating-point exceptions",
	},
	{
		types: []string{"application_runtime_error"},
		codes: []string{
			"TILE_MEMORY_BANK_CONFLICT", "INVALID_EXCHANGE_CONFIGURATION", "INVALID_ADDRESS", "INVALID_OPERAND",
			"INVALID_PROGRAM_COUNTER", "INVALID_INSTRUCTION",
		},
		weight: decisive, blame: Program,
		meaning: "the program did something wrong while it ran on the IPU",
		remedy:  "fix the program; look first for a NaN or an overflow, and at any codelet of your own",
	},
	{
		phrases: []string{
			"Failed to acquire # IPU", "Failed to acquire device Id",
			"Failed to attach to any of the device(s)", "Could not attach to requested device",
		},
		weight: attach, blame: Busy,
		meaning: "the job could not attach to its IPUs, most often because another process holds them",
		remedy: "gc-monitor shows who holds them; wait for them with gc-run exec --wait, " +
			"or run gc-info --doctor if they are idle",
	},
	{
		phrases: []string{"Tiles in excepted state"},
		weight:  vague, blame: Unknown,
		meaning: "a tile raised an exception, and the log does not say whether the program or the IPU caused it",
		remedy:  findTheCause,
	},
	{
		phrases: []string{"See poptorch_error.log for details"},
		weight:  vague, blame: Unknown,
		meaning: "PopTorch wrote the error to another file",
		remedy:  "run gc-jobs --log poptorch_error.log in the job's folder",
	},
	{
		types:  []string{"unknown_runtime_error", "system_runtime_error"},
		weight: vague, blame: Unknown,
		meaning: "Poplar itself does not say what went wrong",
		remedy:  findTheCause,
	},
	{
		phrases: sdkOpenings,
		weight:  vague, blame: Unknown,
		meaning: "the SDK raised an error that gc-jobs does not know",
		remedy:  findTheCause,
	},
	{
		phrases: otherOpenings,
		weight:  foreign, blame: Unknown,
		meaning: "this is not one of Poplar's errors",
		remedy:  "read the log around that line",
	},
}

// These begin an error, from C++, PopTorch or TensorFlow, or from elsewhere.
var (
	sdkOpenings = []string{
		"instance of 'poplar::", "instance of 'poputil::", "instance of 'popart::", "instance of 'GraphcoreDevice",
		"poptorch_core.Error:", "poptorch_core.RecoverableError:", "poptorch_core.UnrecoverableError:",
		"[poptorch::python] [critical]", "[Poplar][",
	}
	otherOpenings = []string{
		"after throwing an instance of", pythonError, "Segmentation fault", " CANCELLED AT ", "oom-kill event", "oom_kill event",
	}
)

// pythonError counts only at the end of a class's name, as in "ValueError: ".
const pythonError = "Error: "

// recoveries has what each of Poplar's recovery actions adds to a remedy. TensorFlow asks for one after a program's own
// fault too, so they say nothing about the blame.
var recoveries = map[string]string{
	"IPU_RESET":       "Poplar resets the IPU when it next loads a program",
	"LINK_RESET":      "Poplar asks for a reset of the IPU-Links first",
	"PARTITION_RESET": "Poplar asks for vipu reset partition first, which may end other jobs in that partition",
	"FULL_RESET":      "Poplar asks for a power cycle first",
}

// retries are the words in which a job says that it goes on after an error.
var retries = []string{"retrying", "Retrying", "will retry", "Will retry", "rying again", "restarting", "Restarting"}

// A phrase is a string to look for, and what it tells.
type phrase struct {
	text  string
	after string // if set, a number and then this must follow the text
	role  role
	row   int // of known, or noRow
}

var noRow = len(known)

type role int

const (
	opening   role = iota // begins an error
	statement             // is an error, with or without an opening
	detail                // counts only within an error of Poplar's
	what                  // begins the second line of a C++ error
	recovery
	retry
)

func allPhrases() []phrase {
	phrases := []phrase{{text: "what():", role: what, row: noRow}}
	add := func(role role, row int, texts ...string) {
		for _, text := range texts {
			text, after, _ := strings.Cut(text, "#")
			phrases = append(phrases, phrase{text, after, role, row})
		}
	}
	for row, e := range known {
		for _, text := range e.phrases {
			if slices.Contains(sdkOpenings, text) || slices.Contains(otherOpenings, text) {
				add(opening, row, text)
			} else {
				add(statement, row, text)
			}
		}
		for _, name := range e.types {
			add(statement, row, "poplar::"+name+"'", "poplar_"+name+"'", name+":")
		}
		add(detail, row, e.codes...)
	}
	add(recovery, noRow, slices.Sorted(maps.Keys(recoveries))...)
	add(retry, noRow, retries...)
	return phrases
}

// Strings returns all that Read looks for, so that a benchmark can give grep the same work.
func Strings() []string {
	var texts []string
	for _, p := range allPhrases() {
		texts = append(texts, p.text)
	}
	return texts
}
