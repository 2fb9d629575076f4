package skillcell

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// panicSite names the author's innermost line on the stack, as " at main.go:12".
func panicSite() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var callers [128]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// The build trims each file's folder to the path of its module.
		if file, ok := strings.CutPrefix(frame.File, build.Main.Path+"/"); ok {
			return fmt.Sprintf(" at %s:%d", file, frame.Line)
		}
	}
	return ""
}
