package engine

import (
	"fmt"

	"example.com/gctools/internal/chip/ipuchip"
)

// regions returns the memory that the chip's checks allow the vertex to use. names is from fieldNames.
func (v *vertex) regions(names []string) ipuchip.Regions {
	var all []ipuchip.Region
	add := func(name string, address, bytes int, writable bool) {
		span := ipuchip.Span{From: uint32(address), To: uint32(address + bytes)}
		all = append(all, ipuchip.Region{Span: span, Name: name, Writable: writable})
	}
	for i, field := range v.Fields {
		operand := &v.operands[i]
		if field.Value != nil { // a plain member of the vertex's class, which its code may change
			add(names[i], v.state+operand.stateOffset, field.Value.Type.Size(), true)
		}
		for _, address := range operand.addresses {
			add(names[i], address, operand.bytes()/len(operand.addresses), field.writes())
		}
	}
	add("the vertex state", v.state, v.stateBytes, false)
	return ipuchip.NewRegions(all)
}

// fieldNames returns what a fault calls each field.
func (v *Vertex) fieldNames() []string {
	names := make([]string, len(v.Fields))
	for i, field := range v.Fields {
		var what string
		switch {
		case field.Value != nil:
			what = string(field.Value.Type)
		case field.In != "":
			what = "in " + field.In
		case field.Out != "":
			what = "out " + field.Out
		case field.InOut != "":
			what = "inout " + field.InOut
		}
		names[i] = fmt.Sprintf("field %d (%s)", i+1, what)
	}
	return names
}
