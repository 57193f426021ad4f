package capture

import (
	"testing"

	"example.com/gctools/driver"
)

func TestKubernetesPodsGetPseudonyms(t *testing.T) {
	names := pseudonyms{}
	usage := names.usage(driver.Usage{Holders: []driver.Holder{{PodNamespace: "research", PodName: "train-0"}, {}}})
	if usage.Holders[0].Pod() != "namespace-1/pod-1" || usage.Holders[1].Pod() != "" {
		t.Errorf("the holders are %v", usage.Holders)
	}
	if got := names.scrub("error in research/train-0"); got != "error in namespace-1/pod-1" {
		t.Errorf("free text becomes %q", got)
	}
}
