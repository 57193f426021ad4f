package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/jobexec"
	"example.com/gctools/test/hosttree"
)

// Each question makes the exporter look at the host, which would hide what the history misses without one. So these
// lives are apart from the others.
func TestEveryCommandAgreesAtEveryStep(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/4, 1); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				l := newLife(t, seed)
				watched := l.openHost(host.Options{SDKBin: l.tree.SDK.Dir})
				defer watched.Close()
				watcher := watched.Watch(t.Context())
				defer watcher.Close()
				l.live(lifeLength/3, troublesWhileUp, func() {
					l.compareCommands()
					s, err := watcher.Look(t.Context(), driver.Current)
					l.check(err)
					l.checkVerdicts("a command that keeps watching", &s.Host)
				})
			})
		})
	}
}

// openHost opens the host as a command does.
func (l *life) openHost(options host.Options) *host.Host {
	options.Root = l.tree.Root
	options.StateDir = l.stateDir
	options.Ask = l.askExporter
	options.Clock = l.clock
	h, err := host.Open(options)
	l.check(err)
	return h
}

// askExporter stands for the socket, on which virtual time cannot wait.
func (l *life) askExporter(ctx context.Context, question host.Question) (received host.Answer, err error) {
	if l.exporter == nil {
		return received, socket.ErrAbsent
	}
	answer, err := l.exporter.host.Answer(ctx, socket.Peer{}, question)
	if err != nil {
		return received, err
	}
	encoded, err := json.Marshal(answer)
	l.check(err)
	return received, json.Unmarshal(encoded, &received)
}

// compareCommands checks what each command would go by against the truth, and so against the others.
func (l *life) compareCommands() {
	for _, command := range []struct {
		name    string
		options host.Options
	}{
		{"a command", host.Options{SDKBin: l.tree.SDK.Dir}},
		{"a command with --fresh", host.Options{SDKBin: l.tree.SDK.Dir, Fresh: true}},
		{"a command without an SDK", host.Options{}},
	} {
		h := l.openHost(command.options)
		s, err := h.Snapshot(l.t.Context())
		l.check(err)
		l.checkVerdicts(command.name, &s.Host)
		if !command.options.Fresh {
			l.checkReset(command.name, h, &s.Host)
		}
		l.check(h.Close())
	}
}

// holderOf returns the job that holds an IPU, or nil.
func (l *life) holderOf(ipu *hosttree.IPU) *job {
	for _, j := range l.attachedJobs() {
		if slices.Contains(j.ipus, ipu) {
			return j
		}
	}
	return nil
}

func deviceAt(state *devicemgr.Host, address driver.Address) *devicemgr.Device {
	i := slices.IndexFunc(state.Devices, func(d devicemgr.Device) bool { return d.Address == address })
	if i < 0 {
		return &devicemgr.Device{}
	}
	return &state.Devices[i]
}

// checkVerdicts checks gc-info's "available", and what Slurm, Kubernetes and gc-run exec make of the same state.
func (l *life) checkVerdicts(name string, state *devicemgr.Host) {
	free := 0
	for _, ipu := range l.tree.IPUs {
		d := deviceAt(state, ipu.Address)
		j := l.holderOf(ipu)
		l.checkDrain(name, d, l.cards[ipu.ID])
		isFree := j == nil && !l.removed[ipu.ID] && !d.Has(devicemgr.Drained)
		isOutsideSlurm := j != nil && !strings.Contains(j.cgroup, "slurmstepd")
		if isFree {
			free++
		}
		if d.Available != isFree || schedulers.Slurm.HeldOutside(d) != isOutsideSlurm ||
			schedulers.Kubernetes.HeldOutside(d) != (j != nil) {
			l.t.Errorf("%v: to %s, %s is %s and %s; it is held by %v", time.Now().UTC(), name, ipu.Address, d.Health, d.Use, j)
		}
	}
	if jobexec.Fits(state, 1) != (free > 0) || jobexec.Fits(state, 3) != (free >= 3) {
		l.t.Errorf("%v: to gc-run exec as %s, it does not seem that %d IPUs are free", time.Now().UTC(), name, free)
	}
}

// checkReset checks that gc-reset has the same ids, and would not reset a busy IPU even with --force.
func (l *life) checkReset(name string, h *host.Host, state *devicemgr.Host) {
	request := devicemgr.ResetRequest{Force: true}
	request.Method = driver.MethodPCI
	plan, err := h.Manager.PlanReset(l.t.Context(), request)
	l.check(err)
	for _, result := range plan.Preview() {
		d := deviceAt(state, result.Address)
		if d.ID != result.ID || d.Use == driver.Busy && result.Result == devicemgr.Planned {
			l.t.Errorf("%v: to %s, %s is %s; to gc-reset, it is %+v", time.Now().UTC(), name, d, d.Use, result)
		}
	}
}
