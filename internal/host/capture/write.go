package capture

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/host"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/pcie/sdk"
)

const deviceTimeout = 2 * time.Second

// Source is the host to capture.
type Source struct {
	HostName   string
	Root       string
	SDK        *sdk.Tools // nil if there is none
	SDKTimeout time.Duration
	Version    string // of gctools
	Setup

	Devices []driver.Address                // on the bus
	SDKLost []driver.Address                // those with the finding sdk-lost
	Usage   map[driver.Address]driver.Usage // as a search for holders has just found it

	Cards *cardlog.Log
	Pod   *PodSource // nil unless it is a host of an IPU-POD

	// WithoutHolders leaves out what the SDK says of holders. Usage must then name none either.
	WithoutHolders bool
}

// Write writes a capture as a gzipped tar archive.
func Write(ctx context.Context, w io.Writer, source Source) error {
	names := pseudonyms{}
	r := record{Version: version, Software: map[string]string{"gctools": source.Version}}
	r.Software["kernel"], _ = host.KernelVersion() // only ever a help to the reader
	if source.SDK != nil {
		r.inventory = names.inventory(source.askInventory(ctx, source.SDK), source.WithoutHolders)
		r.Software["sdk"] = source.askVersion(ctx)
	}
	if source.Pod != nil {
		r.Pod = source.capturePod(ctx, names)
	}
	r.Setup = source.Setup
	r.ExpectAddresses = names.addresses(source.ExpectAddresses)
	r.SDKLost = source.SDKLost
	r.Usage = map[driver.Address]driver.Usage{}
	for _, address := range slices.Sorted(maps.Keys(source.Usage)) {
		r.Usage[names.address(address)] = names.usage(source.Usage[address])
	}
	names.of("host", source.HostName)
	for _, attributes := range slices.Concat(r.Inventory, r.Pod.devices()) {
		if state := attributes[errorState]; !isNoError(state) {
			attributes[errorState] = names.scrub(state)
		}
	}

	copied := newTree(source.Root)
	copied.copyHost()
	if source.Pod != nil {
		copied.copyRDMAPorts()
	}
	entries, damaged, err := source.Cards.Entries()
	r.CardsIncomplete = damaged > 0 || err != nil
	cards, err := names.cards(entries)
	if err != nil {
		return err
	}
	copied.add(StateDir+"/"+cardlog.FileName, entry{content: cards})
	r.Hung = copied.copyDevices(source.Devices)
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	copied.add(RecordName, entry{content: append(encoded, '\n')})
	copied.add("etc/hostname", entry{content: []byte("captured-host\n")})
	if err := ctx.Err(); err != nil {
		return err
	}
	return copied.archive(w)
}

// askInventory returns an answer that still has its names.
func (s *Source) askInventory(ctx context.Context, tools *sdk.Tools) inventory {
	ctx, cancel := deadline.WithTimeout(ctx, s.SDKTimeout)
	defer cancel()
	devices, err := tools.RawInventory(ctx)
	if err == nil {
		return inventory{Inventory: devices}
	}
	failed := inventory{SDKFailed: true, NotActive: devicemgr.SaysNotActive(err.Error())}
	if named, ok := errors.AsType[*driver.MachineError](err); ok {
		failed.UnreachableMachine = named.Machine
	}
	return failed
}

func (s *Source) askVersion(ctx context.Context) string {
	ctx, cancel := deadline.WithTimeout(ctx, s.SDKTimeout)
	defer cancel()
	version, _ := s.SDK.Version(ctx) // only ever a help to the reader
	return version
}

// copyDevices copies each device apart from the others, and returns those whose files did not answer.
func (t *tree) copyDevices(addresses []driver.Address) []driver.Address {
	ctx, cancel := deadline.WithTimeout(context.Background(), deviceTimeout)
	defer cancel()
	errs := make([]error, len(addresses))
	var copies sync.WaitGroup
	for i, address := range addresses {
		copies.Go(func() {
			errs[i] = deadline.Do(ctx, 0, func() error {
				t.copyDevice(address)
				return nil
			})
		})
	}
	copies.Wait()
	var hung []driver.Address
	for i, err := range errs {
		if err != nil {
			hung = append(hung, addresses[i])
		}
	}
	return hung
}

// archive names no owner, since that would be the user's own name.
func (t *tree) archive(w io.Writer) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	now := time.Now().Truncate(time.Second)
	for _, name := range slices.Sorted(maps.Keys(t.entries)) {
		e := t.entries[name]
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(e.content)), ModTime: now, Linkname: e.link}
		if e.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressed.Close()
}
