//go:build !wasip1

package skillcell

import (
	"fmt"
	"os"
)

// Serve offers the skill to the host. Call it from main, which runs anew for each call.
//
// Outside the sandbox there is no host, so it says that and exits. Tests use [Skill.Call].
func Serve(Skill) {
	fmt.Fprintln(os.Stderr, "This program is a skill: run `skillcell build`, then `skillcell call`.")
	os.Exit(2)
}

// Progress says how far the call has come: done units of total, which is 0 if it is not known.
func Progress(done, total int, message string) {
	fmt.Fprintf(os.Stderr, "%d/%d %s\n", done, total, message)
}
