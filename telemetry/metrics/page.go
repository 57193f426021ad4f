package metrics

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// A page holds the series of one scrape, in client_golang's types. The next scrape fills the same memory again,
// which is several times cheaper than a Registry's making, checking and sorting of every series.
type page struct {
	families []dto.MetricFamily // by metric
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

// filled returns the families that have a series.
func (p *page) filled() []*dto.MetricFamily {
	families := make([]*dto.MetricFamily, 0, len(p.families))
	for i := range p.families {
		if len(p.families[i].Metric) > 0 {
			families = append(families, &p.families[i])
		}
	}
	return families
}

// add adds a series, with the labels that say whose it is, and any more.
func (p *page) add(m metric, value float64, whose labels, more ...*dto.LabelPair) {
	series := extend(&p.families[m].Metric)
	switch {
	case series.Gauge != nil:
		*series.Gauge.Value = value
	case series.Counter != nil:
		*series.Counter.Value = value
	case catalog[m].kind == dto.MetricType_GAUGE:
		series.Gauge = &dto.Gauge{Value: new(value)}
	default:
		series.Counter = &dto.Counter{Value: new(value)}
	}
	series.Label = append(append(series.Label[:0], whose...), more...)
	if len(more) > 0 {
		slices.SortFunc(series.Label, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
	}
}

// addKnown adds a series unless its value is missing.
func addKnown[T int | float64](p *page, m metric, value *T, whose labels, more ...*dto.LabelPair) {
	if value != nil {
		p.add(m, float64(*value), whose, more...)
	}
}

// labels are sorted by name.
type labels []*dto.LabelPair

// label takes the value as it is: a snapshot's text has been through driver.Printable, and so is valid UTF-8.
func (p *page) label(name, value string) *dto.LabelPair {
	pair := extend(&p.pairs)
	if pair.Name == nil {
		pair.Name = new(string)
		pair.Value = new(string)
	}
	*pair.Name = name
	*pair.Value = value
	return pair
}

// fixed is a label that every page may share.
func fixed(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }

func fixedEach[T ~string](name string, values ...T) (choices []*dto.LabelPair) {
	for _, value := range values {
		choices = append(choices, fixed(name, string(value)))
	}
	return choices
}

// extend lengthens the list by one, and returns that: the one of an earlier scrape, if there was one.
func extend[T any](list *[]*T) *T {
	n := len(*list)
	*list = slices.Grow(*list, 1)[:n+1]
	if (*list)[n] == nil {
		(*list)[n] = new(T)
	}
	return (*list)[n]
}
