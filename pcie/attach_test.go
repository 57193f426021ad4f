package pcie

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func TestAttachMakesOnlyTheKnownCalls(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	var requests []uint
	var opened *os.File
	backend := New(Options{Root: host.Root, Kernel: func(node *os.File, request uint, argument unsafe.Pointer) error {
		if argument != nil {
			t.Errorf("call %#x has an argument", request)
		}
		requests = append(requests, request)
		opened = node
		return nil
	}})
	attachment := must(backend.Attach(t.Context(), host.IPUs[0].Address))
	if err := attachment.Close(); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(requests, []uint{0xC008ED0A, 0xC008ED0E}) || opened.Name() != host.Root+"/dev/ipu2" {
		t.Errorf("made calls %#x on %s", requests, opened.Name())
	}
	if !errors.Is(opened.Close(), os.ErrClosed) {
		t.Error("detaching left the node open")
	}
}

func TestKernelErrorsGetTheirTypes(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	for errno, want := range map[syscall.Errno]error{
		syscall.EBUSY: driver.ErrBusy, syscall.EPERM: driver.ErrNotPermitted, syscall.EACCES: driver.ErrNotPermitted,
		syscall.ENODEV: driver.ErrLost, syscall.ENOTTY: driver.ErrUnsupported, syscall.EIO: syscall.EIO,
	} {
		for _, failing := range []uint{callAttach, callSetID} {
			var opened *os.File
			backend := New(Options{Root: host.Root, Kernel: func(node *os.File, request uint, _ unsafe.Pointer) error {
				opened = node
				if request == failing {
					return errno
				}
				return nil
			}})
			_, err := backend.Attach(t.Context(), host.IPUs[0].Address)
			if !errors.Is(err, want) || !errors.Is(err, errno) || !errors.Is(opened.Close(), os.ErrClosed) {
				t.Errorf("%v from %#x: got %v, or the node stayed open", errno, failing, err)
			}
		}
	}
}

func TestAttachRefusesWithoutOpeningAnything(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	host.IPUs[0].Bind("vfio-pci")
	host.IPUs[1].Bind("")
	host.IPUs[2].Set("file_name", "")
	backend := New(Options{Root: host.Root, Kernel: func(*os.File, uint, unsafe.Pointer) error {
		t.Error("a node was opened")
		return nil
	}})
	for address, want := range map[driver.Address]string{
		host.IPUs[0].Address: "busy: handed to a virtual machine",
		host.IPUs[1].Address: "unsupported: no driver",
		host.IPUs[2].Address: "unsupported: neither the driver nor an SDK",
		"192.0.2.1:3":        "unsupported: only the SDK",
	} {
		if _, err := backend.Attach(t.Context(), address); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", address, err, want)
		}
	}
}
