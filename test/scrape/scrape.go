// Package scrape reads an exporter's answer for tests, and fails them if it is not valid.
package scrape

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Series maps each series, as in ipu_up{address="0000:20:00.0",id="0"}, to its value.
type Series map[string]float64

// Parse reads the text format, and puts it through all the checks of a Registry and of promtool.
func Parse(t testing.TB, text []byte) Series {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	byName, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	families, err := prometheus.Gatherers{prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		return slices.Collect(maps.Values(byName)), nil
	})}.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if problems, err := promlint.NewWithMetricFamilies(families).Lint(); len(problems) > 0 || err != nil {
		t.Fatal(problems, err)
	}
	series := Series{}
	for _, family := range families {
		for _, metric := range family.Metric {
			var labels []string
			for _, pair := range metric.Label {
				labels = append(labels, fmt.Sprintf("%s=%q", pair.GetName(), pair.GetValue()))
			}
			name := family.GetName() + "{" + strings.Join(labels, ",") + "}"
			series[name] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return series
}

// Matching returns the series in which a regular expression matches.
func (s Series) Matching(pattern string) Series {
	expression := regexp.MustCompile(pattern)
	matching := maps.Clone(s)
	maps.DeleteFunc(matching, func(name string, _ float64) bool { return !expression.MatchString(name) })
	return matching
}

// Names returns the series without their values, sorted.
func (s Series) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Values returns the values of the matching series, sorted by name.
func (s Series) Values(pattern string) (values []float64) {
	for _, name := range s.Matching(pattern).Names() {
		values = append(values, s[name])
	}
	return values
}

// Expect checks the values of the matching series. With no values, there must be no such series.
func (s Series) Expect(t testing.TB, pattern string, want ...float64) {
	t.Helper()
	if !slices.Equal(s.Values(pattern), want) {
		t.Errorf("%s is %v, want %v", pattern, s.Matching(pattern), want)
	}
}
