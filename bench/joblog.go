package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/gctools/internal/care/joblog"
)

const logSize = 1_000_000_000

// logKinds are made of lines in which each # becomes a number.
var logKinds = []struct {
	name  string
	lines []string
}{
	{"training under poprun", []string{
		"[1,0]<stdout>:2027-01-02 03:00:00,# INFO step # loss 0.# accuracy 0.# throughput # samples/sec\n",
		"[1,1]<stderr>:[03:00:00.#] [poptorch::python] [debug] Copying the weights of layer # to the device\n",
		"[1,2]<stderr>:Epoch 3:  42%|████▏     | #/# [01:02<01:25, 9.#it/s, loss=0.#]\r",
		"[1,3]<stdout>:Saving the checkpoint to /scratch/runs/#/checkpoint-#.pt\n",
	}},
	{"colour on each line", []string{
		"\x1b[32m03:00:00.#\x1b[0m | \x1b[1mINFO\x1b[0m | \x1b[36mtrain\x1b[0m - step \x1b[1;36m#\x1b[0m loss 0.#\n",
		"\x1b[2K\x1b[38;5;197m━━━━━━━━━━\x1b[0m\x1b[38;5;237m━━━━━\x1b[0m #/# \x1b[33m0:01:02\x1b[0m\r\n",
	}},
	{"a near miss on each line", []string{
		"WARNING Failed to acquire the lock on /scratch/cache/#, and will wait for it\n",
		"poplar::Engine: still waiting for the host's callback # after # ms\n",
		"Out of memory on the host is near: # MB of # MB in use; runtime_error count #\n",
		"Relative Error: 0.# INVALID_ADDRESSES=# poptorch_core.so [Poplar] instance of layer #\n",
	}},
	{"one line", []string{`{"step": #, "loss": 0.#, "grad_norm": #.#, "tokens": [#, #, #]}, `}},
}

const lastWords = "terminate called after throwing an instance of 'poplar::graph_memory_allocation_error'\n" +
	"  what():  Out of memory on tile 7: 700000 bytes used\n"

func benchJobLog(b *bench) {
	dir := b.dir()
	defer os.RemoveAll(dir)
	log := filepath.Join(dir, "job.log")
	patterns := filepath.Join(dir, "patterns")
	check(os.WriteFile(patterns, []byte(strings.Join(joblog.Strings(), "\n")), 0o644))
	// grep would stop at the first match if its output went to /dev/null.
	shell := func(script string) []string {
		return []string{"LC_ALL=C", "sh", "-c", script + ` >"$0.out"`, log, patterns, b.command("gc-jobs")[0]}
	}
	for i, kind := range logKinds {
		writeLog(log, kind.lines)
		ours := b.command("gc-jobs", "--log", log, "--json")
		checkBlame(ours, joblog.Program)
		b.compare("`--log`, 1 GB: "+kind.name, 3, ours, "`grep -F`", shell(`grep -acFf "$1" "$0"`)).atMost(2)
		b.report("Its peak memory", b.peakMemory(ours)).against("the limit", figure{50, "MiB"}).atMost(1)
		if i == 0 {
			piped := shell(`cat "$0" | "$2" --log -`)
			b.compare("The same from a pipe", 3, piped, "`grep -F`", shell(`cat "$0" | grep -acFf "$1"`)).atMost(2)
		}
	}
}

// writeLog writes a log that ends in an error. Its text repeats, but too seldom for a processor to learn it.
func writeLog(path string, lines []string) {
	const repeatSize = 10_000_000
	random := rand.New(rand.NewPCG(1, 0))
	var text bytes.Buffer
	for text.Len() < repeatSize {
		for i, part := range strings.Split(lines[random.IntN(len(lines))], "#") {
			if i > 0 {
				text.WriteString(strconv.Itoa(random.IntN(20_000)))
			}
			text.WriteString(part)
		}
	}
	file, err := os.Create(path)
	check(err)
	out := bufio.NewWriter(file)
	for range logSize / repeatSize {
		fmt.Fprintf(out, "%s", &text)
	}
	fmt.Fprint(out, lastWords)
	check(out.Flush())
	check(file.Sync()) // or else the kernel would write it while the commands are timed
	check(file.Close())
}

func checkBlame(command []string, want joblog.Blame) {
	output, err := prepare(command).Output()
	check(err)
	var document struct{ Cause joblog.Cause }
	check(json.Unmarshal(output, &document))
	if document.Cause.Blame != want {
		check(fmt.Errorf("gc-jobs --log blames %q, want %q", document.Cause.Blame, want))
	}
}
