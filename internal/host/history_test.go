package host

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]Size{
		"0": 0, "4096": 4096, "10B": 10, "1GiB": 1 << 30, "1.5 gib": 3 << 29, "500MB": 500e6, "64k": 64 << 10, "2Mi": 2 << 20,
	} {
		if got, ok := parseSize(text); !ok || got != want {
			t.Errorf("%s: got %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "-1", "GiB", "1iB", "1 gallon", "99999999TiB"} {
		if got, ok := parseSize(text); ok {
			t.Errorf("%q was taken as %d", text, got)
		}
	}
}

func TestASmallSizeNeedsAUnit(t *testing.T) {
	for text, taken := range map[string]bool{"1": false, "400": false, "0": true, "64k": true, "5000000": true} {
		var size Size
		if err := yaml.Unmarshal([]byte(text), &size); err == nil != taken {
			t.Errorf("%s: %v", text, err)
		}
	}
}
