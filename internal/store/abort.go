package store

import (
	"fmt"
	"runtime/debug"
)

// abort carries an error up from the inner loops, which have no time for them.
type abort struct{ error }

// Abort lets the panic pass through a handler.
func (abort) Abort() {}

// Must stops the function under [Guard] if err is not nil.
func Must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Guard runs f, and returns the error that stopped it, if any. That may be a
// panic in user code.
func Guard(f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.error
		default:
			err = fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
		}
	}()
	return f()
}
