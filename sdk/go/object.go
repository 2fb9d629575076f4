package skillcell

import "slices"

// object is a JSON object that keeps its order, so that a model reads fields as their author wrote them.
type object []member

type member struct {
	key   string
	value any
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

// add replaces any member of that name.
func (o *object) add(key string, value any) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{key, value})
	}
}

func (o object) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for i, m := range o {
		key, _ := encode(m.key)
		value, err := encode(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, key...), ':'), value...)
	}
	return append(text, '}'), nil
}
