package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/lazyregexp"
)

var partitionInTitle = lazyregexp.New(`(?:^ipus in|in partition) (\S+)`)

// isNameOf allows for a name that a table has cut short.
func isNameOf(partition, shown string) bool {
	partition = strings.ToLower(partition)
	start, end, isCut := strings.Cut(shown, "...")
	return partition == "" || partition == shown || isCut && strings.HasPrefix(partition, start) && strings.HasSuffix(partition, end)
}

// AttachedElsewhere returns, by id, the hosts whose processes have IPUs of the IPU-POD. Only the SDK's gc-monitor
// is known to show them. Its table is refused if it names a partition, and not the given one. That may be "".
func (t *Tools) AttachedElsewhere(ctx context.Context, partition string) (map[int]string, error) {
	answer, err := t.ask(ctx, "gc-monitor", "--no-card-info")
	if err != nil {
		return nil, fmt.Errorf("the SDK's %w", err)
	}
	hosts := map[int]string{}
	title := ""
	for line := range strings.Lines(string(answer.stdout)) {
		cells := strings.Split(line, "|")
		if len(cells) < 3 {
			continue // It is a rule or a log line.
		}
		first := strings.ToLower(strings.TrimSpace(cells[1]))
		id, err := strconv.Atoi(first)
		if err == nil && strings.Contains(title, "other namespaces") {
			hosts[id] = cmp.Or(driver.Printable(strings.TrimSpace(cells[2])), "another namespace")
		} else if strings.Contains(first, "attached") {
			title = first
			if named := partitionInTitle().FindStringSubmatch(title); named != nil && !isNameOf(partition, named[1]) {
				return nil, errors.New("the SDK's gc-monitor printed the table of another partition")
			}
		}
	}
	if title == "" { // Even an idle IPU-POD has the title "No attached processes".
		return nil, answer.explain(errors.New("the SDK's gc-monitor printed no table of processes"))
	}
	t.warn("gc-monitor", answer)
	return hosts, nil
}
