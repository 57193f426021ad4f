package capture

import (
	"context"
	"slices"
	"strings"
	"sync"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/lazyregexp"
	"example.com/gctools/pcie/sdk"
)

// This file asks an IPU-POD's SDK what would settle our assumptions about it.

// PodSource is what the host to capture knows of its IPU-POD.
type PodSource struct {
	PodSetup
	Variables []string // the names of those for the SDK
	// AllPartitions captures every partition in full. Otherwise the others are only listed.
	AllPartitions bool
}

// A rawListing is what the SDK's gc-info printed, which still has its names.
type rawListing struct {
	text   string
	failed bool
}

// A probe is what the SDK says when the variable names a partition.
type probe struct {
	listing   rawListing
	inventory inventory
}

func (s *Source) capturePod(ctx context.Context, names pseudonyms) *podRecord {
	pod := &podRecord{PodSetup: s.Pod.PodSetup, Variables: s.Pod.Variables}
	pod.Partition = names.of("partition", pod.Partition)
	if s.SDK == nil {
		return pod
	}
	own := s.askListing(ctx, s.SDK)
	pod.Chosen = names.partition(own.only(), own)

	all := s.askListing(ctx, s.SDK, "--all-partitions")
	partitions := slices.DeleteFunc(sdk.ParseListing(all.text), func(l sdk.Listing) bool { return l.Name == "" })
	partitions = partitions[:min(len(partitions), sdk.MaxPartitions)]
	for i, found := range s.probeEach(ctx, partitions) {
		listed := partitions[i]
		if alone := found.listing.only(); alone.Name == "" || alone.Name == listed.Name {
			listed.Groups = alone.Groups // Those of the whole listing have ids that run straight on.
		}
		record := names.partition(listed, found.listing)
		record.Obeyed = obeyed(listed.Partition, found.inventory.Inventory)
		if s.Pod.AllPartitions || listed.Chosen {
			record.Answer = new(names.inventory(found.inventory, s.WithoutHolders))
		}
		pod.Partitions = append(pod.Partitions, record)
	}
	pod.Listing = names.listing(all)
	return pod
}

func (s *Source) probeEach(ctx context.Context, partitions []sdk.Listing) []probe {
	probes := make([]probe, len(partitions))
	var asking sync.WaitGroup
	for i := range partitions {
		tools := s.SDK.InPartition(partitions[i].Name)
		asking.Go(func() { probes[i] = probe{s.askListing(ctx, tools), s.askInventory(ctx, tools)} })
	}
	asking.Wait()
	return probes
}

func (s *Source) askListing(ctx context.Context, tools *sdk.Tools, flags ...string) rawListing {
	ctx, cancel := deadline.WithTimeout(ctx, s.SDKTimeout)
	defer cancel()
	output, err := tools.Query(ctx, "gc-info", append([]string{"-l"}, flags...)...)
	return rawListing{text: string(output), failed: err != nil}
}

// only returns the one partition that a listing has, or else an empty one.
func (l rawListing) only() sdk.Listing {
	listings := sdk.ParseListing(l.text)
	if len(listings) != 1 {
		return sdk.Listing{}
	}
	return listings[0]
}

// obeyed reports whether all of the devices are in the partition, or returns nil if there are none.
func obeyed(partition driver.Partition, devices []sdk.Attributes) *bool {
	if len(devices) == 0 {
		return nil
	}
	isStranger := func(device sdk.Attributes) bool {
		if name := device["ipuof partition id"]; name != "" {
			return name != partition.Name
		}
		address, _ := driver.ParseAddress(device["ipuof host"] + ":" + device["pci id"]) // A bad one is in no partition.
		return !slices.Contains(partition.IPUs, address)
	}
	return new(!slices.ContainsFunc(devices, isStranger))
}

func (p pseudonyms) partition(listed sdk.Listing, printed rawListing) partitionRecord {
	record := partitionRecord{
		Name: p.of("partition", listed.Name), Active: listed.Chosen, IPUs: p.addresses(listed.IPUs), Groups: listed.Groups,
	}
	record.Listing = p.listing(printed)
	return record
}

const maxListingLines = 4096

// listingWords are those of the published listings, and of the messages that we look for, in lower case.
var listingWords = strings.Fields(`graphcore device devices listing partition partitions active id target fabric pcie pci
	domain multi ipu ipus ipu-m host dnc gcd is not no found error warning reconfigurable`)

var (
	listingWord = lazyregexp.New(`[^\s\[\]:,#|]+`)
	plainWord   = lazyregexp.New(`^(\d{1,3}|[-+]+)$`)
)

// listing keeps the shape of the output, which shows a format that we cannot read.
func (p pseudonyms) listing(printed rawListing) listing {
	redacted := listing{Failed: printed.failed}
	for line := range strings.Lines(printed.text) {
		if len(redacted.Lines) == maxListingLines {
			break
		}
		line = listingWord().ReplaceAllStringFunc(strings.TrimRight(line, "\r\n"), p.listingWord)
		redacted.Lines = append(redacted.Lines, driver.Printable(line))
	}
	return redacted
}

func (p pseudonyms) listingWord(word string) string {
	lower := strings.ToLower(word)
	switch {
	case plainWord().MatchString(word), slices.Contains(listingWords, lower):
		return word
	case slices.Contains(p["partition"], word):
		return p.of("partition", word)
	case slices.Contains(p["machine"], lower):
		return p.of("machine", lower)
	}
	return "?"
}
