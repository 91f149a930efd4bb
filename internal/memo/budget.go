package memo

import (
	"reflect"
	"sync"

	"github.com/canvassmc/canvass/model"
)

// A budget says how often to run a new event again, to audit it. Ranging over a small
// map goes astray only one time in eight, so the first events of each kind are repeated
// a lot, however late in the search that kind turns up.
type budget struct {
	mu       sync.Mutex
	outcomes int             // of all events so far
	kinds    map[kind]int    // how many events of each kind there have been
	messages map[string]bool // the keys of the first few messages
}

// A kind of event stands for a branch of a handler, as far as that can be told from
// outside.
type kind struct {
	event   model.Kind
	action  int
	message reflect.Type
	changes uint64 // a bit for each simple field of the node that it changes
	sends   int    // up to two
}

// firstRepeats is how often the first event of a kind is repeated. A map that goes
// astray one time in eight then escapes once in 5,000 searches.
const firstRepeats = 64

func (s *site[N, M]) kindOf(l *local[N, M], e model.Event[M], outcomes []model.Outcome[N, M]) kind {
	k := kind{event: e.Kind, action: e.Action}
	if e.Envelope != nil {
		k.message = reflect.TypeOf(e.Envelope.Msg)
	}
	if len(outcomes) > 0 && outcomes[0].Err == nil {
		k.changes = s.machine.Changes(l.Local, outcomes[0].Next)
		k.sends = min(len(outcomes[0].Sent), 2)
	}
	return k
}

// spend counts an event. It returns how many of its kind there have been, itself
// included, and how often to repeat it.
func (b *budget) spend(k kind, message string, outcomes int, live bool) (count, repeats int) {
	const distinctMessages = 128
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outcomes += outcomes
	b.kinds[k]++
	count = b.kinds[k]
	repeats = firstRepeats / count / count
	if len(b.messages) < distinctMessages && !b.messages[message] {
		b.messages[message] = true
		repeats = max(repeats, firstRepeats/2)
	}
	// An event with many outcomes has been run that often already.
	repeats = min(repeats, 1+firstRepeats*8/max(outcomes, 1))
	early := 4096 / (b.outcomes + 64)
	if live {
		return count, max(repeats, early/8) // each costs a rebuild, and twins test it further
	}
	return count, max(repeats, early, 1)
}
