package node

import (
	"cmp"
	"regexp"

	"github.com/canvassmc/canvass/model"
)

// A Census counts steps: those of each action, and those that send each message.
type Census struct {
	actions []int
	sent    map[string]*sent // by key
}

type sent struct {
	example *Envelope
	steps   int
}

// NewCensus returns an empty census of a system.
func NewCensus(sys *System) *Census {
	return &Census{actions: make([]int, len(sys.Actions)), sent: map[string]*sent{}}
}

// Count adds a step. A message that it sends several times in a row counts once.
func (c *Census) Count(e Event, messages []*Envelope) {
	if e.Kind == model.Act {
		c.actions[e.Action]++
	}
	for i, message := range messages {
		if i == 0 || messages[i-1].Key != message.Key {
			known := c.sent[message.Key]
			if known == nil {
				known = &sent{example: message}
				c.sent[message.Key] = known
			}
			known.steps++
		}
	}
}

// Any reports whether some message that was sent matches.
func (c *Census) Any(match func(*Envelope) bool) bool {
	for _, s := range c.sent {
		if match(s.example) {
			return true
		}
	}
	return false
}

// Totals are the steps of each action and those that send each kind of message, by their names.
type Totals struct{ Actions, Messages map[string]int }

// NewTotals returns empty totals.
func NewTotals() Totals { return Totals{map[string]int{}, map[string]int{}} }

// Add takes in other totals.
func (t Totals) Add(other Totals) {
	for name, steps := range other.Actions {
		t.Actions[name] += steps
	}
	for kind, steps := range other.Messages {
		t.Messages[kind] += steps
	}
}

// Totals sums the census up.
func (c *Census) Totals(m *Machine) Totals {
	t := NewTotals()
	for i, action := range m.sys.Actions {
		t.Actions[action.Name] = c.actions[i]
	}
	for _, s := range c.sent {
		t.Messages[m.kindOf(s.example)] += s.steps
	}
	return t
}

var (
	kindField = regexp.MustCompile(`^\w*\{(?:Kind|Type|Op):"?(\pL[\pL\d_-]*)`)
	firstWord = regexp.MustCompile(`^\pL[\pL\d_-]*`)
)

// kindOf returns the kind of a message: the word in a leading field such as Kind, or else the
// first word of its text, or else the name of its type.
func (m *Machine) kindOf(e *Envelope) string {
	text := m.Text(e)
	if match := kindField.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return cmp.Or(firstWord.FindString(text), m.sys.messages.Name(), "message")
}
