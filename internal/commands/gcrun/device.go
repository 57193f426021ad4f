package gcrun

import (
	"cmp"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// deviceChoice is the devices that a run may use: those that -d names, or else any of the host's.
type deviceChoice struct {
	host  devicemgr.Host
	list  string             // as given to -d
	named []devicemgr.Device // nil without -d
}

func chooseDevices(c *urfave.Context, host *cli.Host) (*deviceChoice, error) {
	list, err := cli.Devices(c)
	if err != nil {
		return nil, err
	}
	surveyed, err := host.Snapshot(c.Context)
	if err != nil {
		return nil, err
	}
	if len(surveyed.Devices) == 0 {
		return nil, host.NoIPUs(&surveyed.Host)
	}
	chosen := &deviceChoice{host: surveyed.Host, list: list}
	if list == "" {
		return chosen, nil
	}
	targets, err := surveyed.Select(list)
	if err != nil {
		return nil, err
	}
	chosen.named = devicemgr.Flatten(targets)
	if ipus := c.Int("ipus"); ipus != 0 && ipus != len(chosen.named) {
		return nil, cli.ExitUsage.Errorf("--ipus is %d, and -d %s names %d", ipus, list, len(chosen.named))
	}
	return chosen, nil
}

// options says what to compile for. On a host with mixed cards, it picks a kind that has enough available devices.
func (ch *deviceChoice) options(ipus int) engine.Options {
	if ch.named != nil {
		return engine.Options{Target: targetOf(ch.named), IPUs: cmp.Or(ipus, len(ch.named))}
	}
	free := ch.host.IDs(func(d *devicemgr.Device) bool { return d.Available && d.MayUse() })
	all := ch.host.IDs(func(*devicemgr.Device) bool { return true })
	size := cmp.Or(ipus, 1)
	freeFirst := slices.Concat(ch.host.GroupsWithin(free, size), ch.host.GroupsWithin(all, size))
	var likeliest []devicemgr.Device
	for _, group := range freeFirst {
		likeliest = append(likeliest, *ch.host.Device(group.Members[0]))
	}
	return engine.Options{Target: targetOf(append(likeliest, ch.host.Devices...)), IPUs: ipus}
}

// targetOf returns the first architecture that is known among the devices, or else the newest.
func targetOf(devices []devicemgr.Device) tileasm.Target {
	for i := range devices {
		if target, err := tileasm.LookupTarget(devices[i].Arch); err == nil {
			return target
		}
	}
	return tileasm.IPU21
}

// check refuses, before anything is attached, an executable that the devices cannot run.
func (ch *deviceChoice) check(path string, executable *engine.Executable) error {
	if ch.named != nil && len(ch.named) != executable.IPUs() {
		return userfile.Errorf(path, 0,
			"it is for %d x %s, and -d %s names %d; name a group or a list of that size, or leave -d out",
			executable.IPUs(), executable.Target().Name, ch.list, len(ch.named))
	}
	built := executable.Target().Name
	compatible := func(d devicemgr.Device) bool { return d.Arch == "" || d.Arch == built }
	toCheck := ch.named
	if toCheck == nil && !slices.ContainsFunc(ch.host.Devices, compatible) {
		toCheck = ch.host.Devices
	}
	for _, device := range toCheck {
		if !compatible(device) {
			return userfile.Errorf(path, 0,
				"it is built for %s, and %s is %s; build it with --target %[3]s, or choose other devices",
				built, &device, device.Arch)
		}
	}
	return nil
}

func (ch *deviceChoice) attach(c *urfave.Context, host *cli.Host, e *engine.Executable) (*devicemgr.Lease, error) {
	wait := cli.Duration(c, "wait")
	return host.Manager.Attach(c.Context, devicemgr.Request{
		Devices: ch.list, IPUs: e.IPUs(), Arch: e.Target().Name, Wait: wait,
		OnWait: func(busy error) { cli.Note(c, "waiting for up to %v: %v", wait, busy) },
	})
}

// describeDevices names a lease's devices for a message.
func describeDevices(devices []devicemgr.Device) string {
	if len(devices) == 1 {
		return devices[0].String()
	}
	ids := make([]int, len(devices))
	for i := range devices {
		ids[i] = devices[i].ID
	}
	return "IPUs " + devicemgr.FormatIDs(ids)
}
