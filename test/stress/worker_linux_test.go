package stress

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/sim"
)

// A witness is memory that all processes share. It knows who is using each IPU without any of the product's locks.
type witness struct {
	occupants        [ipus]atomic.Int64 // the pid that holds or resets it
	tries            atomic.Int64       // requests to attach or to reset, granted or refused
	attaches, resets atomic.Int64
}

func openWitness(dir string) (*witness, error) {
	const size = int(unsafe.Sizeof(witness{}))
	file, err := os.OpenFile(filepath.Join(dir, "witness"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*witness)(unsafe.Pointer(&memory[0])), nil
}

func (w *witness) operations() int { return int(w.tries.Load()) }

// enter ends this process if another living process has the IPU.
func (w *witness) enter(id int, what string) (leave func()) {
	self := int64(os.Getpid())
	if other := w.occupants[id].Swap(self); other != 0 && isAlive(other) {
		log.Fatalf("%s of IPU %d by pid %d, while pid %d has it", what, id, self, other)
	}
	return func() { w.occupants[id].CompareAndSwap(self, 0) }
}

// isAlive is false from the moment that a process begins to exit, which is before the kernel drops its locks.
func isAlive(pid int64) bool {
	const flagsField, exiting = 6, 0x4 // PF_EXITING
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if err != nil || len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseUint(fields[flagsField], 10, 64)
	return flags&exiting == 0
}

// witnessed is the simulator, with each reset shown to the witness.
type witnessed struct {
	*sim.Backend
	shared *witness
}

func (b witnessed) PlanReset(device driver.Device, options driver.ResetOptions) (driver.Reset, error) {
	reset, err := b.Backend.PlanReset(device, options)
	run := reset.Run
	id, _ := strconv.Atoi(strings.TrimPrefix(device.Node, "/dev/ipu")) // the simulator numbers nodes by id
	reset.Run = func(ctx context.Context, attachment driver.Attachment) error {
		defer b.shared.enter(id, "a reset")()
		b.shared.resets.Add(1)
		return run(ctx, attachment)
	}
	return reset, err
}

// work goes on until the process is killed, or something is wrong.
func work(role string) error {
	dir := os.Getenv("GC_SIM_DIR")
	host, hostErr := sim.LoadHost(os.Getenv("GC_SIM"))
	backend, openErr := sim.Open(host, dir)
	shared, err := openWitness(dir)
	for err = errors.Join(hostErr, openErr, err); err == nil; shared.tries.Add(1) {
		manager := devicemgr.New(witnessed{backend, shared}, devicemgr.Options{StateDir: dir})
		id := rand.N(ipus)
		if rand.N(8) == 0 {
			id = rand.N(ids)
		}
		if role == "attacher" {
			err = attach(manager, shared, strconv.Itoa(id))
		} else {
			err = reset(manager, strconv.Itoa(id))
		}
		time.Sleep(rand.N(20 * time.Millisecond)) // or the IPUs would hardly ever be free
	}
	return err
}

func attach(manager *devicemgr.Manager, shared *witness, devices string) error {
	lease, err := manager.Attach(context.Background(), devicemgr.Request{Devices: devices})
	if errors.Is(err, driver.ErrBusy) || errors.Is(err, driver.ErrLost) { // on a loaded machine, a read can be overdue
		return nil
	}
	if err != nil {
		return err
	}
	defer lease.Close()
	for _, device := range lease.Devices {
		defer shared.enter(device.ID, "an attach")()
		shared.attaches.Add(1)
	}
	time.Sleep(rand.N(4 * time.Millisecond))
	return nil
}

func reset(manager *devicemgr.Manager, devices string) error {
	request := devicemgr.ResetRequest{
		Devices: devices, Force: rand.N(2) == 0, Kill: rand.N(30) == 0, Grace: time.Second,
		OnUnlogged: func(_ resetlog.Entry, err error) { log.Fatal(err) },
	}
	if rand.N(4) == 0 {
		request.Method = driver.MethodPCI // which takes the card's other IPU too
	}
	plan, err := manager.PlanReset(context.Background(), request)
	if err != nil {
		return err
	}
	for _, result := range plan.Run(context.Background()) {
		if result.Result != resetlog.OK && !errors.Is(result.Err, driver.ErrBusy) {
			return fmt.Errorf("%+v", result)
		}
	}
	return nil
}
