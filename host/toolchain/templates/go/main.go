// A skill that counts words.
package main

import (
	"os"
	"strings"
	"unicode/utf8"

	"skillcell"
)

type countInput struct {
	Path      string `json:"path" description:"The file to read."`
	MinLength int    `json:"min_length" description:"Leave out words shorter than this." default:"1" minimum:"0"`
}

func count(in countInput) (int, error) {
	text, err := os.ReadFile(in.Path)
	if err != nil {
		return 0, err
	}
	words := 0
	for word := range strings.FieldsSeq(string(text)) {
		if utf8.RuneCountInString(word) >= in.MinLength {
			words++
		}
	}
	return words, nil
}

var skill = skillcell.Skill{
	Name:        "{{name}}",
	Version:     "0.1.0",
	Description: "Counts words",
	Wants:       skillcell.Wants{Read: []string{"**"}},
	Tools: []skillcell.Tool{
		skillcell.NewTool("count", "Counts the words in a file.", count, skillcell.ReadOnly),
	},
}

func main() { skillcell.Serve(skill) }
