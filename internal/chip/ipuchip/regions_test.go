package ipuchip_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
)

func TestFindAgreesWithTheRegions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		all := make([]ipuchip.Region, random.IntN(8))
		for i := range all {
			from := random.Uint32N(1000)
			all[i] = ipuchip.Region{Span: ipuchip.Span{From: from, To: from + random.Uint32N(100)}, Writable: random.IntN(2) == 0}
		}
		regions := ipuchip.NewRegions(all)
		for address := range uint32(1200) {
			for _, isStore := range []bool{false, true} {
				want := slices.ContainsFunc(all, func(r ipuchip.Region) bool {
					if isStore {
						return r.Writable && r.Contains(address)
					}
					return r.WithOverread().Contains(address)
				})
				if span, ok := regions.Find(address, isStore); ok != want || ok != span.Contains(address) {
					t.Fatalf("Find(%d, %v) gives %v, %v in %v", address, isStore, span, ok, all)
				}
			}
		}
	}
}
