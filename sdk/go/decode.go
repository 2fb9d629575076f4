package skillcell

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// decode is [json.Unmarshal] for well-formed text, but it applies defaults at any depth, and takes
// 1.0 for an integer as JSON Schema does.
func decode(text string, into reflect.Value) error {
	d := decoder{scanner: scanner{text}}
	return d.decode(into)
}

type decoder struct {
	scanner
	// fields keeps a long list of structs from having its tags read for every item.
	fields map[reflect.Type][]field
}

func (d *decoder) decode(into reflect.Value) error {
	t := into.Type()
	switch kind := t.Kind(); {
	case readsItself(t) || isBytes(t) || t == reflect.TypeFor[json.Number]():
	case d.take("null"):
		return nil
	case kind == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		return d.decode(into.Elem())
	case kind == reflect.String:
		text, err := d.text()
		into.SetString(text)
		return err
	case into.CanInt() || into.CanUint() || into.CanFloat():
		if text := d.value(); setNumber(text, into) != nil {
			return fmt.Errorf("%.40s does not fit in %v", text, t)
		}
		return nil
	case kind == reflect.Struct && d.take("{"):
		return d.decodeFields(into)
	case kind == reflect.Map && d.take("{"):
		return d.decodeEntries(into)
	case (kind == reflect.Slice || kind == reflect.Array) && d.take("["):
		return d.decodeItems(into)
	}
	return json.Unmarshal([]byte(d.value()), into.Addr().Interface())
}

func readsItself(t reflect.Type) bool {
	return implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

func setNumber(text string, into reflect.Value) error {
	bits := into.Type().Bits()
	if into.CanFloat() {
		number, err := strconv.ParseFloat(text, bits)
		into.SetFloat(number)
		return err
	}
	if strings.ContainsAny(text, ".eE") {
		if number, err := strconv.ParseFloat(text, 64); err == nil && number == math.Trunc(number) {
			text = strconv.FormatFloat(number, 'f', 0, 64)
		}
	}
	if into.CanInt() {
		number, err := strconv.ParseInt(text, 10, bits)
		into.SetInt(number)
		return err
	}
	number, err := strconv.ParseUint(text, 10, bits)
	into.SetUint(number)
	return err
}

func (d *decoder) fieldsOf(t reflect.Type) ([]field, error) {
	if fields, ok := d.fields[t]; ok {
		return fields, nil
	}
	if d.fields == nil {
		d.fields = map[reflect.Type][]field{}
	}
	fields, err := fieldsOf(t)
	d.fields[t] = fields
	return fields, err
}

func (d *decoder) decodeFields(into reflect.Value) error {
	fields, err := d.fieldsOf(into.Type())
	if err != nil {
		return err
	}
	given := make([]bool, len(fields))
	for d.more() {
		key, err := d.text()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
		if i < 0 {
			return fmt.Errorf("there is no field %.80q", key)
		}
		if err := d.decode(into.FieldByIndex(fields[i].Index)); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		given[i] = true
	}
	for i, f := range fields {
		if given[i] {
			continue
		}
		text, ok := f.Tag.Lookup("default")
		if !ok && f.Type.Kind() == reflect.Struct && !readsItself(f.Type) {
			// A struct that is left out still has the defaults of its own fields.
			text, ok = "{}", true
		}
		if ok {
			if err := decode(literal(text, f.Type), into.FieldByIndex(f.Index)); err != nil {
				return fmt.Errorf("the default of %s: %w", f.key, err)
			}
		}
	}
	return nil
}

func (d *decoder) decodeEntries(into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	for d.more() {
		key, err := d.text()
		if err != nil {
			return err
		}
		index, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		if err := cmp.Or(setKey(key, index), d.decode(value)); err != nil {
			return fmt.Errorf("%.80s: %w", key, err)
		}
		into.SetMapIndex(index, value)
	}
	return nil
}

func setKey(key string, into reflect.Value) error {
	if own, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return own.UnmarshalText([]byte(key))
	}
	if into.Kind() == reflect.String {
		into.SetString(key)
	} else if !into.CanInt() && !into.CanUint() || setNumber(key, into) != nil {
		return fmt.Errorf("the key does not fit in %v", into.Type())
	}
	return nil
}

func (d *decoder) decodeItems(into reflect.Value) error {
	isSlice := into.Kind() == reflect.Slice
	if isSlice {
		into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	}
	for i := 0; d.more(); i++ {
		if isSlice {
			into.Grow(1)
			into.SetLen(i + 1)
		} else if i == into.Len() {
			return fmt.Errorf("there are more than %d items", i)
		}
		if err := d.decode(into.Index(i)); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}
