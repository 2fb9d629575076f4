package skillcell

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
)

//go:wasmimport skillcell:skill/host@0.1.0 log
func hostLog(level uint32, message string)

//go:wasmimport skillcell:skill/host@0.1.0 progress
func hostProgress(done uint64, hasTotal bool, total uint64, message string)

// Progress says how far the call has come: done units of total, which is 0 if it is not known.
func Progress(done, total int, message string) {
	hostProgress(uint64(max(done, 0)), total > 0, uint64(total), valid(message))
}

// logHandler sends each record to the host: its message, then its attributes as key=value.
type logHandler struct {
	// attributes writes to line.
	attributes slog.Handler
	line       *bytes.Buffer
}

func newLogHandler() logHandler {
	line := new(bytes.Buffer)
	onlyAttributes := func(groups []string, a slog.Attr) slog.Attr {
		_, isLevel := a.Value.Any().(slog.Level)
		if len(groups) == 0 && (isLevel && a.Key == slog.LevelKey || a.Equal(slog.String(slog.MessageKey, ""))) {
			return slog.Attr{}
		}
		return a
	}
	return logHandler{slog.NewTextHandler(line, &slog.HandlerOptions{ReplaceAttr: onlyAttributes}), line}
}

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	var bare slog.Record
	record.Attrs(func(a slog.Attr) bool {
		bare.AddAttrs(a)
		return true
	})
	// Goroutines switch only where one waits, and none does between this and the reset.
	err := h.attributes.Handle(ctx, bare)
	message := strings.TrimSpace(record.Message + " " + h.line.String())
	h.line.Reset()

	// slog's four levels are evenly spaced, and in the host's order.
	level := min(max(record.Level, slog.LevelDebug), slog.LevelError) - slog.LevelDebug
	hostLog(uint32(level/(slog.LevelInfo-slog.LevelDebug)), valid(message))
	return err
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.attributes.WithAttrs(attrs), h.line}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.attributes.WithGroup(name), h.line}
}
