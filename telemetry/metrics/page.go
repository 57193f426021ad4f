package metrics

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// A page holds the series of one scrape, in client_golang's types. The next scrape reuses the same memory. That is
// several times faster than a Registry, which allocates, checks and sorts every series.
type page struct {
	families []dto.MetricFamily // indexed by metric
	pairs    []*dto.LabelPair
}

func newPage() *page {
	p := &page{families: make([]dto.MetricFamily, len(catalog))}
	for i := range catalog {
		family := &p.families[i]
		described := &catalog[i]
		family.Name = &described.name
		family.Help = &described.help
		family.Type = &described.kind
	}
	return p
}

func (p *page) clear() {
	p.pairs = p.pairs[:0]
	for i := range p.families {
		p.families[i].Metric = p.families[i].Metric[:0]
	}
}

func (p *page) nonEmptyFamilies() []*dto.MetricFamily {
	families := make([]*dto.MetricFamily, 0, len(p.families))
	for i := range p.families {
		if len(p.families[i].Metric) > 0 {
			families = append(families, &p.families[i])
		}
	}
	return families
}

// add adds a series. The subject labels name its device, card or source.
func (p *page) add(m metric, value float64, subject labels, more ...*dto.LabelPair) {
	series := appendReused(&p.families[m].Metric)
	switch { // a reused series already has a place for its value
	case series.Gauge != nil:
		*series.Gauge.Value = value
	case series.Counter != nil:
		*series.Counter.Value = value
	case catalog[m].kind == dto.MetricType_GAUGE:
		series.Gauge = &dto.Gauge{Value: new(value)}
	default:
		series.Counter = &dto.Counter{Value: new(value)}
	}
	series.Label = append(series.Label[:0], subject...)
	series.Label = append(series.Label, more...)
	if len(more) > 0 {
		slices.SortFunc(series.Label, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
	}
}

// addIfKnown adds a series unless its value is missing.
func addIfKnown[T int | float64](p *page, m metric, value *T, subject labels, more ...*dto.LabelPair) {
	if value != nil {
		p.add(m, float64(*value), subject, more...)
	}
}

// labels are sorted by name.
type labels []*dto.LabelPair

// label returns a label that lasts until the page is cleared. The value needs no check, because the text of a
// snapshot has been through driver.Printable and is valid UTF-8.
func (p *page) label(name, value string) *dto.LabelPair {
	pair := appendReused(&p.pairs)
	if pair.Name == nil {
		pair.Name = new(string)
		pair.Value = new(string)
	}
	*pair.Name = name
	*pair.Value = value
	return pair
}

// appendReused adds an element to the list and returns it. It reuses the element of an earlier scrape if there is
// one.
func appendReused[T any](list *[]*T) *T {
	n := len(*list)
	*list = slices.Grow(*list, 1)[:n+1]
	if (*list)[n] == nil {
		(*list)[n] = new(T)
	}
	return (*list)[n]
}
