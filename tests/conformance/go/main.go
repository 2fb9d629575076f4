// The skill that the conformance set calls.
package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"skillcell"
)

type nothing struct{}

type pathInput struct {
	Path string `json:"path"`
}

type echoInput struct {
	Value json.RawMessage `json:"value"`
}

func echo(in echoInput) (json.RawMessage, error) { return in.Value, nil }

type measureInput struct {
	Text string `json:"text"`
}

type measurement struct {
	Bytes int    `json:"bytes"`
	Text  string `json:"text"`
}

func measure(in measureInput) (measurement, error) { return measurement{len(in.Text), in.Text}, nil }

type addInput struct {
	A int `json:"a" description:"The first."`
	B int `json:"b" default:"1"`
}

func add(in addInput) (int, error) { return in.A + in.B, nil }

type outcomeInput struct {
	Kind string `json:"kind"`
}

func outcome(in outcomeInput) (skillcell.Outcome[int], error) {
	out := skillcell.Outcome[int]{Data: 1}
	switch in.Kind {
	case "partial":
		out.Partial, out.Message, out.Next = true, "half is missing", []string{"echo"}
	case "bytes":
		out.Attachments = []skillcell.Attachment{{MediaType: "image/png", Bytes: []byte{0, 1, 2, 255}}}
	case "path":
		out.Attachments = []skillcell.Attachment{{MediaType: "text/plain", Path: "a.txt"}}
	case "talk":
		slog.Warn("careful")
		skillcell.Progress(1, 2, "half")
		fmt.Println("hello")
	case "crash":
		panic("boom")
	default:
		return out, fail(in.Kind)
	}
	return out, nil
}

func fail(name string) error {
	kind, ok := map[string]skillcell.Kind{
		"invalid-input": skillcell.InvalidInput,
		"not-found":     skillcell.NotFound,
		"denied":        skillcell.Denied,
		"failed":        skillcell.Failed,
		"too-large":     skillcell.TooLarge,
		"unavailable":   skillcell.Unavailable,
	}[name]
	if !ok {
		return skillcell.InvalidInput.Errorf("there is no kind %q", name)
	}
	if err := os.WriteFile("lost.txt", []byte("lost"), 0o666); err != nil {
		return err
	}
	return kind.Errorf("as asked")
}

func read(in pathInput) (string, error) {
	text, err := os.ReadFile(in.Path)
	return string(text), err
}

type writeInput struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func write(in writeInput) (any, error) { return nil, os.WriteFile(in.Path, []byte(in.Text), 0o666) }

func list(in pathInput) ([]string, error) {
	entries, err := os.ReadDir(in.Path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func spin(nothing) (any, error) {
	for {
	}
}

func sleep(nothing) (any, error) {
	time.Sleep(time.Hour)
	return nil, nil
}

var hoarded [][]byte

func hoard(nothing) (any, error) {
	for {
		hoarded = append(hoarded, make([]byte, 1<<20))
	}
}

type repeatInput struct {
	Count int `json:"count" minimum:"0"`
}

func repeat(in repeatInput) (string, error) { return strings.Repeat("x", in.Count), nil }

func random(nothing) (string, error) { return fmt.Sprint(rand.Uint64()), nil }

type envInput struct {
	Name string `json:"name"`
}

func env(in envInput) (*string, error) {
	if value, ok := os.LookupEnv(in.Name); ok {
		return &value, nil
	}
	return nil, nil
}

func main() {
	skillcell.Serve(skillcell.Skill{
		Name:  "conformance",
		Wants: skillcell.Wants{Write: []string{"**"}},
		Tools: []skillcell.Tool{
			skillcell.NewTool("echo", "Gives its value back.", echo),
			skillcell.NewTool("measure", "Measures a text.", measure),
			skillcell.NewTool("add", "Adds two numbers.", add, skillcell.ReadOnly),
			skillcell.NewTool("outcome", "Ends in the way that is asked for.", outcome),
			skillcell.NewTool("read", "Reads a file.", read),
			skillcell.NewTool("write", "Writes a file.", write),
			skillcell.NewTool("list", "Lists a folder.", list),
			skillcell.NewTool("spin", "Loops for ever.", spin),
			skillcell.NewTool("sleep", "Sleeps for an hour.", sleep),
			skillcell.NewTool("hoard", "Allocates for ever.", hoard),
			skillcell.NewTool("repeat", "Gives a long string.", repeat),
			skillcell.NewTool("random", "Gives a random string.", random),
			skillcell.NewTool("env", "Gives a variable.", env),
		},
	})
}
