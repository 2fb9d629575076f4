// Package skillcell makes a skill of Go functions.
//
// A tool is a function from a struct to a result and an error. [NewTool] derives its schemas from
// those types, and main hands the tools to [Serve]:
//
//	type input struct {
//		Name string `json:"name" description:"Whom to greet." default:"world"`
//	}
//
//	func greet(in input) (string, error) { return "Hello, " + in.Name, nil }
//
//	func main() {
//		skillcell.Serve(skillcell.Skill{
//			Tools: []skillcell.Tool{skillcell.NewTool("greet", "Greets someone.", greet)},
//		})
//	}
//
// Files and variables are those of package os, and the log is that of log/slog.
package skillcell

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Skill is a set of tools, with what its user should know of it.
type Skill struct {
	Name        string `json:"name,omitempty"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Wants       Wants  `json:"wants"`
	Tools       []Tool `json:"-"`
}

// Wants tells the user what to grant. It grants nothing.
type Wants struct {
	Read    []string `json:"read,omitempty"`    // Globs, relative to the workspace.
	Write   []string `json:"write,omitempty"`   // Globs, which may be read as well.
	Env     []string `json:"env,omitempty"`     // Names of variables.
	Secrets []string `json:"secrets,omitempty"` // Names of secrets.
}

// Manifest describes the skill as the host sees it, or says which type has no schema.
func (s Skill) Manifest() (json.RawMessage, error) {
	tools := make([]object, len(s.Tools))
	for i, tool := range s.Tools {
		var err error
		if tools[i], err = tool.manifest(); err != nil {
			return nil, fmt.Errorf("the tool %q: %w", tool.name, err)
		}
	}
	return encode(struct {
		Skill
		Tools []object `json:"tools"`
	}{s, tools})
}

// Call runs a tool on JSON, as the host does. Any error is a [*Failure].
//
// It applies defaults and types. The other rules of the schema are the host's to check.
func (s Skill) Call(name, input string) (Outcome[json.RawMessage], error) {
	if !json.Valid([]byte(input)) {
		return Outcome[json.RawMessage]{}, InvalidInput.Errorf("the input is not JSON")
	}
	return s.call(name, input)
}

// call takes input that is well formed, as the host's is.
func (s Skill) call(name, input string) (Outcome[json.RawMessage], error) {
	for _, tool := range s.Tools {
		if tool.name == name {
			outcome, err := tool.call(input)
			if err != nil {
				return outcome, asFailure(err)
			}
			return outcome, nil
		}
	}
	return Outcome[json.RawMessage]{}, NotFound.Errorf("the skill has no tool %q", name)
}

// encode is [json.Marshal] without the escapes for HTML, which make a result up to six times as long.
func encode(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
