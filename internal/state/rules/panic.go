package rules

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/instep/instep"
)

// PanicError is a panic in a game's code.
type PanicError struct {
	Value any
	Where string // the innermost lines, such as "ship.go:63, from game.go:20"
	Stack []byte
}

// Error gives the panic's value and place, without the stack.
func (e *PanicError) Error() string {
	return fmt.Sprintf("the game panicked: %v (at %s)", e.Value, e.Where)
}

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Catch turns a panic into a *PanicError. Defer it directly:
//
//	defer rules.Catch(&err)
func Catch(err *error) {
	if v := recover(); v != nil {
		*err = &PanicError{Value: v, Where: panicking(), Stack: debug.Stack()}
	}
}

// panicking names the innermost lines of the panic that its caller has recovered,
// up to where instep called the game. Players see them, so they have no folders.
// A client from build web has no lines for library code.
func panicking() string {
	const most = 3
	var callers [16]uintptr
	var lines []string
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for more := true; more && len(lines) < most; {
		var f runtime.Frame
		f, more = frames.Next()
		ours := strings.HasPrefix(f.Function, reflect.TypeFor[instep.Tick]().PkgPath()+".")
		if ours && len(lines) > 0 {
			break
		} else if !ours && f.Line > 0 && !strings.HasPrefix(f.Function, "runtime.") {
			lines = append(lines, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line))
		}
	}
	return strings.Join(lines, ", from ")
}
