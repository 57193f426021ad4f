package gcslurm

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/slurm"
	"example.com/gctools/internal/words"
)

const confinementWarning = "Slurm before 23.02 schedules these IPUs but confines nothing: any job can open any of them"

var (
	resourceName = regexp.MustCompile(`^\w+$`)
	nodeList     = regexp.MustCompile(`^[\w.,\[\]-]*$`)
)

// printGres prints gres.conf, with the lines for slurm.conf as comments.
func printGres(c *urfave.Context) error {
	if err := cli.NoOperands(c); err != nil {
		return err
	}
	if !resourceName.MatchString(c.String("gres")) {
		return cli.ExitUsage.Errorf("--gres takes a name such as ipu, not %q", c.String("gres"))
	}
	if !nodeList.MatchString(c.String("nodes")) {
		return cli.ExitUsage.Errorf("--nodes takes a list such as ipu-[01-08], not %q", c.String("nodes"))
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()
	snapshot, err := host.Snapshot(c.Context)
	if err != nil {
		return err
	}
	state := snapshot.Host
	if len(state.Devices) == 0 {
		return host.NoIPUs(&state)
	}
	cli.NoteFindings(c, &state)
	if err := cli.RequireSDK(&state); err != nil { // The order of the lines depends on its answer.
		return err
	}
	if state.Has(devicemgr.MissingDevices) {
		return cli.ExitFailed.Errorf("a gres.conf made now would lack the missing IPUs")
	}
	text, err := gresConf(c, host, &state)
	if err != nil {
		return err
	}
	if host.Simulated {
		cli.NoteSimulated(c, host.Name)
	}
	if state.NoGroups != "" {
		cli.Note(c, "neighbouring indices need not be linked IPUs, since %s", state.NoGroups)
	}
	cli.Note(c, "%s", confinementWarning)
	_, err = fmt.Fprint(c.App.Writer, text)
	return err
}

func gresConf(c *urfave.Context, host *cli.Host, state *devicemgr.Host) (string, error) {
	var sockets slurm.Sockets
	if !host.Simulated {
		sockets = slurm.ReadSockets(host.Root)
	}
	resource := c.String("gres")
	devices := slurm.InLinkOrder(state)
	shortName := words.ShortHostName(host.Name)

	var text strings.Builder
	fmt.Fprintf(&text, "# gres.conf, made by gc-slurm gres. Keep the order: it makes linked IPUs neighbours.\n")
	fmt.Fprintf(&text, "# %s.\n", confinementWarning)
	if len(sockets) == 0 {
		fmt.Fprintf(&text, "# The processors' layout was not found, so compare the cores with slurmd -C.\n")
	}
	fmt.Fprintf(&text, "# Add to slurm.conf, and to the node's line there:\n#   GresTypes=%s\n", resource)
	fmt.Fprintf(&text, "#   NodeName=%s Gres=%s\n", cmp.Or(c.String("nodes"), shortName), nodeGres(resource, devices))
	for _, d := range devices {
		files, err := host.Manager.Nodes(d)
		if err != nil {
			return "", err
		}
		filesKey := "MultipleFiles"
		if len(files) == 1 { // Slurm refuses MultipleFiles with one file.
			filesKey = "File"
		}
		var line []string
		add := func(key, value string) {
			if value != "" {
				line = append(line, key+"="+value)
			}
		}
		add("NodeName", c.String("nodes"))
		add("Name", resource)
		add("Type", slurm.TypeOf(d))
		add(filesKey, strings.Join(files, ","))
		add("Cores", sockets.Cores(d.CPUs))
		if resource == slurm.GPUResource {
			add("Flags", "no_gpu_env") // Otherwise jobs get CUDA_VISIBLE_DEVICES and the like.
		}
		fmt.Fprintln(&text, strings.Join(line, " "))
	}
	return text.String(), nil
}

// nodeGres returns the Gres of a NodeName line, such as "ipu:c600:8". The devices of each type are neighbours.
func nodeGres(resource string, devices []*devicemgr.Device) string {
	var items []string
	count := 0
	for i, d := range devices {
		count++
		if i+1 < len(devices) && slurm.TypeOf(devices[i+1]) == slurm.TypeOf(d) {
			continue
		}
		name := strings.TrimSuffix(resource+":"+slurm.TypeOf(d), ":")
		items = append(items, fmt.Sprintf("%s:%d", name, count))
		count = 0
	}
	return strings.Join(items, ",")
}
