package gccard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/repair"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/jobexec"
	"example.com/gctools/internal/schedulers/slurm"
	"example.com/gctools/internal/words"
)

// This file finds the schedulers that give out the host's IPUs. Any sign of one counts, since an IPU is skipped if a
// scheduler cannot be asked, and would be reset under a job if one were overlooked.

const (
	scontrolTimeout = 10 * time.Second
	kubeletSocket   = "/var/lib/kubelet/pod-resources/kubelet.sock"
	pluginName      = "gc-device-plugin"
)

// schedulerFlags have the variables of gc-slurm.
func schedulerFlags() []urfave.Flag {
	setting := func(name, variable, value, usage string) urfave.Flag {
		return &urfave.StringFlag{
			Name: name, EnvVars: []string{variable}, Value: value, Usage: usage, Category: "Slurm and Kubernetes:",
		}
	}
	return []urfave.Flag{
		setting("node", "SLURMD_NODENAME", "", "this host is the Slurm node `NAME`, if that is not its short name"),
		setting("scontrol", "SCONTROL", "scontrol", "ask Slurm with this `PROGRAM`"),
		setting("gres", "GRES", "ipu", "the resource has this `NAME` in gres.conf"),
		setting("gres-conf", "GRES_CONF", "", "read `FILE`, not the gres.conf beside slurm.conf"),
		setting("jobs-dir", "JOBS_DIR", slurm.DefaultNotesDir, "gc-slurm keeps the running jobs' IPUs in `DIR`"),
		setting("kubelet-socket", "KUBELET_SOCKET", kubeletSocket, "ask the kubelet's pod resources API at `SOCKET`"),
	}
}

func findSchedulers(c *urfave.Context, h *cli.Host, node *slurm.Allocations) []repair.Scheduler {
	found := []repair.Scheduler{jobexec.Claims{Queue: jobexec.QueueOf(h.Host)}}
	if node != nil {
		found = append(found, node)
	}
	socket := pathOnHost(c, h, "kubelet-socket")
	if c.IsSet("kubelet-socket") || !h.Simulated && (mayExist(socket) || schedulers.IsRunning(h.Root, pluginName)) {
		found = append(found, kubelet{socket})
	}
	return found
}

// pathOnHost returns the flag's value, or else its default below the root.
func pathOnHost(c *urfave.Context, h *cli.Host, flag string) string {
	if c.IsSet(flag) {
		return c.String(flag)
	}
	return filepath.Join(h.Root, c.String(flag))
}

func mayExist(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// findSlurm returns nil if the host is no Slurm node. A simulated one is a node only if a flag says so.
func findSlurm(c *urfave.Context, h *cli.Host) *slurm.Allocations {
	shortName := words.ShortHostName(h.Name)
	gresConf := func() (string, error) {
		if path := c.String("gres-conf"); path != "" {
			return path, nil
		}
		return slurm.FindGresConf(os.Getenv("SLURM_CONF"), cmp.Or(h.Root, "/"))
	}
	node := &slurm.Allocations{
		Lookup: slurm.Lookup{
			Scontrol: slurm.Scontrol{Path: c.String("scontrol"), Timeout: scontrolTimeout},
			Node:     cmp.Or(c.String("node"), shortName), Resource: c.String("gres"), GresConf: gresConf,
		},
		Notes: slurm.Notes{Dir: pathOnHost(c, h, "jobs-dir"), UID: -1},
	}
	if c.IsSet("scontrol") || c.IsSet("gres-conf") {
		return node
	}
	if h.Simulated {
		return nil
	}
	configured, _ := node.Configured() // Most hosts have no gres.conf, and slurmd does not start with a bad one.
	if len(configured) > 0 || mayExist(node.Notes.Dir) || schedulers.IsRunning(h.Root, "slurmd") {
		return node
	}
	return nil
}

// tellSlurm lets the health check resume a node that was drained for the failed reset of an IPU that is now repaired.
func tellSlurm(c *urfave.Context, h *cli.Host, node *slurm.Allocations, report *repair.Report) {
	drainer := slurm.Drainer{
		Node: node.Node, StateDir: h.StateDir, Log: func(format string, args ...any) { cli.Note(c, format, args...) },
	}
	for _, ipu := range report.IPUs {
		if ipu.Result == repair.Repaired {
			drainer.NoteRepair(context.WithoutCancel(c.Context), ipu.Address)
		}
	}
}

// A kubelet is asked through the gc-device-plugin beside this command, since only that links gRPC.
type kubelet struct{ socket string }

func (k kubelet) ask(ctx context.Context) (schedulers.KubeletAccount, error) {
	var account schedulers.KubeletAccount
	self, err := os.Executable()
	if err != nil {
		return account, err
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), pluginName), "--ask-kubelet="+k.socket)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return account, errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	err = json.Unmarshal(output, &account)
	return account, err
}

func (k kubelet) CheckNotGiven(ctx context.Context, d *devicemgr.Device) error {
	account, err := k.ask(ctx)
	if slices.Contains(account.Given, d.Address) {
		return fmt.Errorf("%w: the kubelet has given it to a Kubernetes pod", driver.ErrBusy)
	}
	return err
}

func (k kubelet) CheckWithdrawn(ctx context.Context, d *devicemgr.Device) error {
	account, err := k.ask(ctx)
	if slices.Contains(account.Offered, d.Address) {
		return fmt.Errorf("%w: the kubelet still offers it to Kubernetes pods", driver.ErrBusy)
	}
	return err
}
