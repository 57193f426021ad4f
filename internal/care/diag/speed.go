package diag

import (
	"fmt"
	"slices"
	"strings"
)

// A measure is one way in which the speed of IPUs is compared.
type measure struct {
	name, unit string
	// least is the share of its neighbours' speed below which an IPU is far slower. These are our own choice.
	least float64
}

var (
	clockRate   = measure{"clock under load", "MHz", 0.75}
	loadRate    = measure{"load", "million steps/s", 0.75}
	hostTraffic = measure{"host traffic", "Gb/s", 0.6}
	hostEnd     = measure{"host traffic at the host's end", "Gb/s", 0.6} // PCIe cards do not have it.
	ipuTraffic  = measure{"IPU traffic", "Gb/s", 0.6}
	syncRate    = measure{"sync", "runs/s", 0.33} // One short run is noisy.
)

// A speed is what one IPU achieved.
type speed struct {
	value float64
	rated float64 // what a sound IPU achieves, or 0 if that is not known
}

// reference returns the rated speed or else the median of the IPU's neighbours, and says which. It is 0 if there is none.
func (r *fullRun) reference(s *subject, m measure) (float64, string) {
	if rated := s.speeds[m].rated; rated > 0 {
		return rated, "a sound IPU"
	}
	var others []float64
	for _, other := range r.subjects {
		theirs, measured := other.speeds[m]
		isSameRun := m == ipuTraffic && other == s.partner
		isIdle := m == clockRate && theirs.value <= idleHertz/1e6
		if measured && other != s && !isIdle && !isSameRun && modelOf(other.Device) == modelOf(s.Device) {
			others = append(others, theirs.value)
		}
	}
	if others == nil {
		return 0, ""
	}
	slices.Sort(others)
	return others[len(others)/2], "its neighbours"
}

// checkSpeed fails an IPU that is far slower than its reference in any of the measures.
func (r *fullRun) checkSpeed(name string, s *subject, measures ...measure) Check {
	var slow, normal, alone []string
	for _, m := range measures {
		own, measured := s.speeds[m]
		if !measured {
			continue
		}
		reference, whose := r.reference(s, m)
		figure := fmt.Sprintf("%s %.5g %s", m.name, own.value, m.unit)
		switch {
		case reference == 0:
			alone = append(alone, figure)
		case own.value < m.least*reference:
			slow = append(slow, fmt.Sprintf("%s, against %.5g for %s", figure, reference, whose))
		default:
			normal = append(normal, figure)
		}
	}
	switch {
	case slow != nil:
		check := failed(name, "it is far slower: "+strings.Join(slow, "; "),
			"check the card's airflow, power cables and power cap; if it is slow in another slot too, replace it")
		return check.onPod("check the airflow and the power of the machine MACHINE, and the network to it")
	case normal != nil:
		return passed(name, "%s", strings.Join(normal, "; "))
	case alone != nil:
		return skipped(name, "no other IPU of its model was measured: "+strings.Join(alone, "; "),
			"test several IPUs at once")
	}
	return skipped(name, "nothing was measured under load", "")
}
