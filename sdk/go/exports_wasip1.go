package skillcell

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"unsafe"
)

var served *Skill

// Serve offers the skill to the host. Call it from main, which runs anew for each call.
func Serve(skill Skill) { served = &skill }

// Go does not run main in a module that has exports, so each export does.
//
//go:linkname authorsMain main.main
func authorsMain()

// withSkill runs main, and then work on the skill that it serves. A panic in either is an error.
func withSkill[T any](work func(*Skill) (T, error)) (result T, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic%s: %v", panicSite(), value)
		}
	}()
	debug.SetGCPercent(gcPercent)
	slog.SetDefault(slog.New(newLogHandler()))
	if authorsMain(); served == nil {
		return result, errors.New("main returned without calling skillcell.Serve")
	}
	return work(served)
}

//go:wasmexport skillcell:skill/tools@0.1.0#describe
func describe() uint32 {
	manifest, err := withSkill((*Skill).Manifest)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	return share([]span{shareJSON(manifest)}).address
}

// The two cases of the result of `call`, and an attachment, as the canonical ABI lays them out.
type (
	wireOutcome struct {
		isFailure, status                uint32
		data, message, next, attachments span
	}
	wireFailure struct {
		isFailure, kind uint32
		message         span
	}
	wireAttachment struct {
		mediaType span
		isPath    uint32
		content   span
	}
)

//go:wasmexport skillcell:skill/tools@0.1.0#call
func call(tool *byte, toolLength uint32, input *byte, inputLength uint32) uint32 {
	outcome, err := withSkill(func(skill *Skill) (Outcome[json.RawMessage], error) {
		return skill.call(unsafe.String(tool, toolLength), unsafe.String(input, inputLength))
	})
	if err != nil {
		return share([]wireFailure{{1, uint32(kindOf(err)), shareText(err.Error())}}).address
	}

	next := make([]span, len(outcome.Next))
	for i, name := range outcome.Next {
		next[i] = shareText(name)
	}
	attachments := make([]wireAttachment, len(outcome.Attachments))
	for i, a := range outcome.Attachments {
		if a.Path != "" {
			attachments[i] = wireAttachment{shareText(a.MediaType), 1, shareText(a.Path)}
		} else {
			attachments[i] = wireAttachment{shareText(a.MediaType), 0, share(a.Bytes)}
		}
	}
	wire := wireOutcome{
		data:        shareJSON(outcome.Data),
		message:     shareText(outcome.Message),
		next:        share(next),
		attachments: share(attachments),
	}
	if outcome.Partial {
		wire.status = 1
	}
	return share([]wireOutcome{wire}).address
}

func shareJSON(text json.RawMessage) span {
	return shareText(unsafe.String(unsafe.SliceData(text), len(text)))
}
