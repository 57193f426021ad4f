package sdk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/lazyregexp"
)

// The variables that choose an IPU-POD's controller, and a partition.
const (
	ControllerVariable = "IPUOF_VIPU_API_HOST"
	PartitionVariable  = "IPUOF_VIPU_API_PARTITION_ID"
	ConfigVariable     = "IPUOF_CONFIG_PATH"
)

// IsCredential reports whether a variable's name suggests an access key, or the user to whom that belongs.
func IsCredential(name string) bool {
	isInName := func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSW", "USER"}, isInName)
}

// MaxPartitions is far above what one controller has, and bounds the tools that run at once.
const MaxPartitions = 256

var (
	partitionLine = lazyregexp.New(`^Partition:\s*(\S+)(\s+\[active\])?`)
	targetLine    = lazyregexp.New(`^(-\+-|\|---)\s*Id:\s*\[(\d+)\]`)
	placeInLine   = lazyregexp.New(`IPU-M host:\s*\[(\S+)\],\s*IPU#:\s*\[(\d+)\]`)
)

// A Listing is what gc-info -l prints of one partition.
type Listing struct {
	driver.Partition
	Groups []driver.Group
}

// InPartition returns the same tools for another partition. Their calls do not wait for those of t.
func (t *Tools) InPartition(name string) *Tools { return t.With(PartitionVariable + "=" + name) }

// ListPartitions returns every partition that the controller shows to this user.
func (t *Tools) ListPartitions(ctx context.Context) ([]driver.Partition, error) {
	listings, err := t.list(ctx, "-l", "--all-partitions")
	if len(listings) > MaxPartitions {
		return nil, fmt.Errorf("the SDK lists %d partitions, and the limit is %d", len(listings), MaxPartitions)
	}
	var partitions []driver.Partition
	for _, listing := range listings {
		if listing.Name != "" {
			partitions = append(partitions, listing.Partition)
		}
	}
	return partitions, err
}

// ListChosen returns the listing of the chosen partition. Old releases of the SDK give neither its name nor addresses.
func (t *Tools) ListChosen(ctx context.Context) (Listing, error) {
	listings, err := t.list(ctx, "-l")
	if err == nil && len(listings) != 1 {
		err = fmt.Errorf("the SDK's gc-info listed %d partitions, and not one", len(listings))
	}
	if err != nil {
		return Listing{}, err
	}
	return listings[0], nil
}

func (t *Tools) list(ctx context.Context, args ...string) ([]Listing, error) {
	answer, err := t.ask(ctx, "gc-info", args...)
	if err != nil {
		return nil, fmt.Errorf("the SDK's %w", err)
	}
	listings := ParseListing(string(answer.stdout))
	isEmptyListing := strings.Contains(string(answer.stdout), "device listing") && answer.messages.warning() == ""
	if len(listings) == 0 && !isEmptyListing {
		return nil, answer.explain(errors.New("the SDK's gc-info printed no listing"))
	}
	return listings, nil
}

// ParseListing reads the output of gc-info -l, with or without --all-partitions, and skips any log lines.
func ParseListing(output string) []Listing {
	var listings []Listing
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if match := partitionLine().FindStringSubmatch(line); match != nil {
			partition := driver.Partition{Name: driver.Printable(match[1]), Chosen: match[2] != ""}
			listings = append(listings, Listing{Partition: partition})
		} else if match := targetLine().FindStringSubmatch(line); match != nil {
			if listings == nil {
				listings = []Listing{{}}
			}
			listings[len(listings)-1].add(line, match[1] == "|---", match[2])
		}
	}
	return listings
}

// add takes the line of an IPU, of a group, or of a member of the last group.
func (l *Listing) add(line string, isMember bool, idText string) {
	id, err := strconv.Atoi(idText)
	switch {
	case err != nil || id >= maxID:
	case isMember && len(l.Groups) > 0:
		group := &l.Groups[len(l.Groups)-1]
		group.Members = append(group.Members, id)
	case strings.Contains(line, "[Multi IPU]"):
		l.Groups = append(l.Groups, driver.Group{ID: id})
	default:
		if match := placeInLine().FindStringSubmatch(line); match != nil && !isMember {
			l.addIPU(match[1] + ":" + match[2])
		}
	}
}

func (l *Listing) addIPU(place string) {
	if address, ok := driver.ParseAddress(place); ok && address.Remote() {
		l.IPUs = append(l.IPUs, address)
	}
}
