package profile

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"example.com/gctools/engine"
)

var (
	//go:embed report.html
	reportTemplate string
	//go:embed report.css
	reportStyle string
	//go:embed report.js
	reportScript string
)

// These keep the page small, whatever the run. The JSON files have the rest.
const (
	maxReportRows    = 100     // of a table
	maxReportLanes   = 24      // of the trace; the last one takes all later runs
	maxReportValues  = 150_000 // in the maps of single compute sets, together
	maxStepNameRunes = 40
)

// page is what the template shows. All text from the user's files goes through the template's escaping.
type page struct {
	*Profile
	Style  template.CSS
	Script template.JS
	Shares []share
	Tables []table
	Lanes  []lane
	Loops  []hotLoop
	Maps   tileMaps
}

// CyclesWithoutStreams is the cycles that remain when the stream copies and the sync before them are hidden.
func (p page) CyclesWithoutStreams() int64 { return p.Execution.TotalCycles - p.streamCycles().Total() }

// SharesWithoutStreams divides those cycles.
func (p page) SharesWithoutStreams() []share {
	cycles := p.Execution.Cycles
	cycles.Sync -= p.streamCycles().Sync
	return slices.DeleteFunc(p.reportShares(cycles), func(s share) bool { return s.Kind == string(engine.StreamStep) })
}

func (p *Profile) streamCycles() engine.Cycles {
	var cycles engine.Cycles
	for _, stream := range p.Execution.Streams {
		cycles.Add(stream.Cycles)
	}
	return cycles
}

// lane is a row of the trace, drawn to a scale of its own.
type lane struct {
	engine.RunSpan
	Bars []bar
}

// OnlyStreams reports whether hiding the stream copies leaves the lane empty.
func (l lane) OnlyStreams() bool {
	return len(l.Bars) > 0 && !slices.ContainsFunc(l.Bars, func(b bar) bool { return b.Kind != string(engine.StreamStep) })
}

type bar struct {
	Kind, Label, Title string
	Width, SyncWidth   int64 // in proportion to the lane's other bars
}

// tileMaps is the data that report.js draws as maps of the tiles.
type tileMaps struct {
	TilesPerIPU int      `json:"tilesPerIPU"`
	Memory      []series `json:"memory"`
	Cycles      []series `json:"cycles"`
}

type series struct {
	Name   string  `json:"name"`
	Values []int64 `json:"values"` // by tile
}

// WriteReport writes a web page that needs no other file and no network.
func (p *Profile) WriteReport(w io.Writer) error {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"commas": commas[int64], "count": commas[int], "withSIPrefix": withSIPrefix, "ratio": ratio,
		"percent": percent[int64], "percentOf": percent[int],
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	tables := p.tables()
	for i, t := range tables {
		tables[i] = t[:min(len(t), 1+maxReportRows)]
	}
	return layout.Execute(w, page{
		Profile: p, Style: template.CSS(reportStyle), Script: template.JS(reportScript),
		Shares: p.reportShares(p.Execution.Cycles), Tables: tables,
		Lanes: p.lanes(), Loops: p.hotLoops(), Maps: p.tileMaps(),
	})
}

// betweenIPUsKind is the style of an exchange that moves data from one IPU to another.
const betweenIPUsKind = "between-ipus"

// reportShares is the summary's shares, with the exchange divided in two if the program has several IPUs.
func (p *Profile) reportShares(c engine.Cycles) []share {
	all := shares(c)
	if p.Graph.IPUs == 1 {
		return all
	}
	i := slices.IndexFunc(all, func(s share) bool { return s.Kind == string(engine.ExchangeStep) })
	return slices.Replace(all, i, i+1,
		share{all[i].Kind, "exchange within IPUs", c.Exchange - c.BetweenIPUs},
		share{betweenIPUsKind, "exchange between IPUs", c.BetweenIPUs})
}

func (p *Profile) lanes() []lane {
	var lanes []lane
	steps := p.Execution.Steps
	for i, run := range p.Execution.Runs {
		if i == maxReportLanes {
			run = engine.RunSpan{Program: "all later runs", Start: run.Start, Cycles: p.Execution.TotalCycles - run.Start}
		}
		n := 0
		for n < len(steps) && steps[n].Start < run.Start+run.Cycles {
			n++
		}
		lanes = append(lanes, lane{run, bars(steps[:n])})
		steps = steps[n:]
		if i == maxReportLanes {
			break
		}
	}
	return lanes
}

func bars(steps []engine.Event) []bar {
	var detailed, streams, folds int64
	for _, step := range steps {
		switch step.Kind {
		case engine.FoldedSteps:
			folds++
		case engine.StreamStep: // these can be hidden, so a folded event must leave space without them
			streams += step.Cycles.Total()
		default:
			detailed += step.Cycles.Total()
		}
	}
	detailed = cmp.Or(detailed, streams)
	bars := make([]bar, len(steps))
	for i, step := range steps {
		label := truncate(stepLabel(step), maxStepNameRunes)
		sync := step.Cycles.Sync
		bars[i] = bar{Kind: string(step.Kind), Label: label, Width: step.Cycles.Total() - sync, SyncWidth: sync}
		bars[i].Title = fmt.Sprintf("%s cycles after %s of sync, from cycle %s",
			commas(bars[i].Width), commas(sync), commas(step.Start))
		if step.Kind == engine.ExchangeStep && step.Cycles.BetweenIPUs > 0 {
			bars[i].Kind = betweenIPUsKind
		}
		if step.Kind == engine.FoldedSteps {
			// Drawn to scale, a long folded event would leave no space for the other steps.
			bars[i].Width = min(step.Cycles.Total(), cmp.Or(detailed/4/folds, 1))
			bars[i].SyncWidth = 0
			bars[i].Title += "; not to scale"
		}
	}
	return bars
}

func (p *Profile) tileMaps() tileMaps {
	maps := tileMaps{TilesPerIPU: p.Graph.TilesPerIPU, Cycles: []series{{"all compute sets", p.Execution.TileCycles}}}
	for _, use := range []memoryUse{totalMemory, tensorMemory, bufferMemory, stateMemory} {
		values := make([]int64, len(p.Graph.Memory))
		for tile, memory := range p.Graph.Memory {
			values[tile] = int64(use.of(memory))
		}
		maps.Memory = append(maps.Memory, series{use.name, values})
	}
	if sets := p.Execution.ComputeSets; len(sets) > 1 {
		for _, set := range sets[:min(len(sets), maxReportValues/len(p.Graph.Memory))] {
			values := make([]int64, len(p.Graph.Memory))
			for _, tile := range set.tiles {
				values[tile.Tile] = tile.Cycles
			}
			maps.Cycles = append(maps.Cycles, series{set.Name, values})
		}
	}
	return maps
}
