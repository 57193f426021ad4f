package host

import "testing"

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
