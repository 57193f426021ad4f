package devicemgr_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/sim"
)

// demoHost opens a simulated host of its own. For real cards, use pcie.New(pcie.Options{}) instead.
func demoHost() (backend driver.Backend, remove func()) {
	dir, err := os.MkdirTemp("", "demo")
	if err != nil {
		log.Fatal(err)
	}
	host, err := sim.LoadHost("demo")
	if err != nil {
		log.Fatal(err)
	}
	backend, err = sim.Open(host, dir)
	if err != nil {
		log.Fatal(err)
	}
	return backend, func() { os.RemoveAll(dir) }
}

func ExampleManager_Survey() {
	backend, remove := demoHost()
	defer remove()

	host, err := devicemgr.New(backend, devicemgr.Options{}).Survey(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, device := range host.Devices {
		for _, finding := range device.Findings {
			fmt.Println(device.ID, device.Health, finding.Code)
			fmt.Println(device.Who())
		}
	}
	// Output:
	// 5 degraded link-degraded
	// held by train_vit (pid 4194307, user vision, Slurm job 48220)
}

func ExampleManager_Attach() {
	backend, remove := demoHost()
	defer remove()
	manager := devicemgr.New(backend, devicemgr.Options{})

	lease, err := manager.Attach(context.Background(), devicemgr.Request{IPUs: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Close()
	fmt.Println("attached to", lease.Devices[0].ID, "and", lease.Devices[1].ID)

	if _, err := manager.Attach(context.Background(), devicemgr.Request{Devices: "6"}); errors.Is(err, driver.ErrBusy) {
		fmt.Println(err)
	}
	// Output:
	// attached to 0 and 1
	// IPU 6 (0000:16:00.0) is busy: held by jupyter-lab (pid 4194308, user research)
}
