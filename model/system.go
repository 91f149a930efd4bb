// Package model is for describing a message-passing protocol.
//
// Fill in a [System] with the handlers of its nodes. They act through a [Context], and
// properties read a [State]. Package explore, or one of its test packages, then checks it.
package model

import "time"

// An ID names a node. Nodes are numbered from 1, so the zero ID is nobody.
type ID int

// The limits of a system.
const (
	MaxNodes   = 1 << 12
	MaxCrashes = 255 // and as many losses, and partitions
	// MaxPartitioned is the most nodes in a system that has partitions.
	MaxPartitioned = 256
)

// A System is a set of nodes, each holding an N, that send each other Ms.
//
// Both types are ordinary Go values. A struct field tagged `canvass:"-"` is no
// part of the state, and must not affect what a handler does.
//
// The functions of a System must be deterministic, and must depend only on
// their arguments: use [Pick] for a free choice. They are called many times and
// from many goroutines. Only a function that is handed a *N may change it.
type System[N, M any] struct {
	// Name identifies the protocol in traces: a word, then any options, as in
	// "complete-elect majority ports=ring". Commands find the protocol of a trace or a log by it.
	Name    string
	Nodes   int
	Network Network
	// Graph says which links there are. If it is nil, every node has one to every node.
	Graph Graph

	// Init, if set, gives each node its first state, and may send. If it calls [Pick], the
	// system has many initial states.
	Init func(c *Context[M], n *N)
	// Actions are what a node does unprompted: wake-ups and requests.
	Actions []Action[N, M]
	// Receive handles one message, in one step.
	Receive func(c *Context[M], n *N, from ID, m M)

	// Timeout handles a timer that has run out: see [Context.SetTimer].
	Timeout func(c *Context[M], n *N, timer string)
	// Clocks bound what real time can do.
	Clocks Clocks

	// Crashes is the most crashes in one run. A node that is down has no
	// timers, takes no action, and what is delivered to it is lost.
	Crashes int
	// Recover, if set, restarts a crashed node, which otherwise stays down. It
	// fills in n, the zero N, with what the node had kept durably in before.
	Recover func(c *Context[M], n *N, before N)

	// Losses, unless it is 0, lets links lose so many messages in one run, and no more.
	Losses int
	// Partitions is the most partitions in one run, of which one is in force at a time. A
	// partition cuts the links between two groups of nodes, both ways or one way. It need not
	// take in every node. A link that is cut loses what it holds and all that is sent on it.
	Partitions int
	// Heals makes every partition heal in the end. Otherwise it may, or may not.
	Heals bool
	// Faulty, unless it is empty, lists the only nodes that can crash. A link then loses
	// messages, or is cut, only if one of them is at either end.
	Faulty []ID

	// Bound prunes the states to search.
	Bound Bound[N, M]

	// Live says that a node cannot be copied, as when it holds closures. It is
	// then rebuilt by running Init and its past events again.
	Live bool
	// Ignore names fields of other packages' types, as "package.Type.field",
	// that are no part of the state. A * matches any name, and a generic type may
	// be named with or without its type arguments. A pattern that cannot match is
	// an error.
	Ignore []string

	// Look, if set, says how to draw a node.
	Look func(self ID, n N) Look
}

// Clocks say how timers and messages keep to real time. The zero value has exact timers, and
// messages that take any time.
type Clocks struct {
	// Drift is the fraction by which a node's clock may be off, in millionths at the finest. With
	// 0.01, a timer of 100 ms takes from 99 to 101 ms of real time.
	Drift float64
	// Delay, unless it is 0, is the longest that a message is in flight. It goes with no
	// duplicating links, and no handler may then call Defer.
	Delay time.Duration
	// Eventually makes Delay hold only from some moment on, which is sure to come.
	Eventually bool
}

// An Action is a step that a node may take whenever its guard holds.
type Action[N, M any] struct {
	Name string
	// When is the guard. Nil means always.
	When func(self ID, n N) bool
	Do   func(c *Context[M], n *N)
	// Fair makes liveness assume that the action does not stay enabled for ever
	// without being taken. Any other action may never happen.
	Fair bool
	// StronglyFair makes it assume more: the action is not enabled again and again
	// without being taken. It implies Fair.
	StronglyFair bool
}

// A Bound keeps a search finite: a step to a state that fails either predicate
// is not taken, and the run is cut short there rather than ended.
type Bound[N, M any] struct {
	// Name is how verdicts refer to the bound, as in "clocks up to 6".
	Name string
	// Node is asked of each node, and costs nothing.
	Node func(n N) bool
	// State is asked of the whole system. It slows a search severalfold.
	State func(s State[N, M]) bool
}

// A Look is how a node is drawn.
type Look struct {
	Label  string // a word or two under its number
	Group  ID     // nodes of one group share a colour; if 0, the parent's group
	Parent ID     // drawn as an edge of a tree
}
