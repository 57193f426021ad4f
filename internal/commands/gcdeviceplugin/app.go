// Package gcdeviceplugin is the gc-device-plugin command. It reads the flags, and package kubelet does the work.
package gcdeviceplugin

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/cdi"
	"example.com/gctools/internal/schedulers/kubelet"
	"example.com/gctools/telemetry/allocation"
)

const podResourcesSocket = "pod-resources/kubelet.sock"

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-device-plugin",
		Usage:     "offer the IPUs to Kubernetes pods",
		UsageText: "gc-device-plugin [--resource-name NAME] [--monitor] [--cdi]",
		Description: `It registers with the kubelet of this node. A container gets the device nodes of its IPUs, and their
addresses in GC_IPUS. An IPU is withdrawn while it is failed, being reset, or held outside Kubernetes.
To install it on a cluster, use kubectl apply -k on the folder deploy/kubernetes.

Examples:
  gc-device-plugin --monitor
  gc-device-plugin --resource-name c600.graphcore.ai/ipu`,
		Flags:  slices.Concat(flags(), cli.HostFlags()),
		Action: run,
	}
}

func flags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{
			Name: "resource-name", Value: kubelet.DefaultResourceName, Usage: "offer the IPUs as the resource `NAME`",
		},
		&urfave.BoolFlag{
			Name: "monitor", Usage: "set GCDA_MONITOR=1 in containers, so that the SDK measures power and temperature",
			DefaultText: "monitor_jobs in the settings file",
		},
		&urfave.BoolFlag{
			Name: "cdi", Usage: "hand over CDI devices rather than device nodes; the container runtime must support CDI",
		},
		&urfave.StringFlag{
			Name: "cdi-dir", TakesFile: true, DefaultText: filepath.Dir(cdi.Path) + ", below --root",
			Usage: "with --cdi, write the CDI spec in `DIR`",
		},
		&urfave.StringFlag{
			Name: "kubelet-dir", TakesFile: true, DefaultText: kubelet.DefaultDir + ", below --root",
			Usage: "find kubelet.sock in `DIR`, or in DIR/device-plugins",
		},
		&urfave.StringFlag{
			Name: "pod-resources", TakesFile: true, DefaultText: podResourcesSocket + ", beside device-plugins",
			Usage: "ask the kubelet at `SOCKET` which IPUs each Kubernetes pod has, for the history",
		},
		&urfave.StringFlag{
			Name: "ask-kubelet", TakesFile: true,
			Usage: "only print which IPUs the kubelet offers and has given out, by its pod-resources `SOCKET`",
		},
	}
}

func run(c *urfave.Context) error {
	err := checkFlags(c)
	if err != nil {
		return err
	}
	if c.IsSet("ask-kubelet") {
		return askKubelet(c)
	}
	// By default the Go runtime uses more memory on a host with many cores, and lets 4 MiB of garbage pile up.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)
	h, err := cli.OpenHost(c)
	if err != nil {
		return err
	}

	options := kubelet.Options{
		ResourceName: c.String("resource-name"),
		Conceal:      h.Conceal,
		Log:          slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)),
	}
	options.Dir, err = kubeletDir(c, h.Root)
	if err != nil {
		return errors.Join(err, h.Close())
	}
	options.PodResourcesSocket = cmp.Or(c.String("pod-resources"), filepath.Join(options.Dir, "..", podResourcesSocket))
	if c.Bool("cdi") {
		dir := folder(c, "cdi-dir", h.Root, filepath.Dir(cdi.Path))
		options.CDIPath = filepath.Join(dir, filepath.Base(cdi.Path))
	}

	options.Log.Info("Starting gc-device-plugin", "version", cli.Version(), "host", h.Name, "backend", h.Description.Name)
	return h.FollowSettings(c.Context, options.Log, func(ctx context.Context, current *host.Host) error {
		options.Monitor = current.Settings.MonitorsJobs()
		if c.IsSet("monitor") {
			options.Monitor = c.Bool("monitor")
		}
		options.Allocations = current.AllocationWriter(allocation.Kubernetes)
		watcher := current.Watch(ctx)
		defer watcher.Close()
		return kubelet.New(watcher, current.Manager.Nodes, options).Run(ctx)
	})
}

// askKubelet is for gc-card repair, which then need not link gRPC.
func askKubelet(c *urfave.Context) error {
	account, err := kubelet.Ask(c.Context, c.String("ask-kubelet"))
	if err != nil {
		return err
	}
	return cli.PrintJSON(c.App.Writer, account)
}

// resourceName is the form of Kubernetes' extended resources: a DNS name, a slash, and a name of up to 63 characters.
var resourceName = regexp.MustCompile(
	`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/[[:alnum:]]([-_.[:alnum:]]{0,61}[[:alnum:]])?$`)

func checkFlags(c *urfave.Context) error {
	name := c.String("resource-name")
	if !resourceName.MatchString(name) || strings.Contains(name, "kubernetes.io/") {
		return cli.ExitUsage.Errorf("--resource-name takes DOMAIN/NAME outside kubernetes.io, such as %s, not %q",
			kubelet.DefaultResourceName, name)
	}
	if c.IsSet("cdi-dir") && !c.Bool("cdi") {
		return cli.ExitUsage.Errorf("--cdi-dir needs --cdi")
	}
	for _, flag := range []string{"kubelet-dir", "cdi-dir"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return cli.ExitUsage.Errorf("--%s is empty; give a folder, or leave the flag out", flag)
		}
	}
	return cli.NoOperands(c)
}

// folder returns the flag's value, or else the default below the root.
func folder(c *urfave.Context, flag, root, defaultDir string) string {
	if c.IsSet(flag) {
		return c.String(flag)
	}
	return filepath.Join(root, defaultDir)
}

// kubeletDir returns the folder for device plugins. The flag may also name the kubelet's own folder above it.
func kubeletDir(c *urfave.Context, root string) (string, error) {
	dir := folder(c, "kubelet-dir", root, kubelet.DefaultDir)
	for _, candidate := range []string{filepath.Join(dir, "device-plugins"), dir} {
		info, err := os.Stat(candidate)
		if err == nil && info.IsDir() {
			return candidate, nil
		}
	}
	return "", cli.ExitFailed.Errorf("cannot find the kubelet's folder %s; start the kubelet, or name it with --kubelet-dir", dir)
}
