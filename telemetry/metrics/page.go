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
}

func newPage() *page {
	p := &page{families: make([]dto.MetricFamily, len(catalog))}
	for i := range catalog {
		family, described := &p.families[i], &catalog[i]
		family.Name, family.Help, family.Type = &described.name, &described.help, &described.kind
	}
	return p
}

func (p *page) clear() {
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
	series := next(&p.families[m])
	if series.Counter != nil {
		*series.Counter.Value = value
	} else {
		*series.Gauge.Value = value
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

// next lengthens the family by one series: that of an earlier scrape, if there was one.
func next(family *dto.MetricFamily) *dto.Metric {
	n := len(family.Metric)
	family.Metric = slices.Grow(family.Metric, 1)[:n+1]
	if family.Metric[n] == nil && *family.Type == dto.MetricType_COUNTER {
		family.Metric[n] = &dto.Metric{Counter: &dto.Counter{Value: new(float64)}}
	} else if family.Metric[n] == nil {
		family.Metric[n] = &dto.Metric{Gauge: &dto.Gauge{Value: new(float64)}}
	}
	return family.Metric[n]
}

// labels are sorted by name.
type labels []*dto.LabelPair

// label takes the value as it is: a snapshot's text has been through driver.Printable, and so is valid UTF-8.
func label(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }
