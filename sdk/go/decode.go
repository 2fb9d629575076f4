package skillcell

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// decode is [json.Unmarshal], but it applies defaults at any depth, and takes 1.0 for an integer as
// JSON Schema does.
func decode(text string, into reflect.Value) error {
	return decodeValue(json.NewDecoder(strings.NewReader(text)), into)
}

func decodeValue(d *json.Decoder, into reflect.Value) error {
	t := pointee(into.Type())
	switch {
	case implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t) || isBytes(t):
	case isSigned(t) || isUnsigned(t):
		return decodeInteger(d, into)
	case t.Kind() == reflect.Struct:
		return decodeBetween('{', d, into, decodeFields)
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return decodeBetween('{', d, into, decodeEntries)
	case t.Kind() == reflect.Slice:
		return decodeBetween('[', d, into, decodeItems)
	}
	return d.Decode(into.Addr().Interface())
}

func decodeInteger(d *json.Decoder, into reflect.Value) error {
	var number json.Number
	if err := d.Decode(&number); err != nil || number == "" {
		return err
	}
	digits := number.String()
	if f, err := number.Float64(); strings.ContainsAny(digits, ".eE") && err == nil && f == math.Trunc(f) {
		digits = strconv.FormatFloat(f, 'f', 0, 64)
	}
	if json.Unmarshal([]byte(digits), into.Addr().Interface()) != nil {
		return fmt.Errorf("%.40s is not a whole number that fits in %v", number, pointee(into.Type()))
	}
	return nil
}

// decodeBetween reads null, or a pair of brackets and what is inside them.
func decodeBetween(
	open json.Delim, d *json.Decoder, into reflect.Value, inside func(*json.Decoder, reflect.Value) error,
) error {
	token, err := d.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return fmt.Errorf("expected a value that starts with %v", open)
	}
	for ; into.Kind() == reflect.Pointer; into = into.Elem() {
		into.Set(reflect.New(into.Type().Elem()))
	}
	if err := inside(d, into); err != nil {
		return err
	}
	_, err = d.Token()
	return err
}

func decodeFields(d *json.Decoder, into reflect.Value) error {
	missing, err := fieldsOf(into.Type())
	if err != nil {
		return err
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(missing, func(f field) bool { return f.key == key })
		if i < 0 {
			return fmt.Errorf("the field %.80q is unknown or repeated", key)
		}
		if err := decodeValue(d, into.FieldByIndex(missing[i].Index)); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		missing = slices.Delete(missing, i, i+1)
	}
	for _, f := range missing {
		if text, ok := f.Tag.Lookup("default"); ok {
			if err := decode(literal(text, f.Type), into.FieldByIndex(f.Index)); err != nil {
				return fmt.Errorf("the default of %s: %w", f.key, err)
			}
		}
	}
	return nil
}

func decodeEntries(d *json.Decoder, into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decodeValue(d, value); err != nil {
			return fmt.Errorf("%.80s: %w", key, err)
		}
		into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), value)
	}
	return nil
}

func decodeItems(d *json.Decoder, into reflect.Value) error {
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	for i := 0; d.More(); i++ {
		into.Grow(1)
		into.SetLen(i + 1)
		if err := decodeValue(d, into.Index(i)); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}
