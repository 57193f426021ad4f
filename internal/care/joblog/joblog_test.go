package joblog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"example.com/gctools/driver"
)

// These logs are our own invention, in the forms that the frameworks' sources give.
const (
	torch    = "poptorch.poptorch_core.Error: In popart_compiler/source/Compiler.cpp:71: "
	held     = torch + "'poptorch_cpp_error': Failed to acquire 8 IPU(s)\n"
	parity   = torch + "'poplar_recoverable_runtime_error': CIUERRVR.IPUSOFTERR error on IPU 5\n"
	tooLarge = torch + "'poplar_graph_memory_allocation_error': Out of memory on tile 12\n"
	timeout  = torch + "'poplar_unrecoverable_runtime_error': still waiting for host sync after: 60 seconds\n"
	trap     = "InternalError: [Poplar][Execute engine] application_runtime_error: [Recovery action: IPU_RESET] " +
		"Tiles in excepted state\n"
	launcher = "subprocess.CalledProcessError: Command 'train' returned non-zero exit status 1.\n"
	step     = "step 1 loss 0.5\n"
)

var training = strings.Repeat(step, 2*deathLines)

func thrown(class, what string) string {
	return "terminate called after throwing an instance of '" + class + "'\n  what():  " + what + "\n"
}

func onRank(rank int, text string) string {
	var tagged string
	for line := range strings.Lines(text) {
		tagged += fmt.Sprintf("[1,%d]<stderr>:%s", rank, line)
	}
	return tagged
}

