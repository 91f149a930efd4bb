// Package monitor says what each kind of property means, once, for runs in place and for
// searches alike.
//
// A property is one or more claims under one name. There are a few kinds of [Claim], each
// in a file of its own, and package properties builds all that users see from those. A
// [Monitor] judges one claim along one run. A search has a method of its own for each kind
// of claim, which calls the same functions.
package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// Panic is the name of the property that a run violates when a handler or a guard panics.
const Panic = "panic"

// A Property is what a properties.Property is made of.
type Property struct {
	// Name is what verdicts and traces call the property.
	Name      string
	claims    []Claim
	observers []*node.Watcher
}

// New returns a property that holds if all the claims do.
func New(name string, claims ...Claim) Property { return Property{Name: name, claims: claims} }

// With returns the property with one more observer, which its claims may read.
func With(p Property, observer *node.Watcher) Property {
	p.observers = append(slices.Clone(p.observers), observer)
	return p
}

// A Claim is one thing that a property says of the runs of a system.
type Claim interface {
	// Validate returns what is wrong with the claim's functions or limits.
	Validate() error
	// Readers returns the functions of the user's that the claim calls, for audits.
	Readers() []Reader
	// NewMonitor returns a monitor for runs in place.
	NewMonitor() Monitor
	// Doubt says why the claim may not hold, though a search has found nothing against it.
	Doubt(Extent) Doubt
}

var errNoFunction = errors.New("it has no function to call")

// A Named claim has the name of its property.
type Named struct {
	Claim
	Name string
	// Subject is how errors and reports refer to it.
	Subject string
	// Observers are those of its property. Properties that share one have the same.
	Observers []*node.Observer
}

// Silence says what never happens if some observer of the claim has seen no event, and is otherwise "".
func (c Named) Silence() (words string) {
	for _, o := range c.Observers {
		words = cmp.Or(o.Silence(), words)
	}
	return words
}

// MindsFairness reports whether the claim depends on which steps are due, and so on where
// runs rest.
func (c Named) MindsFairness() bool {
	invariant, _ := c.Claim.(Invariant)
	_, isResponse := c.Claim.(Response)
	return isResponse || invariant.Where == AtRest
}

// Blame adds the claim's name to an error about its functions, if there is one.
func (c Named) Blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.Subject, err)
}

// Claims are those of several properties.
type Claims []Named

// IsWitness reports whether the property says only that something can happen, which no
// one run can refute.
func (p Property) IsWitness() bool {
	return slices.ContainsFunc(p.claims, func(c Claim) bool {
		_, ok := c.(Witness)
		return ok
	})
}

// Flatten returns the claims of some properties, or what is wrong with one.
func Flatten(props ...Property) (Claims, error) {
	var all Claims
	made := map[*node.Watcher]*node.Observer{}
	for _, p := range props {
		if strings.TrimSpace(p.Name) == "" || p.Name == Panic {
			return nil, fmt.Errorf("a property cannot be named %q", p.Name)
		}
		subject := "the property " + value.Printable(p.Name)
		if len(p.claims) == 0 {
			return nil, fmt.Errorf("%s: %w", subject, errNoFunction)
		}
		observers, err := p.makeObservers(made, "the observer of "+subject)
		if err != nil {
			return nil, err
		}
		for _, c := range p.claims {
			if err := c.Validate(); err != nil {
				return nil, fmt.Errorf("%s: %w", subject, err)
			}
			all = append(all, Named{c, p.Name, subject, observers})
		}
	}
	if len(Indexes[Chain](all)) > MaxChains {
		return nil, fmt.Errorf("there can be at most %d chain properties", MaxChains)
	}
	return all, nil
}

// makeObservers returns those of the property, and adds to made the ones that are new.
func (p Property) makeObservers(made map[*node.Watcher]*node.Observer, subject string) (observers []*node.Observer, err error) {
	for _, w := range p.observers {
		if w == nil {
			return nil, fmt.Errorf("%s: %w", subject, errNoFunction)
		}
		if made[w] == nil {
			made[w], err = node.NewObserver(w, subject)
		}
		if err != nil {
			return nil, err
		}
		observers = append(observers, made[w])
	}
	return observers, nil
}

// Observers returns those of all the claims, each once, for one goroutine.
func (all Claims) Observers() (observers []*node.Observer) {
	for _, c := range all {
		for _, o := range c.Observers {
			if !slices.ContainsFunc(observers, func(known *node.Observer) bool { return known.ID == o.ID }) {
				observers = append(observers, o.Fork())
			}
		}
	}
	return observers
}

