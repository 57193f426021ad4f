package sdk

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseListing(t *testing.T) {
	const current = `[warning] a log line about Id: [9]
Graphcore device listing:
Partition: vision [active]
-+- Id:  [0], target: [Fabric], IPU-M host:  [10.0.0.9], IPU#: [3]
-+- Id:  [1], target: [Fabric], IPU-M host: [10.0.0.10], IPU#: [2]
-+- Id: [12], target: [Multi IPU]
 |--- Id:  [1], DNC Id: [0], IPU-M host: [10.0.0.10], IPU#: [2]
 |--- Id:  [0], DNC Id: [1], IPU-M host:  [10.0.0.9], IPU#: [3]
Partition: starting
`
	const old = "-+- Id: [0], target:    [Fabric], PCI Domain: [3]\n-+- Id: [2], target: [Multi IPU]\n |--- Id: [0], DNC Id: [0]\n"
	for output, want := range map[string]string{
		current:                        "[{{vision true [10.0.0.9:3 10.0.0.10:2]} [{12 [1 0]}]} {{starting false []} []}]",
		old:                            "[{{ false []} [{2 [0]}]}]",
		"Graphcore device listing:\n":  "[]",
		"Partition: a\x1b[2Jb\nrest\n": "[{{a?[2Jb false []} []}]",
	} {
		for _, text := range []string{output, strings.ReplaceAll(output, "\n", "\r\n")} {
			if got := fmt.Sprint(ParseListing(text)); got != want {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}
