//go:build instep_native

package native

/*
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
void keep_error(const char *message, size_t size);
char *kept_error(void);
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/bridge"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/state/rules"
)

// gameIndex says which of the program's games the library is for. The linker sets it.
var gameIndex = "0"

// A library does not run the program's main by itself, and only main knows the games.
//
//go:linkname programMain main.main
func programMain()

var offered = make(chan []instep.AnyGame, 1)

// Main hands the program's games to the library, and never returns.
func Main(games []instep.AnyGame) {
	offered <- games
	select {}
}

var theGame = sync.OnceValues(func() (*bridge.Game, error) {
	ended := make(chan error, 1)
	go func() {
		err := errors.New("the program's main returned: it must call cli.Main")
		defer func() { ended <- err }()
		defer rules.Catch(&err)
		programMain()
	}()
	select {
	case err := <-ended:
		return nil, err
	case games := <-offered:
		var i int
		if _, err := fmt.Sscan(gameIndex, &i); err != nil || i >= len(games) {
			return nil, errors.New("the program's main gave other games than when the library was built")
		}
		return bridge.NewGame(games[i], allocate)
	}
})

// allocate keeps all that C can see in C's memory.
func allocate(old []byte, size int) []byte {
	C.free(unsafe.Pointer(unsafe.SliceData(old)))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(C.malloc(C.size_t(size))), size)
}

// code runs the work of one call. It turns an error or a panic into a code, and keeps its text.
func code(work func() error) C.int {
	err := func() (err error) {
		defer rules.Catch(&err)
		return work()
	}()
	if err != nil {
		text := err.Error() + "\x00"
		C.keep_error((*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.size_t(len(text)-1))
	}
	return C.int(bridge.CodeOf(err))
}

//export instep_go_error_text
func instep_go_error_text() *C.char { return C.kept_error() }

func errNull(name string) error { return fmt.Errorf("%w: %s is NULL", bridge.ErrInput, name) }

// bytesAt returns the caller's memory, which is not to be kept.
func bytesAt(name string, p unsafe.Pointer, size uint64) ([]byte, error) {
	if size > math.MaxInt32 {
		return nil, fmt.Errorf("%w: %s has %d bytes, which is too many", bridge.ErrInput, name, size)
	} else if p == nil && size > 0 {
		return nil, errNull(name)
	}
	return unsafe.Slice((*byte)(p), size), nil
}

// An object is what a handle names: a client or a replay.
type object struct {
	sync.Mutex
	value  any    // nil once it is closed
	ticket []byte // in C's memory
}

var handles = struct {
	sync.Mutex
	objects map[uint64]*object
	last    uint64
}{objects: map[uint64]*object{}}

// open gives a handle to what create makes.
func open(out *uint64, create func(*bridge.Game) (any, error)) C.int {
	return code(func() error {
		if out == nil {
			return errNull("the place for the handle")
		}
		*out = 0
		game, err := theGame()
		if err != nil {
			return err
		}
		value, err := create(game)
		if err != nil {
			return err
		}
		handles.Lock()
		defer handles.Unlock()
		handles.last++
		*out, handles.objects[handles.last] = handles.last, &object{value: value}
		return nil
	})
}

// with runs work on what a handle names, which must be a T. Calls on one handle take turns.
func with[T any](handle uint64, work func(T, *object) error) C.int {
	return code(func() error {
		handles.Lock()
		o := handles.objects[handle]
		handles.Unlock()
		if o != nil {
			o.Lock()
			defer o.Unlock()
		}
		if o == nil || o.value == nil {
			return fmt.Errorf("handle %d is not open: %w", handle, session.ErrClosed)
		}
		value, ok := o.value.(T)
		if !ok {
			return fmt.Errorf("%w: this call is for a client and handle %d is a replay, or the other way round", bridge.ErrInput, handle)
		}
		return work(value, o)
	})
}

// read sets *out to an image, or to NULL if there is none or the call fails.
func read[T any](handle uint64, out *unsafe.Pointer, image func(T) []byte) C.int {
	if out == nil {
		return code(func() error { return errNull("the place for the result") })
	}
	*out = nil
	return with(handle, func(value T, _ *object) error {
		*out = unsafe.Pointer(unsafe.SliceData(image(value)))
		return nil
	})
}

// release ends what a handle names, and forgets the handle.
func release[T any](handle uint64, end func(T)) C.int {
	return with(handle, func(value T, o *object) error {
		handles.Lock()
		delete(handles.objects, handle)
		handles.Unlock()
		o.value, o.ticket = nil, allocate(o.ticket, 0)
		end(value)
		return nil
	})
}
