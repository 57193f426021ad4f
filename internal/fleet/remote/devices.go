package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/store/history"
)

// ChooseDevices has each host resolve a list of devices, since an id has another address on each. An item need only
// exist on one of them. A question whose filter has the result is then about each host's own part of it.
func (h *Histories) ChooseDevices(ctx context.Context, list string) (history.Devices, error) {
	question := Question{DeviceList: strings.Split(list, ",")}
	found := make([]bool, len(question.DeviceList))
	reasons := make([]error, len(question.DeviceList))
	var all history.Devices
	err := h.each(ctx, func(m *member) error {
		item := 0
		return h.ask(ctx, m, AboutDevices, question, func(line *Line) error {
			if line.Resolved == nil || item == len(found) {
				return errors.New("its answer does not fit the list of devices")
			}
			found[item] = found[item] || line.Resolved.Error == ""
			reasons[item] = cmp.Or(reasons[item], line.Resolved.errOn(m.name))
			item++
			m.devices.Add(line.Resolved.Devices)
			all.Add(line.Resolved.Devices)
			return nil
		})
	})
	if err != nil {
		return all, err
	}
	for item, reason := range reasons {
		// An item that is not found may be on a host that did not answer.
		if !found[item] && (h.Complete() || errors.Is(reason, devicemgr.ErrSelection)) {
			return all, cmp.Or(reason, devicemgr.ErrNoDevice)
		}
	}
	if all.IsAll() { // The empty value would choose every device.
		all.Serials = question.DeviceList
	}
	return all, nil
}

// errOn returns the error as one that gives the same exit code as on the host itself.
func (r *Resolved) errOn(host string) error {
	if r.Error == "" {
		return nil
	}
	kind := devicemgr.ErrNoDevice
	if r.Invalid {
		kind = devicemgr.ErrSelection
	}
	return fmt.Errorf("%s: %w%s", host, kind, strings.TrimPrefix(r.Error, kind.Error()))
}
