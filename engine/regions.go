package engine

import (
	"fmt"

	"example.com/gctools/internal/chip/ipuchip"
)

// regions returns the memory that the chip's checks allow the vertex to use. names is from fieldNames.
func (v *vertex) regions(names []string) ipuchip.Regions {
	var all []ipuchip.Region
	for i := range v.Fields {
		field := &v.Fields[i]
		operand := &v.operands[i]
		if field.Value != nil { // a plain member of the vertex's class, which its code may change
			span := spanAt(v.state+int(operand.stateOffset), field.Value.Type.Size())
			all = append(all, ipuchip.Region{Span: span, Name: names[i], Writable: true, Role: ipuchip.StateRole})
		}
		all = operand.appendRegions(all, field, names[i])
	}
	state := ipuchip.Region{Span: spanAt(v.state, v.stateBytes), Name: "the vertex state", Role: ipuchip.StateRole}
	return ipuchip.NewRegions(append(all, state))
}

// appendRegions adds a region for the operand's vector, or for each of its rows.
func (o *operand) appendRegions(all []ipuchip.Region, field *Field, name string) []ipuchip.Region {
	region := ipuchip.Region{Name: name, Writable: field.writes(), Role: ipuchip.TensorRole}
	if field.Out != "" {
		region.Role = ipuchip.OutRole
	}
	if o.tensor != nil {
		region.ElementBytes = uint8(o.tensor.Type.Size())
	}
	listBase := o.lowestAddress()
	for n, address := range o.addresses {
		region.Span = spanAt(address, o.vectorLength(field, n)*o.tensor.Type.Size())
		region.Base = uint32(address)
		if field.Layout == VectorList {
			region.Base = uint32(listBase)
		}
		all = append(all, region)
	}
	return all
}

func spanAt(address, bytes int) ipuchip.Span {
	return ipuchip.Span{From: uint32(address), To: uint32(address + bytes)}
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
