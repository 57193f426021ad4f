package dashboard

import (
	"math"
	"strings"
	"time"

	"example.com/gctools/internal/words"
)

// drawBar fills a row up to a share of its width, in steps of half a cell.
func drawBar(a area, share float64, colour style) {
	if !known(share) {
		return
	}
	halves := int(math.Round(share * float64(2*a.Width)))
	for x := range a.Width {
		switch {
		case halves >= 2*x+2:
			a.Set(x, 0, '━', colour)
		case halves == 2*x+1:
			a.Set(x, 0, '╸', colour)
		default:
			a.Set(x, 0, '┈', grey)
		}
	}
}

// levels has no full block, so that the sparklines of adjacent rows do not touch.
var levels = []rune("▁▂▃▄▅▆▇")

// drawSparkline draws the end of a series. Each cell stands for the same time, however far apart the samples are.
func drawSparkline(a area, s series, cell time.Duration, m metric, low, high float64) {
	i := len(s) - 1
	for x := a.Width - 1; x >= 0 && i >= 0; x-- {
		middle := s[len(s)-1].millis - int64(a.Width-1-x)*cell.Milliseconds()
		half := cell.Milliseconds() / 2
		for i > 0 && s[i-1].millis > middle-half {
			i--
		}
		value := s[i].get(m)
		share := (value - low) / (high - low)
		if !known(share) || s[i].millis > middle+half && (i == 0 || s[i].afterGap) {
			continue
		}
		colour := metricStyles[m].colour
		if value == 0 {
			colour = grey
		}
		a.Set(x, 0, levels[int(math.Round(min(max(share, 0), 1)*float64(len(levels)-1)))], colour)
	}
}

// A chart is one metric's history, with axes.
type chart struct {
	title   string
	metric  metric
	samples series
	window  time.Duration
	value   float64 // the current value
	missing string  // why there is no value
	stale   bool    // the history ends before now
}

const minChartHeight = 5

func (c chart) draw(a area) {
	values := c.samples.stats(c.metric)
	if c.stale {
		c.value = unknown
	}
	rest := a.Write(bold.Of(c.title + "  ")).Write(formatReading(c.metric, c.value)...)
	if values.count == 0 {
		a.Below(1).WriteLines(line{grey.Of(c.missing)}.Wrap(a.Width, 0))
		return
	}
	extent := grey.Of("max " + formatWhole(values.highest()))
	if len(c.samples) <= recentPoints { // Older samples have only the highest values.
		extent.Text = "min " + formatWhole(values.lowest()) + "  " + extent.Text
	}
	if len(extent.Text)+2 <= rest.Width {
		rest.WriteRight(extent)
	}

	const labelWidth = 5
	body := a.Rows(1, a.Height-2)
	plot := body.After(labelWidth + 1)
	if plot.Width < 2 || plot.Height < 1 {
		return
	}
	low, high := c.scale(values)
	for y := range body.Height {
		body.Set(labelWidth, y, '│', grey)
		if last := body.Height - 1; y == 0 || y == last || 2*y == last {
			label := high - (high-low)*float64(y)/float64(max(last, 1))
			body.Row(y).Columns(0, labelWidth+1).WriteRight(grey.Of(formatWhole(label) + "┤"))
		}
	}
	c.plot(plot, low, high)
	drawTimeAxis(a.Row(a.Height-1).After(labelWidth), c.window)
	if c.stale {
		a.Row(a.Height - 1).WriteRight(amber.Of(" last"))
	}
}

// scale returns round numbers for the ends of the vertical axis.
func (c chart) scale(values stats) (low, high float64) {
	switch c.metric {
	case utilisation:
		return 0, 100
	case temperature:
		return 20 * math.Floor(values.lowest()/20), 20*math.Floor(values.highest()/20) + 20
	}
	step := math.Pow(10, math.Floor(math.Log10(max(values.highest(), 10)))) / 5
	return 0, step * (math.Floor(values.highest()/step) + 1)
}

// plot fills the area below the values with Braille dots. A cell is two dots wide and four dots high.
func (c chart) plot(a area, low, high float64) {
	// A column of dots shows the highest of its points, so that no spike is lost. A column without a point is
	// interpolated from its neighbours.
	heights := make([]int, 2*a.Width)
	lastX := 0
	lastShare := unknown
	end := c.samples[len(c.samples)-1].millis
	for _, p := range c.samples {
		age := float64(end-p.millis) / float64(c.window.Milliseconds())
		x := int(math.Round((1 - age) * float64(len(heights)-1)))
		share := (p.get(c.metric) - low) / (high - low)
		if !known(lastShare) || x == lastX || p.afterGap {
			lastX = x - 1
			lastShare = share
		}
		for at := max(lastX+1, 0); at <= x && known(share); at++ {
			between := lastShare + (share-lastShare)*float64(at-lastX)/float64(x-lastX)
			heights[at] = max(heights[at], int(math.Round(between*float64(4*a.Height))), 1)
		}
		lastX = x
		lastShare = share
	}

	left := [...]rune{0, 0x40, 0x44, 0x46, 0x47}
	right := [...]rune{0, 0x80, 0xa0, 0xb0, 0xb8}
	for y := range a.Height {
		below := 4 * (a.Height - 1 - y)
		for x := range a.Width {
			dots := left[min(max(heights[2*x]-below, 0), 4)] | right[min(max(heights[2*x+1]-below, 0), 4)]
			if dots != 0 {
				a.Set(x, y, '\u2800'|dots, metricStyles[c.metric].colour)
			}
		}
	}
}

func drawTimeAxis(a area, window time.Duration) {
	ago := func(d time.Duration) span {
		text := words.Duration(d)
		for _, zero := range []string{"00s", "00m", "00h"} {
			text = strings.TrimSuffix(text, zero)
		}
		return grey.Of(" -" + text + " ")
	}
	a.Fill('─', grey)
	a.Write(grey.Of("└"), ago(window))
	if a.Width >= 28 {
		half := ago(window / 2)
		a.After((a.Width - len(half.Text) + 1) / 2).Write(half)
	}
	a.WriteRight(grey.Of(" now"))
}

// drawCharts draws charts in a grid that has across of them in each row.
func drawCharts(a area, charts []chart, across int) {
	down := (len(charts) + across - 1) / across
	for i, c := range charts {
		c.draw(a.Rows(i/across*(a.Height/down), a.Height/down).Part(i%across, across))
	}
}
