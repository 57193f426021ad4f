package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func preset(name string) (Host, bool) {
	switch name {
	case "demo":
		return demo(), true
	case "pod4":
		return Host{Name: name, key: name, Machines: 1}, true
	case "pod16":
		return Host{Name: name, key: name, Machines: 4}, true
	case "pod64":
		return pod64(), true
	}
	board, number, _ := strings.Cut(name, "x")
	count, err := strconv.Atoi(number)
	if _, known := modelNamed(board); !known || err != nil {
		return Host{}, false
	}
	name = fmt.Sprintf("%sx%d", board, count)
	return Host{Name: name, key: name, Cards: []Cards{{Board: board, Count: &count}}}, true
}

// demo leaves IPUs 0, 1 and 7 free, to try things on.
func demo() Host {
	return Host{
		Name: "demo", key: "demo",
		Cards: []Cards{{Board: "C600", Count: new(8)}},
		Jobs: []Job{
			{
				Devices: []int{2, 3}, User: "nlp", Command: "python3", SlurmJob: "48213",
				Load: new(0.9), Swing: 0.08, Period: 23 * time.Second, Age: 3 * time.Hour,
			},
			{
				Devices: []int{4}, User: "serving", Command: "tritonserver",
				PodUID: "7c9e6679-7425-40de-944b-e07fc1f90ae7", Container: strings.Repeat("5d41402a", 8),
				Load: new(0.45), Swing: 0.35, Period: 41 * time.Second, Age: 52 * time.Hour,
			},
			{
				Devices: []int{5}, User: "vision", Command: "train_vit", SlurmJob: "48220",
				Load: new(0.7), Swing: 0.25, Period: 13 * time.Second, Age: 25 * time.Minute,
			},
			{Devices: []int{6}, User: "research", Command: "jupyter-lab", Load: new(0.0), Age: 9 * time.Hour},
		},
		Faults: []InitialFault{{Device: new(5), Kind: Narrow}},
	}
}

// pod64 is an IPU-POD as a site might divide it. The partitions main and spare are free, to try things on.
func pod64() Host {
	return Host{
		Name: "pod64", key: "pod64", Machines: 16,
		Partitions: []Partition{
			{Name: "main", IPUs: 32},
			{Name: "slurm_48213", IPUs: 16, Reconfigurable: new(false)},
			{Name: "slurm_48220", IPUs: 8},
			{Name: "dev", IPUs: 4},
			{Name: "spare", IPUs: 4, Reconfigurable: new(false)},
		},
		Jobs: []Job{
			{
				Partition: "slurm_48213", Devices: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
				User: "nlp", Command: "python3", SlurmJob: "48213",
				Load: new(0.9), Swing: 0.08, Period: 23 * time.Second, Age: 3 * time.Hour,
			},
			{
				Partition: "slurm_48220", Devices: []int{0, 1, 2, 3}, Host: "pod64-2", User: "vision", Command: "train_vit",
				Load: new(0.7), Swing: 0.25, Period: 13 * time.Second, Age: 25 * time.Minute,
			},
			{Partition: "dev", Devices: []int{0}, User: "research", Command: "jupyter-lab", Load: new(0.0), Age: 9 * time.Hour},
		},
	}
}
