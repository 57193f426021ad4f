package devicemgr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// A task is the reset of one device.
type task struct {
	batch   *batch
	device  Device
	reset   driver.Reset
	unfit   error            // why it cannot be reset, whoever has it
	reaches []driver.Address // the device, then the others that the method may disturb
	result  ResetResult
	begun   time.Time // when its intent was logged
}

// resetTargets is Select, but for refusing ids that may have shifted. With "" it is every IPU.
func (v *view) resetTargets(list string) ([]Target, error) {
	if list == "" {
		return v.Targets()[:len(v.Devices)], nil
	}
	targets, err := v.Select(list)
	if doubt := v.doubtAboutIDs(); doubt != "" && slices.ContainsFunc(targets, func(t Target) bool { return t.ByID }) {
		return nil, fmt.Errorf("%w: ids may have shifted, since %s; name the IPUs by address, as gc-info lists them",
			ErrSelection, doubt)
	}
	return targets, err
}

func (v *view) doubtAboutIDs() string {
	for _, finding := range v.Findings {
		if finding.Code == MissingDevices || finding.Code == SDKUnavailable {
			return finding.Message
		}
	}
	for i := range v.Devices {
		if d := &v.Devices[i]; d.Contact == Absent {
			return string(d.Address) + " is missing"
		} else if v.Sources.SDK != nil && !d.InSDK && (!d.Up() || d.MissedBySDK) {
			return "the SDK has lost " + string(d.Address)
		}
	}
	return ""
}

// gather makes a task of each device, and a batch of those that must be reset together: the members of a group,
// and devices whose resets reach the same IPU.
func (p *ResetPlan) gather(targets []Target) {
	tasks := map[driver.Address]*task{}
	for _, device := range Flatten(targets) {
		if options, wanted := p.optionsFor(&device); wanted {
			tasks[device.Address] = p.newTask(device, options)
		} else if device.Health != OK {
			p.Unhelped = append(p.Unhelped, device)
		}
	}

	var sets [][]driver.Address
	for _, target := range targets {
		var set []driver.Address
		for i := range target.Devices {
			if t := tasks[target.Devices[i].Address]; t != nil {
				set = append(set, t.reaches...)
			}
		}
		sets = slices.DeleteFunc(sets, func(other []driver.Address) bool {
			overlaps := slices.ContainsFunc(other, func(a driver.Address) bool { return slices.Contains(set, a) })
			if overlaps {
				set = append(set, other...)
			}
			return overlaps
		})
		slices.SortFunc(set, driver.Address.Compare)
		if len(set) > 0 {
			sets = append(sets, slices.Compact(set))
		}
	}

	for _, set := range sets {
		b := &batch{plan: p, reaches: set}
		for _, address := range set {
			if t := tasks[address]; t != nil {
				t.batch = b
				b.tasks = append(b.tasks, t)
			}
		}
		p.batches = append(p.batches, b)
	}
}

// optionsFor says whether a device is to be reset, and how. A reset without -p would not cure a lack of parity.
func (p *ResetPlan) optionsFor(d *Device) (driver.ResetOptions, bool) {
	options := p.request.ResetOptions
	if !p.request.Unhealthy {
		return options, true
	}
	bySDK := cmp.Or(options.Method, driver.MethodSDK) == driver.MethodSDK
	if d.Has(SDKLost) {
		return options, !bySDK // the SDK's tool has no id for it
	}
	if d.Has(NeedsParityInit) && bySDK {
		options.Parity = true
		return options, true
	}
	return options, d.Has(DeviceError) || d.Has(Unresponsive) || d.Has(PCIeFatal)
}

func (p *ResetPlan) newTask(d Device, options driver.ResetOptions) *task {
	t := &task{device: d, reaches: []driver.Address{d.Address}}
	if d.Contact == Absent && !d.Resetting {
		t.unfit = absentError(&d)
	} else {
		t.reset, t.unfit = p.manager.backend.PlanReset(d.Device, options)
	}
	if sdk := p.Host.Sources.SDK; t.unfit == nil && t.reset.Method == driver.MethodSDK && sdk != nil && sdk.Error != "" {
		t.unfit = fmt.Errorf("%w: %s, so its id for the device is not known; mend the SDK, or %s",
			driver.ErrUnsupported, sdk.Error, driver.OtherMethods)
	}
	if t.unfit == nil {
		t.unfit = p.manager.locker.Check(d.Address)
	}
	if t.unfit == nil && t.reset.WholeCard {
		t.reaches = append(t.reaches, p.Host.cardMates(&d)...)
	}
	t.result = ResetResult{
		ID: d.ID, Address: d.Address, Result: Planned, Method: cmp.Or(t.reset.Method, options.Method, driver.MethodSDK),
		Parity: options.Parity, Memory: options.Memory,
		Affects: t.reaches[1:], Killed: []driver.Holder{}, Findings: d.Findings,
	}
	return t
}

// cardMates returns the other IPUs of a device's board. Where those cannot be told, it is all that could be.
func (h *Host) cardMates(d *Device) (mates []driver.Address) {
	for i := range h.Devices {
		other := &h.Devices[i]
		couldBe := d.matesUnknown() && other.matesUnknown() && other.PCIDevice == d.PCIDevice
		if other.Address != d.Address && other.Contact != Absent && (other.Card == d.Card || couldBe) {
			mates = append(mates, other.Address)
		}
	}
	return mates
}

// matesUnknown reports whether the IPU shares its board with one that cannot be told from the rest.
func (d *Device) matesUnknown() bool {
	return d.CardShare < 1 || d.PCIDevice == twoFunctionID && d.Card == string(d.Address)
}

func absentError(d *Device) error {
	return fmt.Errorf("%w: %s, so no reset can reach it; %s", driver.ErrLost, d.ContactReason, d.Findings[0].Remedy)
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
