package skillcell

import (
	"runtime/debug"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// The host allocates a call's arguments through realloc, during which a component may call no import.
// The collector reads the clock, so it is off from here until the call starts.
var gcPercent = debug.SetGCPercent(-1)

// shared keeps alive, and off the stack, the memory of which the host has only an address.
var shared []unsafe.Pointer

// realloc is never asked to resize, since the host's strings are UTF-8 already.
//
//go:wasmexport cabi_realloc
func realloc(_, _, _, size uint32) uint32 {
	return share(make([]uint64, size/8+1)).address
}

const wasmPage = 1 << 16

// The WASI adapter wants a page for its stack and one for its state, before Go has a heap. If it grew
// the memory for them, the heap would later overwrite them.
var (
	adapterPages [2][wasmPage / 8]uint64
	adapterTaken int
)

//go:wasmexport cabi_realloc_adapter
//go:nosplit
func reallocAdapter(_, _, _, _ uint32) unsafe.Pointer {
	adapterTaken++
	return unsafe.Pointer(&adapterPages[adapterTaken-1])
}

// span is a string or a list as the canonical ABI lays it out.
type span struct{ address, length uint32 }

func share[T any](items []T) span {
	start := unsafe.Pointer(unsafe.SliceData(items))
	shared = append(shared, start)
	return span{uint32(uintptr(start)), uint32(len(items))}
}

func shareText(text string) span {
	text = valid(text)
	return share(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// valid mends text that is not UTF-8, which would trap on its way to the host.
func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}
