package jobexec

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	shell = "/bin/sh"

	// sweepTime is how long systemd or Slurm may take to get to the witness, when they signal a job's processes one by one.
	sweepTime = 30 * time.Millisecond
	// witnessMemory is how long a signal that only the witness got is remembered, and how long it may take to answer.
	witnessMemory = time.Second
)

// A groupWitness tells a signal that was sent to the whole process group, such as Ctrl-C or Slurm's scancel, from one
// that was sent to this process alone. The kernel does not say which it was. The witness is an idle shell in the same
// group, which prints the number of each signal that it gets. It answers a line with 0, after any such numbers.
type groupWitness struct {
	shell   *exec.Cmd
	in      io.Writer
	printed chan sighting
	seen    []sighting // not yet matched with a signal of our own
	matched sighting   // the last that was, and when
}

type sighting struct {
	signal syscall.Signal
	time   time.Time
}

// startGroupWitness returns nil if there is no shell. Every signal then seems to be for this process alone.
func startGroupWitness(signals []syscall.Signal) *groupWitness {
	var script strings.Builder
	script.WriteString("for n in PIPE PROF RTMIN; do command trap '' $n; done\n") // these are not passed on
	for _, sig := range signals {
		fmt.Fprintf(&script, "trap 'echo %d; s=1' %[1]d\n", sig)
	}
	// A signal makes read fail, as the end of the input does.
	script.WriteString(`while :; do s=; if read -r _; then echo 0; elif [ -z "$s" ]; then exit; fi; done`)

	// The script is in the environment, so that ps shows a short line.
	cmd := exec.Command(shell, "-c", `eval "$WATCH_SIGNALS"`)
	cmd.Env = []string{"WATCH_SIGNALS=" + script.String()}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil || withNoSignalBlocked(cmd.Start) != nil {
		return nil
	}
	w := &groupWitness{shell: cmd, in: in, printed: make(chan sighting, 64)}
	go w.read(out)
	w.catchUp() // its traps are set once it answers
	return w
}

func (w *groupWitness) read(out io.Reader) {
	defer close(w.printed)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if number, err := strconv.Atoi(lines.Text()); err == nil {
			w.printed <- sighting{syscall.Signal(number), time.Now()}
		}
	}
}

// alsoGot reports whether the group got a signal that this process has just got.
func (w *groupWitness) alsoGot(sig syscall.Signal) bool {
	if w == nil {
		return false
	}
	// timeout(1) signals its child and then the group, which a program on its own sees as one signal.
	isRepeat := sig == w.matched.signal && time.Since(w.matched.time) < sweepTime
	if w.match(sig) || isRepeat {
		return true
	}
	time.Sleep(sweepTime)
	return w.match(sig)
}

func (w *groupWitness) match(sig syscall.Signal) bool {
	oldest := time.Now().Add(-witnessMemory)
	w.catchUp()
	w.seen = slices.DeleteFunc(w.seen, func(s sighting) bool { return s.time.Before(oldest) })
	i := slices.IndexFunc(w.seen, func(s sighting) bool { return s.signal == sig })
	if i >= 0 {
		w.seen = slices.Delete(w.seen, i, i+1)
		w.matched = sighting{sig, time.Now()}
	}
	return i >= 0
}

// catchUp collects every signal that the witness has got so far.
func (w *groupWitness) catchUp() {
	if _, err := io.WriteString(w.in, "\n"); err != nil {
		return // it has been killed
	}
	tooLate := time.After(witnessMemory)
	for {
		select {
		case s := <-w.printed:
			if s.signal == 0 {
				return
			}
			w.seen = append(w.seen, s)
		case <-tooLate:
			return
		}
	}
}

func (w *groupWitness) stop() {
	if w != nil {
		_ = w.shell.Process.Kill() // it may have ended already
		_ = w.shell.Wait()         // how it ended does not matter
	}
}
