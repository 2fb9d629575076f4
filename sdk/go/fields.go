package skillcell

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// field is a field of a struct, under the name that encoding/json gives it.
type field struct {
	reflect.StructField
	key       string
	omissible bool
}

// fieldsOf lists the fields of a struct, with those of the structs that it embeds.
func fieldsOf(t reflect.Type) ([]field, error) {
	fields := make([]field, 0, t.NumField())
	for i := range t.NumField() {
		f := t.Field(i)
		tag := f.Tag.Get("json")
		name, rest, _ := strings.Cut(tag, ",")
		options := strings.Split(rest, ",")
		embedded := f.Anonymous && name == "" && pointee(f.Type).Kind() == reflect.Struct
		switch {
		case tag == "-" || !(f.IsExported() || embedded):
		case slices.Contains(options, "string"):
			return nil, fmt.Errorf("%v.%s has the option `string`; remove it", t, f.Name)
		case embedded && f.Type.Kind() == reflect.Pointer:
			return nil, fmt.Errorf("%v embeds %v; embed the struct itself", t, f.Type)
		case embedded:
			inner, err := fieldsOf(f.Type)
			if err != nil {
				return nil, err
			}
			for _, promoted := range inner {
				promoted.Index = append([]int{i}, promoted.Index...)
				fields = append(fields, promoted)
			}
		default:
			omissible := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
			fields = append(fields, field{f, cmp.Or(name, f.Name), omissible})
		}
	}
	return fields, nil
}

// literal turns the text of a tag into JSON for a value of type t. A string needs no quotes.
func literal(text string, t reflect.Type) string {
	if t = pointee(t); t.Kind() == reflect.String || implements[encoding.TextUnmarshaler](t) {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	return text
}

// pointee is what t points to in the end, or t itself.
func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func implements[Interface any](t reflect.Type) bool {
	// A built-in type has no methods, and finding a pointer type takes a search.
	if t.PkgPath() == "" && t.Kind() != reflect.Struct {
		return false
	}
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}
