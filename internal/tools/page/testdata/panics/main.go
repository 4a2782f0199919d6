// Panics does what needs the runtime's tables of functions: it grows stacks, collects
// garbage, and recovers from panics in library code and in its own.
package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/instep/instep/internal/state/rules"
)

func step(depth int) (err error) {
	defer rules.Catch(&err)
	if depth > 0 {
		return step(depth - 1)
	}
	runtime.GC()
	return fmt.Errorf("%s", strings.Repeat("x", depth-1))
}

func main() {
	err := step(1000)
	fmt.Println(strings.Split(err.Error(), ",")[0], (*time.Duration)(nil), strings.Contains(string(debug.Stack()), "stack.go"))
}
