package fleet

import (
	"errors"
	"fmt"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// Selection applies one list of devices to many hosts. An item need only exist on one of them, as a serial does.
type Selection struct {
	items []selectionItem
}

type selectionItem struct {
	text        string
	found       bool
	isAmbiguous bool  // among some host's partitions, which no other host can make good
	err         error // from the first host that lacked it
}

// NewSelection takes a list in the form of devicemgr's Select.
func NewSelection(list string) *Selection {
	selection := &Selection{}
	for text := range strings.SplitSeq(list, ",") {
		selection.items = append(selection.items, selectionItem{text: text})
	}
	return selection
}

// From returns the devices that the list names on one host. There may be none.
func (s *Selection) From(host string, snapshot *telemetry.Snapshot) []devicemgr.Device {
	var targets []devicemgr.Target
	for i := range s.items {
		item := &s.items[i]
		more, err := snapshot.Select(item.text)
		switch {
		case err == nil:
			item.found = true
		case snapshot.AllPartitions && errors.Is(err, devicemgr.ErrSelection):
			item.isAmbiguous = true
			item.err = fmt.Errorf("%s: %w", host, err)
		case item.err == nil:
			item.err = fmt.Errorf("%s: %w", host, err)
		}
		targets = append(targets, more...)
	}
	return devicemgr.Flatten(targets)
}

// Err returns an error if the list has an item that none of the hosts so far has had, or that is ambiguous.
func (s *Selection) Err() error {
	for _, item := range s.items {
		if item.isAmbiguous || !item.found && item.err != nil {
			return item.err
		}
	}
	return nil
}
