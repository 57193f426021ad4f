package dashboard

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// dump prints a value and everything that it points to, in the types of this module. Values of other types, such as
// an open file, are printed without following their pointers.
func dump(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			return dump(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			parts = append(parts, dump(key)+":"+dump(v.MapIndex(key)))
		}
		slices.Sort(parts)
	case reflect.Struct:
		if !strings.HasPrefix(v.Type().PkgPath(), "example.com/gctools") {
			return fmt.Sprint(v)
		}
		for i := range v.NumField() {
			parts = append(parts, dump(v.Field(i)))
		}
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func TestDrawingDoesNotChangeTheModel(t *testing.T) {
	rigs := map[string]*rig{
		"one host": eventfulRig(t, 80, 12), "many hosts": troubledFleet(t, 200, 50), "replay": replayRig(t, 80, 24),
	}
	for name, r := range rigs {
		for key := range strings.FieldsSeq("G s r Enter G J Esc 2 j s Enter Enter z z z z Z 3 G Enter ? G 1 / z Esc") {
			r.keys(key)
			before := dump(reflect.ValueOf(r.model))
			r.draw(&r.frame)
			if dump(reflect.ValueOf(r.model)) != before {
				t.Errorf("%s: drawing after the key %s changed the model", name, key)
			}
		}
	}
}
