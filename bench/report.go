package main

import (
	"fmt"
	"time"
)

// A figure is a measured value and its unit.
type figure struct {
	value float64
	unit  string
}

func (f figure) String() string {
	if f.value >= 1000 {
		return fmt.Sprintf("%.0f %s", f.value, f.unit)
	}
	return fmt.Sprintf("%.3g %s", f.value, f.unit)
}

func milliseconds(d time.Duration) figure { return figure{d.Seconds() * 1e3, "ms"} }

// reportRatio prints a row whose target is that ours is at most this many times theirs.
func reportRatio(measure string, ours figure, peer string, theirs figure, atMost float64) {
	ratio := ours.value / theirs.value
	printRow(measure, ours.String(), peer+": "+theirs.String(), fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("≤ %.3g×", atMost), ratio <= atMost)
}

// reportLimit prints a row whose target is that ours is at most this much of its unit.
func reportLimit(measure string, ours figure, atMost float64) {
	printRow(measure, ours.String(), "", "", "≤ "+figure{atMost, ours.unit}.String(), ours.value <= atMost)
}

func printRow(measure, ours, against, result, target string, met bool) {
	verdict := "yes"
	if !met {
		verdict = "**no**"
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", measure, ours, against, result, target, verdict)
}
