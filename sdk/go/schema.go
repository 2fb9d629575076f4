package skillcell

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// schemas derives JSON Schemas from types. Only a manifest needs them, so no call pays for this.
type schemas struct {
	// input is set for what a tool reads, and unset for what it writes.
	input bool
	// within holds the types around the present one.
	within []reflect.Type
}

func (s schemas) of(t reflect.Type) (object, error) {
	// A type that contains itself is described down to where it recurs.
	if slices.Contains(s.within, t) {
		return object{}, nil
	}
	s.within = append(s.within, t)
	schema, err := s.ofPresent(pointee(t))
	// encoding/json writes a nil slice or map as null.
	nilable := t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	if len(schema) > 0 && (t.Kind() == reflect.Pointer || nilable && !s.input) {
		schema[0].value = []any{schema[0].value, "null"}
	}
	return schema, err
}

// ofPresent gives a schema that is empty or starts with its type.
func (s schemas) ofPresent(t reflect.Type) (object, error) {
	ownJSON, ownText := implements[json.Marshaler](t), implements[encoding.TextMarshaler](t)
	if s.input {
		ownJSON, ownText = implements[json.Unmarshaler](t), implements[encoding.TextUnmarshaler](t)
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{{"type", "string"}, {"format", "date-time"}}, nil
	case ownJSON || kind == reflect.Interface:
		return object{}, nil
	case t == reflect.TypeFor[json.Number]() || !ownText && (kind == reflect.Float32 || kind == reflect.Float64):
		return object{{"type", "number"}}, nil
	case ownText || kind == reflect.String:
		return object{{"type", "string"}}, nil
	case kind == reflect.Bool:
		return object{{"type", "boolean"}}, nil
	case reflect.Zero(t).CanInt():
		return object{{"type", "integer"}}, nil
	case reflect.Zero(t).CanUint():
		return object{{"type", "integer"}, {"minimum", 0}}, nil
	case isBytes(t):
		return object{{"type", "string"}, {"contentEncoding", "base64"}}, nil
	case kind == reflect.Slice:
		items, err := s.of(t.Elem())
		return object{{"type", "array"}, {"items", items}}, err
	case kind == reflect.Array:
		items, err := s.of(t.Elem())
		return object{{"type", "array"}, {"items", items}, {"minItems", t.Len()}, {"maxItems", t.Len()}}, err
	case kind == reflect.Map:
		values, err := s.of(t.Elem())
		return object{{"type", "object"}, {"additionalProperties", values}}, err
	case kind == reflect.Struct:
		return s.ofStruct(t)
	default:
		return nil, fmt.Errorf("JSON cannot hold a %v", t)
	}
}

func (s schemas) ofStruct(t reflect.Type) (object, error) {
	fields, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	properties, required := object{}, []string{}
	for _, f := range fields {
		if properties.index(f.key) >= 0 {
			return nil, fmt.Errorf("%v has two fields named %q; rename one", t, f.key)
		}
		schema, err := s.ofField(f)
		if err != nil {
			return nil, fmt.Errorf("%v.%s: %w", t, f.Name, err)
		}
		properties.add(f.key, schema)
		optional := schema.index("default") >= 0 || f.Type.Kind() == reflect.Pointer
		if !f.omissible && !(s.input && optional) {
			required = append(required, f.key)
		}
	}
	schema := object{{"type", "object"}, {"properties", properties}, {"required", required}}
	if s.input {
		schema.add("additionalProperties", false)
	}
	return schema, nil
}

func (s schemas) ofField(f field) (object, error) {
	schema, err := s.of(f.Type)
	if err != nil {
		return nil, err
	}
	if text, ok := f.Tag.Lookup("description"); ok {
		schema.add("description", text)
	}
	for _, keyword := range []string{"default", "minimum", "maximum"} {
		if text, ok := f.Tag.Lookup(keyword); ok {
			value, err := tagValue(keyword, text, f.Type)
			if err != nil {
				return nil, err
			}
			schema.add(keyword, value)
		}
	}
	if list, ok := f.Tag.Lookup("enum"); ok {
		return withEnum(schema, list, f.Type)
	}
	return schema, nil
}

// withEnum limits a value, or each item of a slice, to those in a list.
func withEnum(schema object, list string, t reflect.Type) (object, error) {
	if i := schema.index("items"); i >= 0 {
		var err error
		schema[i].value, err = withEnum(schema[i].value.(object), list, pointee(t).Elem())
		return schema, err
	}
	var values []any
	for text := range strings.SplitSeq(list, ",") {
		value, err := tagValue("enum", strings.TrimSpace(text), t)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if t.Kind() == reflect.Pointer {
		values = append(values, nil)
	}
	schema.add("enum", values)
	return schema, nil
}

// tagValue checks a tag against the type of its field, so that a mistake shows when the skill is built.
func tagValue(tag, text string, t reflect.Type) (json.RawMessage, error) {
	value := literal(text, t)
	if !json.Valid([]byte(value)) || decode(value, reflect.New(t).Elem()) != nil {
		return nil, fmt.Errorf("%q in the tag `%s` is not a value of %v", text, tag, t)
	}
	return json.RawMessage(value), nil
}
