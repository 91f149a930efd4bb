package node

import (
	"errors"
	"slices"
	"strconv"
)

// A Chooser answers a Pick among n options with an index. It is given their names in a
// step that is being named.
type Chooser func(n int, names []string) int

// A Choice is the answer to one Pick.
type Choice struct{ Picked, Of int32 }

// Distinguish adds ~2, ~3 and so on to names that repeat.
func Distinguish(names []string) {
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

// Following returns a chooser that repeats the choices made, and after them takes
// each first option. It is valid until the next call.
func (m *Machine) Following(made []Choice) Chooser {
	m.script = made
	return m.scripted
}

func (m *Machine) followScript(n int, _ []string) int {
	if len(m.script) == 0 {
		return 0
	}
	next := m.script[0]
	m.script = m.script[1:]
	if int(next.Of) != n {
		panic(misuse{errOtherOptions})
	}
	return int(next.Picked)
}

// nextChoices overwrites dst with the choices that come after made in lexical
// order, or returns false after the last.
func nextChoices(dst, made []Choice) ([]Choice, bool) {
	for i, c := range slices.Backward(made) {
		if c.Picked+1 < c.Of {
			return append(append(dst[:0], made[:i]...), Choice{c.Picked + 1, c.Of}), true
		}
	}
	return dst, false
}
