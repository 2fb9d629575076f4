package skillcell

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Tool is a function that a skill offers. [NewTool] makes one.
type Tool struct {
	name, description string
	hints             []Hint
	input, output     reflect.Type
	run               func(input string) (any, error)
}

// Hint tells a caller how a tool behaves.
type Hint string

// The hints that [NewTool] takes.
const (
	ReadOnly    Hint = "read_only"   // It changes nothing.
	Destructive Hint = "destructive" // It may delete or overwrite.
	Idempotent  Hint = "idempotent"  // A second call with the same input changes nothing more.
)

// NewTool makes a tool of a function. Out is any type that encoding/json writes, or an [Outcome] of one.
//
// In is a struct, whose exported fields may have these tags:
//
//	json:"name"         its name in the input; with omitempty or omitzero it is optional
//	description:"…"     what it means
//	default:"10"        its value when left out: JSON, or bare text for a string
//	enum:"asc,desc"     the values that it may have
//	minimum:"1"         the least that a number may be; likewise maximum
//
// A pointer is optional too.
func NewTool[In, Out any](name, description string, run func(In) (Out, error), hints ...Hint) Tool {
	return Tool{
		name:        name,
		description: description,
		hints:       hints,
		input:       reflect.TypeFor[In](),
		output:      reflect.TypeFor[Out](),
		run: func(text string) (any, error) {
			var input In
			if err := decode(text, reflect.ValueOf(&input).Elem()); err != nil {
				return nil, &Failure{InvalidInput, err}
			}
			return run(input)
		},
	}
}

func (t Tool) call(input string) (Outcome[json.RawMessage], error) {
	result, err := t.run(input)
	if err != nil {
		return Outcome[json.RawMessage]{}, err
	}
	if outcome, ok := result.(anyOutcome); ok {
		return outcome.encoded()
	}
	return Outcome[any]{Data: result}.encoded()
}

func (t Tool) manifest() (object, error) {
	if t.input.Kind() != reflect.Struct {
		return nil, fmt.Errorf("its input is %v; make it a struct", t.input)
	}
	input, err := schemas{input: true}.of(t.input)
	if err != nil {
		return nil, err
	}
	hints := object{}
	for _, hint := range t.hints {
		hints.add(string(hint), true)
	}
	manifest := object{
		{"name", t.name}, {"description", t.description}, {"input_schema", input}, {"hints", hints},
	}
	// An output schema is optional, so a type that has none is no mistake.
	if output, err := (schemas{}).of(dataType(t.output)); err == nil && len(output) > 0 {
		manifest.add("output_schema", output)
	}
	return manifest, nil
}
