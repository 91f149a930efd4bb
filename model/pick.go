package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/canvassmc/canvass/internal/value"
)

// A Chooser answers a [Pick] among n options with an index. It is given their
// names in a [World] that is naming.
type Chooser func(n int, names []string) int

type choice struct{ picked, of int }

// maxPicks stops a handler that picks in an endless loop.
const maxPicks = 1 << 16

var errEndlessPicks = fmt.Errorf("it picks more than %d times in one step", maxPicks)

// Pick returns one of the options, of which there must be some. An exhaustive
// search tries each.
func Pick[T, M any](c *Context[M], options []T) T {
	if len(options) == 0 {
		panic("Pick has no options")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running {
		c.usedLate.Store(true)
		return options[0]
	}
	if c.chooser == nil {
		panic(misuse{errors.New("it calls Pick, which Init may not: choose in an action")})
	}
	if len(c.choices) == maxPicks {
		panic(misuse{errEndlessPicks})
	}
	var names []string
	if c.naming {
		names = make([]string, len(options))
		for i, o := range options {
			names[i] = text(c.codec, o)
		}
		distinguish(names)
	}
	i := c.chooser(len(options), names)
	c.choices = append(c.choices, choice{i, len(options)})
	if c.naming {
		c.names = append(c.names, names[i])
	}
	return options[i]
}

func text[T any](c *value.Codec, v T) string {
	if id, ok := any(v).(ID); ok {
		return strconv.Itoa(int(id))
	}
	return value.Text(c, v)
}

// distinguish adds ~2, ~3 and so on to names that repeat.
func distinguish(names []string) {
	if len(names) < 2 {
		return
	}
	last := make(map[string]int, len(names)) // for each name taken, the last number tried
	for i, name := range names {
		for last[names[i]] > 0 {
			last[name]++
			names[i] = name + "~" + strconv.Itoa(last[name])
		}
		last[names[i]] = 1
	}
}

var errOtherOptions = errors.New("it is not deterministic: it picks among another number of options than it did before. " + likelyCauses)

// following returns a chooser that repeats the choices made, and after them takes
// each first option. It is valid until the next call.
func (m *Machine[N, M]) following(made []choice) Chooser {
	m.script = made
	if m.follower == nil {
		m.follower = m.followScript
	}
	return m.follower
}

func (m *Machine[N, M]) followScript(n int, _ []string) int {
	if len(m.script) == 0 {
		return 0
	}
	next := m.script[0]
	m.script = m.script[1:]
	if next.of != n {
		panic(misuse{errOtherOptions})
	}
	return next.picked
}

// nextChoices overwrites dst with the choices that come after made in lexical
// order, or returns false after the last.
func nextChoices(dst, made []choice) ([]choice, bool) {
	for i, c := range slices.Backward(made) {
		if c.picked+1 < c.of {
			return append(append(dst[:0], made[:i]...), choice{c.picked + 1, c.of}), true
		}
	}
	return dst, false
}
