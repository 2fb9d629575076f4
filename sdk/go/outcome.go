package skillcell

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Outcome is what a tool returns when it has more to say than its data.
type Outcome[T any] struct {
	Data T
	// Partial says that the data is useful but something is missing. Message says what.
	Partial bool
	// Message is a sentence for the caller.
	Message string
	// Next names tools worth calling next: this skill's by bare name, others as SKILL__TOOL.
	Next        []string
	Attachments []Attachment
}

// Attachment is an image or a file that goes with an outcome.
type Attachment struct {
	MediaType string
	// Bytes is the content, unless there is a Path.
	Bytes []byte
	// Path is a workspace file that the skill may read.
	Path string
}

// anyOutcome is an Outcome, whatever its data.
type anyOutcome interface {
	encoded() (Outcome[json.RawMessage], error)
}

func (o Outcome[T]) encoded() (Outcome[json.RawMessage], error) {
	data, err := encode(o.Data)
	if err != nil {
		return Outcome[json.RawMessage]{}, fmt.Errorf("the result cannot be written as JSON: %w", err)
	}
	return Outcome[json.RawMessage]{data, o.Partial, o.Message, o.Next, o.Attachments}, nil
}

// dataType is the type of the data in what a tool returns.
func dataType(result reflect.Type) reflect.Type {
	if !result.Implements(reflect.TypeFor[anyOutcome]()) {
		return result
	}
	data, _ := pointee(result).FieldByName("Data")
	return data.Type
}
