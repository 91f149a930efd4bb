package node

import (
	"reflect"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/model"
)

// This file is the edge between users' types and the engine. It is compiled again for each
// pair of node and message types, so it does nothing but convert.

// Erase returns sys without its types.
func Erase[N, M any](sys model.System[N, M]) *System {
	s := &System{
		Name: sys.Name, Nodes: sys.Nodes, Network: sys.Network, Graph: sys.Graph,
		Crashes: sys.Crashes, Losses: sys.Losses, Partitions: sys.Partitions, Heals: sys.Heals, Faulty: sys.Faulty,
		Clocks: sys.Clocks, Live: sys.Live, Ignore: sys.Ignore, BoundName: sys.Bound.Name,
		Init:     eraseHandler(sys.Init),
		nodes:    userTypeOf[N](),
		messages: userTypeOf[M](),

		newEnvelopes:  func(count int) unsafe.Pointer { return unsafe.Pointer(&make([]model.Envelope[M], count)[0]) },
		envelopeSize:  unsafe.Sizeof(model.Envelope[M]{}),
		payloadOffset: unsafe.Offsetof(model.Envelope[M]{}.Msg),
	}
	for _, a := range sys.Actions {
		s.Actions = append(s.Actions, Action{a.Name, eraseReader(a.When), eraseHandler(a.Do), a.Fair || a.StronglyFair, a.StronglyFair})
	}
	if receive := sys.Receive; receive != nil {
		s.Receive = func(c *host.Context, n unsafe.Pointer, from model.ID, m unsafe.Pointer) {
			receive((*model.Context[M])(c), (*N)(n), from, *(*M)(m))
		}
	}
	if timeout := sys.Timeout; timeout != nil {
		s.Timeout = func(c *host.Context, n unsafe.Pointer, timer string) { timeout((*model.Context[M])(c), (*N)(n), timer) }
	}
	if restart := sys.Recover; restart != nil {
		s.Recover = func(c *host.Context, n, before unsafe.Pointer) {
			restart((*model.Context[M])(c), (*N)(n), *(*N)(before))
		}
	}
	if within := sys.Bound.Node; within != nil {
		s.BoundNode = func(n unsafe.Pointer) bool { return within(*(*N)(n)) }
	}
	s.BoundState = EraseState(sys.Bound.State)
	s.Look = eraseReader(sys.Look)
	return s
}

func userTypeOf[T any]() userType {
	return userType{
		Type:   reflect.TypeFor[T](),
		alloc:  func() unsafe.Pointer { return unsafe.Pointer(new(T)) },
		assign: func(dst, src unsafe.Pointer) { *(*T)(dst) = *(*T)(src) },
	}
}

func eraseHandler[N, M any](handle func(*model.Context[M], *N)) func(*host.Context, unsafe.Pointer) {
	if handle == nil {
		return nil
	}
	return func(c *host.Context, n unsafe.Pointer) { handle((*model.Context[M])(c), (*N)(n)) }
}

func eraseReader[N, R any](read func(model.ID, N) R) func(model.ID, unsafe.Pointer) R {
	if read == nil {
		return nil
	}
	return func(self model.ID, n unsafe.Pointer) R { return read(self, *(*N)(n)) }
}

// EraseState returns a function of states without its types, or nil for nil.
func EraseState[N, M, R any](read func(model.State[N, M]) R) func(host.State) R {
	if read == nil {
		return nil
	}
	return func(s host.State) R { return read(model.State[N, M](s)) }
}

// TypedEvent returns e as users see it.
func TypedEvent[M any](e Event) model.Event[M] {
	return model.Event[M]{Kind: e.Kind, Node: e.Node, Action: e.Action, Envelope: TypedEnvelope[M](e.Envelope), Timer: e.Timer}
}

// TypedEnvelope returns the whole envelope that e is the start of.
func TypedEnvelope[M any](e *Envelope) *model.Envelope[M] {
	return (*model.Envelope[M])(unsafe.Pointer(e))
}

// TypedEnvelopes is [TypedEnvelope] for a slice, which it does not copy.
func TypedEnvelopes[M any](all []*Envelope) []*model.Envelope[M] {
	return recast[model.Envelope[M]](all)
}

// TypedEvents returns the same slice as users see it.
func TypedEvents[M any](all []*Event) []*model.Event[M] { return recast[model.Event[M]](all) }

// ErasedEvents undoes [TypedEvents].
func ErasedEvents[M any](all []*model.Event[M]) []*Event { return recast[Event](all) }

// recast returns a slice of pointers as pointers to another type with the same start.
func recast[To, From any](pointers []*From) []*To { return *(*[]*To)(unsafe.Pointer(&pointers)) }

// NewView returns a view of some locals. It calls inFlight only when asked for the messages.
func NewView(locals []*Local, inFlight func() []*Envelope) *host.View {
	return &host.View{
		Nodes:    recast[host.Node](locals), // a Local starts with its host.Node
		InFlight: func() []*host.Seal { return recast[host.Seal](inFlight()) },
	}
}

// InFlight returns the messages in flight in a state.
func InFlight(s host.State) []*Envelope { return recast[Envelope](s.View().InFlight()) }
