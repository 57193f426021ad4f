package jobexec

import (
	"io"
	"os/exec"
)

// A groupWitness tells a signal that was sent to the whole process group, such as Ctrl-C or Slurm's scancel, from one
// that was sent to this process alone. Go does not say who sent a signal. The witness is an idle cat in the same group,
// which any such signal kills before it can echo another byte.
type groupWitness struct {
	cat *exec.Cmd // nil if it could not be started
	in  io.WriteCloser
	out io.Reader
}

func startGroupWitness() *groupWitness {
	cat := exec.Command("/bin/sh", "-c", "ulimit -c 0; exec cat") // SIGQUIT must leave no core file
	cat.Env = []string{"PATH=/usr/bin:/bin"}
	in, inErr := cat.StdinPipe()
	out, outErr := cat.StdoutPipe()
	if inErr != nil || outErr != nil || cat.Start() != nil {
		return &groupWitness{}
	}
	w := &groupWitness{cat: cat, in: in, out: out}
	if !w.echoes() {
		w.stop()
	}
	return w
}

// wasSignalled reports whether the group has had a signal since the last call. Without a witness it returns false.
func (w *groupWitness) wasSignalled() bool {
	if w.cat == nil || w.echoes() {
		return false
	}
	w.stop()
	*w = *startGroupWitness()
	return true
}

func (w *groupWitness) echoes() bool {
	probe := []byte{'\n'}
	_, err := w.in.Write(probe)
	if err == nil {
		_, err = io.ReadFull(w.out, probe)
	}
	return err == nil
}

func (w *groupWitness) stop() {
	if w.cat != nil {
		_ = w.in.Close()
		_ = w.cat.Wait() // how it ended does not matter
		w.cat = nil
	}
}