func read(t *testing.T, log string) *Cause {
	t.Helper()
	cause, err := Read(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	return cause
}

// verdict is the blame and the line, which is 0 if the log has no error.
func verdict(cause *Cause) string {
	if cause.Line == nil {
		return fmt.Sprint(cause.Blame, " 0")
	}
	return fmt.Sprint(cause.Blame, " ", *cause.Line)
}

func TestOneError(t *testing.T) {
	for _, c := range []struct{ log, want string }{
		{held, "busy 1"},
		{held + "No IPU detected in the system.\n", "setup 1"},
		{held + "No device found on the system with 8 IPUs: ask for fewer\n", "setup 1"},
		{"InternalError: Failed to attach to any of the device(s) with matching configs", "busy 1"},
		{parity, "hardware 1"},
		{step + tooLarge, "program 2"},
		{trap, "program 1"},
		{timeout, "unknown 1"},
		{thrown("poplar::application_runtime_error", "still waiting for host sync after: 9 seconds"), "unknown 1"},
		{thrown("poplar::unrecoverable_runtime_error", "Tiles in excepted state"), "hardware 1"},
		{thrown("poplar::unknown_runtime_error", "Tiles in excepted state"), "unknown 1"},
		{thrown("poplar::runtime_error", "Tiles in excepted state") + "    tile 4: INVALID_ADDRESS\n", "program 1"},
		{thrown("poplar::runtime_error", "HOST_LINK_DOWN"), "hardware 1"},
		{thrown("poplar::link_error", "undefined symbol: __runCodelet_Mine"), "program 1"},
		{thrown("poplar::brand_new_error", "the link is down and the memory is out"), "unknown 1"},
		{thrown("std::runtime_error", "Failed to acquire device Id 3"), "busy 1"},
		{thrown("std::runtime_error", "LINK_DOWN"), "unknown 1"},
		{"OSError: ./ops.so: undefined symbol: _ZN6poplar5GraphD1Ev", "setup 1"},
		{"ImportError: ./cv.so: undefined symbol: png_free", "unknown 1"},
		{"    " + parity, "hardware 1"},
		{`{"log":"` + strings.TrimSpace(tooLarge) + `\n","stream":"stderr"}`, "program 1"},
	} {
		if got := verdict(read(t, c.log)); got != c.want {
			t.Errorf("got %s, want %s, for\n%s", got, c.want, c.log)
		}
	}
}

func TestTextThatIsNoError(t *testing.T) {
	for _, log := range []string{
		"", "\n", "\x1b", "\x1b[", "[1,0]<stderr>:", "<",
		"Failed to acquire lock", "Failed to acquire 3 leases", "Relative Error: 0.1",
		"eth0: LINK_DOWN", "CUDA_ERROR_INVALID_ADDRESS_SPACE", "pcie_link_error: 0", "a MEMORY_ERROR on the host",
		`GCDA_OPTIONS={"errorList": "IPUSOFTERR"}`, "catching unrecoverable_runtime_error from now on",
		`    raise RuntimeError("Failed to acquire 4 IPU(s)")`,
		`[1,0]<stderr>:    if e.type == 'poplar_unrecoverable_runtime_error':`,
		` 3:     run()  # Out of memory on tile 0, with a larger batch`,
		`2027-01-02T03:10:04.1Z     assert "IPUSOFTERR error on IPU" not in output`,
		`--> 12     check("No IPU detected in the system")`,
		`+ grep -q 'partition is not ACTIVE'`,
	} {
		if cause := read(t, log); verdict(cause) != "unknown 0" || len(cause.Others) > 0 {
			t.Errorf("%q: got %+v", log, cause)
		}
	}
}

func TestSeveralErrors(t *testing.T) {
	const again = "Retrying in 10 s\n"
	for name, c := range map[string]struct{ log, want string }{
		"peers time out afterwards":       {onRank(1, parity) + onRank(0, timeout), "hardware 1"},
		"a peer's timeout is seen first":  {onRank(0, timeout) + onRank(1, parity), "hardware 2"},
		"peers wait for one that is busy": {onRank(1, held) + onRank(0, timeout), "busy 1"},
		"the first of two causes":         {tooLarge + parity, "program 1"},
		"the launcher complains":          {parity + launcher, "hardware 1"},
		"attached at the second try":      {held + step + timeout, "unknown 3"},
		"retried, and then too large":     {held + again + tooLarge, "program 3"},
		"retried, and then another's":     {held + again + step + "KeyError: 'x'\n", "unknown 4"},
		"retried until it gave up":        {held + again + held + again + held + launcher, "busy 5"},
		"recovered, and then a trap":      {parity + again + step + trap, "program 4"},
		"the retry cannot attach":         {parity + again + held, "hardware 1"},
		"not retried":                     {parity + "not retrying\n" + launcher, "hardware 1"},
		"another rank retries":            {onRank(0, parity) + onRank(1, again+launcher), "hardware 1"},
		"long before the time limit":      {parity + training + "*** JOB 7 ON n1 CANCELLED AT 03:10 ***\n", "unknown 2002"},
		"retried, and then trained":       {held + again + training, "unknown 0"},
		"the only error, long ago":        {parity + training, "hardware 1"},
		"interleaved": {
			"0: terminate called after throwing an instance of 'poplar::runtime_error'\n" +
				"1: terminate called after throwing an instance of 'poplar::runtime_error'\n" +
				"0:   what():  still waiting for host sync after: 300 seconds\n" +
				"1:   what():  Device 2 needs a parity init\n",
			"setup 2",
		},
	} {
		if got := verdict(read(t, c.log)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatElseIsTold(t *testing.T) {
	cause := read(t, held+held+parity+"Recovery action required: FULL_RESET\n"+training)
	if !cause.MayHaveGoneOn || !strings.Contains(cause.Remedy, "power cycle") {
		t.Errorf("got %+v", cause)
	}
	if len(cause.Others) != 1 || cause.Others[0].Blame != Busy || *cause.Others[0].Line != 1 {
		t.Errorf("got the others %+v", cause.Others)
	}
	cause = read(t, trap)
	if cause.MayHaveGoneOn || strings.Contains(cause.Remedy, "reset") || cause.Message != strings.TrimSpace(trap) {
		t.Errorf("got %+v", cause)
	}
}

// TestEveryKnownErrorIsFoundInAnyMess puts each error near the edge of a block, and spoils it as terminals and
// launchers do.
func TestEveryKnownErrorIsFoundInAnyMess(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		for _, p := range allPhrases() {
			if p.row == noRow || p.text == pythonError {
				continue
			}
			message := p.text
			if p.after != "" {
				message += "16" + p.after
			}
			if p.role == detail {
				message = "[Poplar][Load engine] " + message
			}
			var spoilt string
			for _, letter := range message {
				spoilt += string(letter) + pick("", "", "", "", "\x1b[1;31m", "\x1b(B\x1b[m", "[1,7]<stderr>:")
			}
			filler := pick(step, "step 1\r\n", " 40%|██ | 4/10\r", "\x00\xff\x1b\x07", "0.25, ", "\x1b[32mok\x1b[0m\n")
			before := strings.Repeat(filler, (blockSize-random.IntN(300))/len(filler)) + " "
			cause := read(t, before+spoilt+" "+strings.Repeat(filler, random.IntN(900)))

			want := fmt.Sprint(known[p.row].blame, " ", strings.Count(before, "\n")+1)
			isRight := verdict(cause) == want && cause.Meaning == known[p.row].meaning
			if !isRight || !strings.Contains(cause.Message, strings.TrimSpace(message)) {
				t.Fatalf("seed %d, %q after %q: got %s, %+v; want %s", seed, spoilt, filler, verdict(cause), cause, want)
			}
		}
	}
}

func TestAnyMixtureGivesPrintableText(t *testing.T) {
	pieces := append(Strings(), "\n", "\r", "\x1b]0;title\a", "\x1b[", "\u202e", "\x9b", "[1,0]<stderr>:", "7: ", "    '", "é")
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var log strings.Builder
		for range random.IntN(1 << random.IntN(15)) {
			log.WriteString(pieces[random.IntN(len(pieces))])
		}
		cause := read(t, log.String())
		for _, e := range append(cause.Others, cause.Error) {
			if strings.Map(driver.PrintableRune, e.Message) != e.Message || len(e.Message) > 2000 || e.Remedy == "" {
				t.Fatalf("seed %d: got %+v", seed, e)
			}
		}
	}
}

func TestSearchFindsWhatAPlainOneDoes(t *testing.T) {
	phrases := allPhrases()
	search := newSearch(phrases)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text []byte
		for range 20 {
			piece := phrases[random.IntN(len(phrases))].text
			text = append(text, piece[random.IntN(2):len(piece)-random.IntN(2)]...)
		}
		var got, want []string
		for h := range search.hits(text) {
			got = append(got, fmt.Sprint(h.start, h.text))
		}
		for _, p := range phrases {
			if len(p.text) < shortestPhrase {
				t.Fatalf("%q is too short to be found", p.text)
			}
			for at := range text {
				if p.after == "" && bytes.HasPrefix(text[at:], []byte(p.text)) {
					want = append(want, fmt.Sprint(at, p.text))
				}
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}
	}
}

func gzipped(t *testing.T, text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestEncodings(t *testing.T) {
	log := training + parity
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	if err != nil {
		t.Fatal(err)
	}
	for i, encoded := range []string{log, "\ufeff" + log, utf16, gzipped(t, log), gzipped(t, utf16)} {
		cause, err := Read(iotest.OneByteReader(strings.NewReader(encoded)))
		if err != nil || verdict(cause) != "hardware 2001" {
			t.Errorf("encoding %d: got %+v, %v", i, cause, err)
		}
	}
	for encoded, want := range map[string]string{gzipped(t, log)[:60]: "cut short", "\x28\xb5\x2f\xfd...": "zstdcat"} {
		if _, err := Read(strings.NewReader(encoded)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheManualNamesEveryKnownError(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/why-it-died.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range known {
		names := slices.Concat(e.phrases, e.types, e.codes)
		named := func(name string) bool { return bytes.Contains(manual, []byte(name)) }
		if e.blame != Unknown && !slices.ContainsFunc(names, named) {
			t.Errorf("the manual lacks %q", names)
		}
	}
}

func TestAProgressBarShowsThatAJobWentOn(t *testing.T) {
	bar := strings.Repeat("Epoch 3:  42% 17/40 [01:02<01:25]\r", 50_000) + "\n"
	if got := verdict(read(t, held+bar+"FileNotFoundError: no such file\n")); got != "unknown 3" {
		t.Errorf("with a later error: got %s", got)
	}
	if !read(t, held+bar).MayHaveGoneOn {
		t.Error("the job is not said to have gone on")
	}
}

func TestAMentionIsNoErrorAndALaterErrorIsShown(t *testing.T) {
	if got := verdict(read(t, "NOTE: if you see 'Out of memory on tile', lower the batch size\n")); got != "unknown 0" {
		t.Errorf("a mention gives %s", got)
	}
	if last := read(t, held+step+"KeyError: 'x'\n").Last; last == nil || last.Message != "KeyError: 'x'" {
		t.Errorf("the last error is %+v", last)
	}
}
