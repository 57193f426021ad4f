package gccard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
)

// find resolves a list as -d does in other commands, but a serial or an address may also name a card that has gone.
func (r *record) find(names string) ([]*ipu, error) { return r.findWith(r.snapshot.Select, names) }

// findToChange refuses ids that may have shifted.
func (r *record) findToChange(names string) ([]*ipu, error) {
	return r.findWith(r.snapshot.SelectToChange, names)
}

// A selector resolves ids and nodes.
type selector func(list string) ([]devicemgr.Target, error)

func (r *record) findWith(selectTargets selector, names string) ([]*ipu, error) {
	var found []*ipu
	for name := range strings.SplitSeq(names, ",") {
		named, err := r.findOne(selectTargets, strings.TrimSpace(name))
		if err != nil {
			return nil, cmp.Or(r.readError(), err)
		}
		for _, u := range named {
			if !slices.Contains(found, u) {
				found = append(found, u)
			}
		}
	}
	return found, nil
}

func (r *record) findOne(selectTargets selector, name string) ([]*ipu, error) {
	if address, ok := driver.ParseAddress(name); ok {
		return r.findAt(address)
	}
	if board := r.where(func(u *ipu) bool { return u.Serial != "" && strings.EqualFold(u.Serial, name) }); board != nil {
		if len(board) > 1 && slices.ContainsFunc(board, func(u *ipu) bool { return u.SharedSerial }) {
			return nil, cli.ExitUsage.Errorf("several cards have the serial %s; give an address: %s", name, join(board))
		}
		return board, nil
	}
	targets, err := selectTargets(name)
	if err != nil {
		return nil, err
	}
	var found []*ipu
	for _, device := range devicemgr.Flatten(targets) {
		there, err := r.findAt(device.Address)
		if err != nil {
			return nil, err
		}
		found = append(found, there...)
	}
	return found, nil
}

// findAt returns the IPU that is at an address, or else the one that was there.
func (r *record) findAt(address driver.Address) ([]*ipu, error) {
	all := r.where(func(u *ipu) bool { return u.Address == address })
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: the record has no card at %s; gc-card lists those that it has",
			devicemgr.ErrNoDevice, address)
	}
	if i := slices.IndexFunc(all, func(u *ipu) bool { return u.Removal == nil }); i >= 0 {
		return all[i : i+1], nil
	}
	if last := all[len(all)-1]; len(all) == 1 || !last.hasOwnSerial() {
		return []*ipu{last}, nil
	}
	return nil, cli.ExitUsage.Errorf("several cards have been at %s; give a serial: %s", address, join(all))
}

func (r *record) where(test func(*ipu) bool) []*ipu {
	var found []*ipu
	for _, u := range r.ipus {
		if test(u) {
			found = append(found, u)
		}
	}
	return found
}

func join(ipus []*ipu) string {
	names := make([]string, len(ipus))
	for i, u := range ipus {
		names[i] = u.String()
	}
	return strings.Join(names, ", ")
}
