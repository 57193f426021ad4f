package gcinfo

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/vendorfmt"
)

func printListing(r *request) error {
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	present := snapshot.Host
	present.Devices = snapshot.Present()
	if len(present.Devices) == 0 {
		return r.host.NoIPUs(&present)
	}
	if present.AllPartitions && r.devices == "" {
		return cmp.Or(vendorfmt.ListingOfPartitions(r.out, &present, !r.Bool("no-headers")), cli.RequireSDK(&present))
	}
	targets := present.Targets()
	if r.devices != "" {
		targets, err = present.Select(r.devices)
		if err != nil {
			return err
		}
	}
	return vendorfmt.Listing(r.out, &present, targets, !r.Bool("no-headers"))
}

func printCount(r *request) error {
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	devices := snapshot.Present()
	if r.devices != "" {
		devices, err = r.chosenFrom(snapshot)
		if err != nil {
			return err
		}
	}
	if sdk := snapshot.Sources.SDK; len(devices) == 0 && sdk != nil && sdk.Error != "" && !sdk.Empty {
		return cli.ExitFailed // An IPU-POD may have IPUs that were not counted. NoteHost has said why.
	}
	_, err = fmt.Fprintln(r.out, len(devices))
	if err == nil && snapshot.AllPartitions {
		return cli.RequireSDK(&snapshot.Host)
	}
	return err
}

func printArch(r *request) error {
	snapshot, err := r.listing()
	if err != nil {
		return err
	}
	devices, err := r.chosenFrom(snapshot)
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	var archs []string
	for i := range devices {
		d := &devices[i]
		if d.Arch == "" && d.Contact != devicemgr.Absent {
			unknown := cli.ExitUnsupported.Errorf("the model of %s (PCI device %s) is known only to the SDK; see --sdk-bin",
				d, d.PCIDevice)
			return cmp.Or(cli.RequireSDK(&snapshot.Host), unknown)
		}
		if d.Arch != "" && !slices.Contains(archs, d.Arch) {
			archs = append(archs, d.Arch)
		}
	}
	if len(archs) == 0 {
		return fmt.Errorf("%s is %w: %s", &devices[0], driver.ErrLost, devices[0].ContactReason)
	}
	for _, arch := range archs {
		if _, err := fmt.Fprintln(r.out, arch); err != nil {
			return err
		}
	}
	return nil
}

func printClock(r *request) error {
	return r.eachDevice(func(d *devicemgr.Device) error {
		if reason := d.Missing[driver.ClockHertz]; reason != "" {
			cli.Note(r.Context, "no clock for %s: %s", d, reason)
		}
		_, err := fmt.Fprintln(r.out, fields.Must(string(driver.ClockHertz)).Styled(d))
		return err
	})
}

func printDeviceInfo(r *request) error {
	return r.eachDevice(func(d *devicemgr.Device) error { return vendorfmt.DeviceInfo(r.out, d) })
}

func (r *request) eachDevice(show func(*devicemgr.Device) error) error {
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	cli.NoteHost(r.Context, snapshot)
	for i := range devices {
		if err := show(&devices[i]); err != nil {
			return err
		}
	}
	return cli.RequireSDK(&snapshot.Host)
}
