package devicemgr

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/internal/reset"
)

// resetTargets is like SelectToChange, and "" is every IPU.
func (h *Host) resetTargets(list string) ([]Target, error) {
	if list == "" {
		return h.Targets()[:len(h.Devices)], nil
	}
	return h.SelectToChange(list)
}

// SelectToChange is like Select, but it refuses ids that may have shifted.
func (h *Host) SelectToChange(list string) ([]Target, error) {
	targets, err := h.Select(list)
	cause := h.whyIDsMayHaveShifted()
	if cause != "" && slices.ContainsFunc(targets, func(t Target) bool { return t.ByID }) {
		return nil, fmt.Errorf("%w: ids may have shifted, since %s; name the IPUs by address, as gc-info lists them",
			ErrSelection, cause)
	}
	return targets, err
}

func (h *Host) whyIDsMayHaveShifted() string {
	for _, finding := range h.Findings {
		if finding.Code == MissingDevices || finding.Code == SDKUnavailable {
			return finding.Message
		}
	}
	for i := range h.Devices {
		d := &h.Devices[i]
		if d.Contact == Absent {
			return string(d.Address) + " is missing"
		}
		if h.Sources.SDK != nil && !d.InSDK && (!d.Up() || d.MissedBySDK) {
			return "the SDK has lost " + string(d.Address)
		}
	}
	return ""
}

// addTasks makes a task of each device that the request wants reset, and returns the tasks of each target.
func (p *ResetPlan) addTasks(request ResetRequest, targets []Target) [][]*reset.Task {
	byAddress := map[driver.Address]*reset.Task{}
	for _, device := range Flatten(targets) {
		options, wanted := request.optionsFor(&device)
		if wanted {
			task := p.newTask(&device, options)
			byAddress[device.Address] = task
			p.tasks = append(p.tasks, task)
		} else if inService := device.WithoutDrains(); inService.Health != OK {
			p.Unhelped = append(p.Unhelped, inService)
		}
	}
	slices.SortFunc(p.tasks, func(a, b *reset.Task) int { return a.IPU.ID - b.IPU.ID })

	groups := make([][]*reset.Task, len(targets))
	for i, target := range targets {
		for _, device := range target.Devices {
			if task := byAddress[device.Address]; task != nil {
				groups[i] = append(groups[i], task)
			}
		}
	}
	return groups
}

// optionsFor says how a device is to be reset, and whether it is to be reset at all.
func (r ResetRequest) optionsFor(d *Device) (driver.ResetOptions, bool) {
	options := r.ResetOptions
	if !r.Unhealthy {
		return options, true
	}
	bySDK := cmp.Or(options.Method, driver.MethodSDK) == driver.MethodSDK
	if d.Has(SDKLost) {
		return options, !bySDK // The SDK's tool has no id for it.
	}
	if d.Has(NeedsParityInit) && bySDK {
		options.Parity = true
		return options, true
	}
	return options, d.Has(DeviceError) || d.Has(Unresponsive) || d.Has(PCIeFatal)
}

// NeedsReset reports whether the device has a finding that the default method could fix, and with which options.
func (d *Device) NeedsReset() (driver.ResetOptions, bool) {
	return ResetRequest{Unhealthy: true}.optionsFor(d)
}

func (p *ResetPlan) newTask(d *Device, options driver.ResetOptions) *reset.Task {
	t := &reset.Task{IPU: p.host.state.IPUs[d.Address], Options: options, Reaches: []driver.Address{d.Address}}
	t.Reset, t.Unfit = p.host.PlanReset(d.Device, options)
	if t.Unfit != nil {
		return t
	}
	if t.Reset.Method == driver.MethodSDK && p.Host.SDKError() != "" {
		t.Unfit = driver.FixSDKOrUseOtherMethod.Errorf("%w: %s, so its id for the device is not known",
			driver.ErrUnsupported, p.Host.SDKError())
		return t
	}
	t.Unfit = p.host.manager.locker.Check(d.Address)
	mayBeReset := t.Unfit == nil && (d.Contact != Absent || d.Resetting) // Another reset may bring it back.
	if t.Reset.WholePartition && mayBeReset {
		for _, other := range p.Host.Devices {
			if other.Address != d.Address && other.Partition == d.Partition {
				t.Reaches = append(t.Reaches, other.Address)
			}
		}
	} else if t.Reset.WholeCard && mayBeReset {
		t.Reaches = append(t.Reaches, p.Host.cardMates(d)...)
	}
	return t
}

// cardMates returns the other IPUs of a device's board. If those are not known, it returns all that could be.
func (h *Host) cardMates(d *Device) []driver.Address {
	var mates []driver.Address
	for i := range h.Devices {
		other := &h.Devices[i]
		couldBe := d.matesUnknown() && other.matesUnknown() && other.PCIDevice == d.PCIDevice
		if other.Address != d.Address && other.Contact != Absent && (other.Card == d.Card || couldBe) {
			mates = append(mates, other.Address)
		}
	}
	return mates
}

// matesUnknown reports whether the IPU shares its board with another IPU, and it is not known which.
func (d *Device) matesUnknown() bool {
	return d.CardShare < 1 || driver.ModelWithID(d.PCIDevice).TwoFunctions && d.Card == string(d.Address)
}