// Called returns the claims of the properties with any of the given names.
func (all Claims) Called(names ...string) Claims {
	return slices.DeleteFunc(slices.Clone(all), func(c Named) bool { return !slices.Contains(names, c.Name) })
}

// Names returns the name of each claim.
func (all Claims) Names() (names []string) {
	for _, c := range all {
		names = append(names, c.Name)
	}
	return names
}

// Indexes returns the places of the claims of one kind.
func Indexes[K Claim](all Claims) (indexes []int) {
	for i, c := range all {
		if _, ok := c.Claim.(K); ok {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// A Monitor judges a claim along a run. It also implements those of [StepMonitor],
// [StateMonitor], [ChangeMonitor], [RestMonitor], [LoopMonitor] and [Opener] that it needs. Their errors say how the
// run violates the claim.
type Monitor interface {
	// Reset readies the monitor for a new run.
	Reset()
	// Tested reports whether the run so far has put the claim to the test.
	Tested() bool
}

// An Opener is the monitor of a claim that says nothing until something has happened, such as
// its trigger.
type Opener interface {
	// Opened reports whether that has, in the run so far.
	Opened() bool
}

// A StepMonitor sees each step, with its number. Each node's start-up is a step 0.
type StepMonitor interface {
	Step(number int, e node.Event, sent []*node.Envelope) error
}

// A StateMonitor sees each state, with the number of the step into it. It may be spared
// one that it could not tell from the last.
type StateMonitor interface {
	State(number int, s host.State) error
}

// A ChangeMonitor sees the states before and after each step that changes a node or an observer.
type ChangeMonitor interface {
	Change(before, after host.State) error
}

// A RestMonitor sees the states in which the run is at rest. It may see one more than once.
type RestMonitor interface {
	// Rest is told whether the run stops here, or only passes through.
	Rest(s Situation, stops bool) error
}

// A LoopMonitor judges a run whose last steps repeat for ever.
type LoopMonitor interface {
	// InLoop is called in each state of the loop, and Loop once it has closed.
	InLoop()
	Loop(fair bool) error
	// Suspects reports whether a loop that closes in the current state could violate the claim. It
	// would have to begin after so many steps, or later.
	Suspects() (since int, could bool)
}

// A Situation is a state, with what is known of the steps from it.
type Situation struct {
	State host.State
	// Rests says that only faults and unfair actions are left, and Ends that only faults are.
	Rests, Ends bool
	// Jam returns an error if some message is next on its link, and can only be deferred.
	Jam func() error
}

// A Place is a kind of state.
type Place int

// The places.
const (
	Anywhere Place = iota
	AtRest
	AtEnd
)

// Includes reports whether a state is of this kind, given whether a run rests and ends there.
func (p Place) Includes(rests, ends bool) bool {
	return p == Anywhere || p == AtRest && rests || p == AtEnd && ends
}

// An Extent is what a finished search has met.
type Extent struct {
	Rests, Ends bool // some state is such
	Changes     bool // some step has changed a node or an observer, if a claim is about those
	Cut         bool // the bound has cut some run short
}

// A Doubt keeps a claim from holding. The zero Doubt is none.
type Doubt struct {
	// Untested says what never happens, if the claim is about just that.
	Untested string
	// Open says that a run which the bound has cut could still decide the claim.
	Open bool
}

// A Reader is a function of the user's that may only read, as a function of states.
type Reader struct {
	Role  string // such as "check" or "goal"
	Where Place
	Ask   func(host.State) int
}

// Predicate returns a reader's Ask for a function that says yes or no.
func Predicate(holds func(host.State) bool) func(host.State) int {
	return func(s host.State) int {
		if holds(s) {
			return 1
		}
		return 0
	}
}

// overMessages returns a reader's Ask for a function that is shown messages, not states.
func overMessages(read func(*node.Envelope) int) func(host.State) int {
	return func(s host.State) (answer int) {
		for _, e := range node.InFlight(s) {
			answer = 31*answer + read(e)
		}
		return answer
	}
}

// A Blame is an error that points at nodes, which a trace then marks.
type Blame struct {
	Reason string
	Nodes  []model.ID
	// Explain, if set, returns more words for the reason, given all that the run has recorded.
	Explain func([]Record) string
}

// A Record is an event that a node has recorded in the step with some number.
type Record struct {
	Step  int
	Node  model.ID
	Event any
}

func (b *Blame) Error() string { return b.Reason }

// A Misuse is an error from a monitor that is no violation: the claim's own function has
// broken a rule.
type Misuse struct{ error }
