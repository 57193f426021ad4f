package capture

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/host"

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

	// WithoutHolders leaves out what the SDK says of holders. Usage must then name none either.
	WithoutHolders bool
}

// Write writes a capture as a gzipped tar archive.
func Write(ctx context.Context, w io.Writer, source Source) error {
	names := pseudonyms{}
	r := record{Version: version, Software: map[string]string{"gctools": source.Version}}
	r.Software["kernel"], _ = host.KernelVersion() // only ever a help to the reader
	if source.SDK != nil {
		r.askSDK(ctx, source, names)
	}
	r.Setup = source.Setup
	r.ExpectAddresses = names.addresses(source.ExpectAddresses)
	r.SDKLost = source.SDKLost
	r.Usage = map[driver.Address]driver.Usage{}
	for _, address := range slices.Sorted(maps.Keys(source.Usage)) {
		r.Usage[names.address(address)] = names.usage(source.Usage[address])
	}
	names.of("host", source.HostName)
	for _, attributes := range r.Inventory {
		if state := attributes[errorState]; !isNoError(state) {
			attributes[errorState] = names.scrub(state)
		}
	}

	copied := newTree(source.Root)
	copied.copyHost()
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

func (r *record) askSDK(ctx context.Context, source Source, names pseudonyms) {
	inventoryCtx, cancel := deadline.WithTimeout(ctx, source.SDKTimeout)
	defer cancel()
	output, err := source.SDK.Query(inventoryCtx, "gc-inventory", "-j")
	if err == nil {
		r.Inventory, err = sdk.ParseAttributes(output)
	}
	r.SDKFailed = err != nil
	for i, attributes := range r.Inventory {
		r.Inventory[i] = names.attributes(attributes, source.WithoutHolders)
	}
	versionCtx, cancel := deadline.WithTimeout(ctx, source.SDKTimeout)
	defer cancel()
	r.Software["sdk"], _ = source.SDK.Version(versionCtx)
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
