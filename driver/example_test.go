package driver_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/gctools/driver"
	"example.com/gctools/sim"
)

func ExampleBackend() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	var backend driver.Backend // for real cards: pcie.New(pcie.Options{})
	backend, err = sim.Open(sim.Host{Cards: []sim.Cards{{Board: "C600"}}}, dir)
	if err != nil {
		log.Fatal(err)
	}
	defer backend.Close()

	devices, err := backend.List(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, device := range devices {
		// A value that was not read is nil, never zero.
		if reading, err := backend.Read(context.Background(), device.Address); err == nil && reading.BoardWatts != nil {
			fmt.Println(device.Address, device.Board, *reading.BoardWatts, "W")
		}
	}
	// Output: 0000:10:00.0 C600 12.6 W
}
