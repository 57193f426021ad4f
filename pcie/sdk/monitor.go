package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/gctools/driver"
)

// AttachedElsewhere returns, by id, the hosts whose processes have IPUs of the Pod. Only the SDK's gc-monitor
// is known to show them.
func (t *Tools) AttachedElsewhere(ctx context.Context) (map[int]string, error) {
	if t.SkipMonitor {
		return nil, errors.New("the SDK's gc-monitor was not asked")
	}
	output, err := t.Query(ctx, "gc-monitor", "--no-card-info")
	if err != nil {
		return nil, fmt.Errorf("the SDK's %w", err)
	}
	hosts, title := map[int]string{}, ""
	for line := range strings.Lines(string(output)) {
		cells := strings.Split(line, "|")
		if len(cells) < 3 {
			continue // a rule, or a log line
		}
		first := strings.ToLower(strings.TrimSpace(cells[1]))
		if id, err := strconv.Atoi(first); err == nil && strings.Contains(title, "other namespaces") {
			hosts[id] = cmp.Or(driver.Printable(strings.TrimSpace(cells[2])), "another namespace")
		} else if strings.Contains(first, "attached") {
			title = first
		}
	}
	if title == "" { // even an idle Pod has one, "No attached processes"
		return nil, errors.New("the SDK's gc-monitor printed no table of processes")
	}
	return hosts, nil
}
