package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"skillcell"
)

type paging struct {
	Top uint8 `json:"top" default:"10" minimum:"1"`
}

type sortKey struct {
	Column string `json:"column" description:"What to sort by."`
	Order  string `json:"order" default:"asc" enum:"asc,desc"`
}

type query struct {
	paging
	Keys   []sortKey           `json:"keys"`
	Named  map[string]*sortKey `json:"named,omitempty"`
	Flags  []string            `json:"flags,omitempty" enum:"a,b"`
	Since  *time.Time          `json:"since"`
	Raw    json.RawMessage     `json:"raw,omitempty"`
	Hidden string              `json:"-"`
}

type tree struct {
	Children []tree `json:"children"`
}

func skillOf[In, Out any](run func(In) (Out, error)) skillcell.Skill {
	return skillcell.Skill{Tools: []skillcell.Tool{skillcell.NewTool("tool", "", run)}}
}

func echoing[T any]() skillcell.Skill {
	return skillOf(func(in T) (T, error) { return in, nil })
}

func schemas(t *testing.T, skill skillcell.Skill) (input, output string) {
	t.Helper()
	var manifest struct{ Tools []map[string]json.RawMessage }
	text, err := skill.Manifest()
	if err := errors.Join(err, json.Unmarshal(text, &manifest)); err != nil {
		t.Fatal(err)
	}
	return string(manifest.Tools[0]["input_schema"]), string(manifest.Tools[0]["output_schema"])
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nlacks %s", text, part)
		}
	}
}

func TestTagsMakeTheSchema(t *testing.T) {
	input, output := schemas(t, echoing[query]())
	contains(t, input,
		`"properties":{"top":{"type":"integer","minimum":1,"default":10},"keys":`,
		`"column":{"type":"string","description":"What to sort by."}`,
		`"order":{"type":"string","default":"asc","enum":["asc","desc"]}`,
		`"flags":{"type":"array","items":{"type":"string","enum":["a","b"]}}`,
		`"since":{"type":["string","null"],"format":"date-time"}`,
		`"raw":{}},"required":["keys"],"additionalProperties":false}`,
	)
	contains(t, output, `"keys":{"type":["array","null"]`, `"required":["top","keys","since"]}`)
}

func TestATypeMayContainItself(t *testing.T) {
	input, _ := schemas(t, echoing[tree]())
	contains(t, input, `"children":{"type":"array","items":{}}`)
}

func TestAnOutcomeHasTheSchemaOfItsData(t *testing.T) {
	_, output := schemas(t, skillOf(func(struct{}) (out skillcell.Outcome[bool], err error) { return }))
	contains(t, output, `{"type":"boolean"}`)
}

func TestAMistakeInATypeIsNamed(t *testing.T) {
	type badDefault struct {
		N int `default:"many"`
	}
	for want, skill := range map[string]skillcell.Skill{
		"make it a struct":                    echoing[string](),
		"C: JSON cannot hold a chan int":      echoing[struct{ C chan int }](),
		"N: \"many\" in the tag `default` is": echoing[badDefault](),
	} {
		_, err := skill.Manifest()
		contains(t, fmt.Sprint(err), want)
	}
}

func TestDefaultsApplyAtAnyDepth(t *testing.T) {
	out, err := echoing[query]().Call("tool",
		`{"keys": [{"column": "<"}], "named": {"b": {"column": "b"}, "c": null}, "raw": {"z": 1, "a": 2}}`)
	want := `{"top":10,"keys":[{"column":"<","order":"asc"}],` +
		`"named":{"b":{"column":"b","order":"asc"},"c":null},"since":null,"raw":{"z":1,"a":2}}`
	if string(out.Data) != want {
		t.Errorf("got %s, %v", out.Data, err)
	}
}

func TestIntegersAreAsInJSONSchema(t *testing.T) {
	for number, want := range map[string]string{
		"0": `"top":0`, "2.0": `"top":2`, "1e2": `"top":100`,
		"2.5": "top: 2.5 does not fit", "256": "256 does not fit in uint8",
	} {
		out, err := echoing[paging]().Call("tool", `{"top": `+number+`}`)
		contains(t, fmt.Sprintf("%s %v", out.Data, err), want)
	}
}

func FuzzInputIsReadAsByEncodingJSON(f *testing.F) {
	type input struct {
		Text  string
		Real  *float64
		Flag  bool
		Rest  json.RawMessage
		Any   any
		Lists map[string][]string
	}
	f.Add(`a"b\`, `[{"]": "\\", "}": [1, null]}, "\"", -1.5e3]`)
	f.Add("é😀\x00,: ", `null`)
	f.Add("", `{}`)
	f.Fuzz(func(t *testing.T, text, rest string) {
		var value any
		if json.Unmarshal([]byte(rest), &value) != nil {
			return
		}
		lists := map[string][]string{text: {text, "", text}, "none": {}}
		given, _ := json.MarshalIndent(input{text, new(float64), true, []byte(rest), value, lists}, "", "\t")
		var got, want input
		_, err := skillOf(func(in input) (any, error) { got = in; return nil, nil }).Call("tool", string(given))
		if err := errors.Join(err, json.Unmarshal(given, &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v\nwant %#v", got, err, want)
		}
	})
}

func TestErrorsGetTheirKinds(t *testing.T) {
	_, missing := os.ReadFile("no such file")
	_, folder := os.ReadFile(".")
	for want, cause := range map[skillcell.Kind]error{
		skillcell.NotFound:     missing,
		skillcell.InvalidInput: folder,
		skillcell.Denied:       fs.ErrPermission,
		skillcell.Failed:       errors.New("other"),
		skillcell.Unavailable:  skillcell.Unavailable.Errorf("later: %w", missing),
	} {
		skill := skillOf(func(struct{}) (any, error) { return nil, fmt.Errorf("while reading: %w", cause) })
		_, err := skill.Call("tool", "{}")
		var failure *skillcell.Failure
		if !errors.As(err, &failure) || failure.Kind != want || !errors.Is(err, cause) {
			t.Errorf("%v became %#v", cause, err)
		}
	}
}
