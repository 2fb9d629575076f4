// What the Go SDK promises beyond the conformance set, and only the sandbox can show.
package main

import (
	"log"
	"log/slog"
	"os"
	"sync"
	"time"

	"skillcell"
)

type nothing struct{}

var kept []byte

func litter(nothing) (int, error) {
	for range 1024 {
		kept = make([]byte, 1<<20)
	}
	return len(kept), nil
}

func together(nothing) ([]int, error) {
	squares := make([]int, 3)
	var group sync.WaitGroup
	for i := range squares {
		group.Add(1)
		go func() {
			defer group.Done()
			time.Sleep(time.Millisecond)
			squares[i] = i * i
		}()
	}
	group.Wait()
	return squares, nil
}

func mangle(nothing) (skillcell.Outcome[string], error) {
	slog.Info("a\xff")
	skillcell.Progress(1, 0, "a\xff")
	return skillcell.Outcome[string]{Data: "a\xff", Message: "b\xff"}, nil
}

func talk(nothing) (any, error) {
	slog.With("tool", "talk").Debug("read", "rows", 3)
	log.Print("plain")
	return nil, nil
}

func dereference(nothing) (int, error) {
	var missing *int
	return *missing, nil
}

func stray(nothing) (any, error) {
	go func() { panic("astray") }()
	select {}
}

type readInput struct {
	Path string `json:"path"`
}

func read(in readInput) ([]byte, error) { return os.ReadFile(in.Path) }

type page struct {
	Top int `json:"top" default:"10"`
}

type pages struct {
	Pair     [2]page      `json:"pair"`
	Numbered map[int]page `json:"numbered"`
	Absent   page         `json:"absent,omitzero"`
}

func fill(in pages) ([]int, error) {
	return []int{in.Pair[0].Top, in.Pair[1].Top, in.Numbered[7].Top, in.Absent.Top}, nil
}

func main() {
	skillcell.Serve(skillcell.Skill{Tools: []skillcell.Tool{
		skillcell.NewTool("litter", "Drops four times the memory limit.", litter),
		skillcell.NewTool("together", "Waits for goroutines.", together),
		skillcell.NewTool("mangle", "Hands over text that is not UTF-8.", mangle),
		skillcell.NewTool("talk", "Logs with attributes, and through package log.", talk),
		skillcell.NewTool("dereference", "Has the runtime panic.", dereference),
		skillcell.NewTool("stray", "Panics in another goroutine.", stray),
		skillcell.NewTool("read", "Reads a file.", read),
		skillcell.NewTool("fill", "Gives the numbers that its input ends up with.", fill),
	}})
}
