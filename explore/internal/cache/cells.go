package cache

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/model"
)

// A site does the learning for one node, under its lock.
type site[N, M any] struct {
	*Cache[N, M]
	index   int
	node    *Node
	machine *model.Machine[N, M]

	lock     sync.Mutex
	locals   table[*local[N, M]]
	localIDs map[string]uint32
	known    map[eventKey]*reaction[N, M]
	twinned  []comparison[N, M] // still to be made

	contents table[uint32] // of each cell: its local, then its letters
	starts   table[uint32] // of each cell in contents, and the end of the last
	cellIDs  []uint32      // a hash table of cell+1

	scratch   []uint32
	envelopes []*model.Envelope[M]
	events    []model.Event[M]
	moves     []Move
}

func newSite[N, M any](c *Cache[N, M], i int, m *model.Machine[N, M], start *model.Local[N, M]) *site[N, M] {
	s := &site[N, M]{
		Cache: c, index: i, node: &c.Nodes[i], machine: m,
		localIDs: map[string]uint32{}, known: map[eventKey]*reaction[N, M]{},
	}
	s.node.learner = s
	s.node.arrivals.Store(&arrivals{slots: make([]arrival, 1)})
	s.starts.add(0)
	s.cell([]uint32{s.intern(start).id})
	return s
}

func (s *site[N, M]) content(cell uint32) []uint32 {
	start, end := *s.starts.at(cell), *s.starts.at(cell + 1)
	return (*s.contents.all.Load())[start:end]
}

func (s *site[N, M]) inbox(cell uint32) []uint32 { return s.content(cell)[1:] }

var seed = maphash.MakeSeed()

func (s *site[N, M]) slot(content []uint32) *uint32 {
	h := maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&content[0])), 4*len(content)))
	for ; ; h++ {
		if slot := &s.cellIDs[h&uint64(len(s.cellIDs)-1)]; *slot == 0 || slices.Equal(s.content(*slot-1), content) {
			return slot
		}
	}
}

// cell returns the number of the cell with that content.
func (s *site[N, M]) cell(content []uint32) uint32 {
	if cells := s.node.cells.len; 2*cells >= len(s.cellIDs) {
		s.cellIDs = make([]uint32, max(2*len(s.cellIDs), 16))
		for id := range uint32(cells) {
			*s.slot(s.content(id)) = id + 1
		}
	}
	slot := s.slot(content)
	if *slot == 0 {
		s.contents.add(content...)
		s.starts.add(uint32(s.contents.len))
		*slot = s.node.cells.add(Cell{Local: content[0]}) + 1
	}
	return *slot - 1
}

func (s *site[N, M]) learnArrival(cell, letter uint32) uint32 {
	s.lock.Lock()
	defer s.lock.Unlock()
	if a, ok := s.node.arrivals.Load().find(cell, letter); ok {
		return a.next
	}
	next, content := cell, s.content(cell)
	if !s.drops(*s.locals.at(content[0]), letter) {
		s.envelopes = s.AppendInbox(s.envelopes[:0], s.index, cell)
		if i, ok := s.machine.Place(s.envelopes, s.letters.at(letter).Envelope); ok {
			s.scratch = slices.Insert(append(s.scratch[:0], content...), i+1, letter)
			next = s.cell(s.scratch)
		}
	}
	s.node.remember(cell, letter, next)
	return next
}

func (s *site[N, M]) learnMoves(id uint32) *Cell {
	s.lock.Lock()
	defer s.lock.Unlock()
	if c := s.node.cells.at(id); c.first != 0 {
		return c
	}
	content := s.content(id)
	l, inbox := *s.locals.at(content[0]), content[1:]
	s.envelopes = s.AppendInbox(s.envelopes[:0], s.index, id)
	var flags Flags
	var senders uint16
	var err error
	if s.events, err = s.machine.Events(s.events[:0], l.Local, s.envelopes); err != nil {
		flags = Failed
	}
	s.moves = s.moves[:0]
	for _, e := range s.events {
		at, letter := slices.Index(s.envelopes, e.Envelope), None
		if at >= 0 {
			letter, senders = inbox[at], senders|1<<((e.Envelope.From-1)%16)
		}
		r := s.react(l, e, letter)
		s.use(l, r)
		for id := r.first; id < r.first+r.count; id++ {
			m := s.move(id, inbox, at)
			s.moves, flags = append(s.moves, m), flags|m.Flags
		}
	}
	first := s.node.moves.add(s.moves...)
	c := s.node.cells.at(id)
	c.count, c.Senders, c.Flags = uint32(len(s.moves)), senders, flags
	atomic.StoreUint32(&c.first, first+1)
	return c
}

// move returns a transition as a move of the cell with that inbox, in which the
// letter that it handles, if any, is inbox[at].
func (s *site[N, M]) move(id uint32, inbox []uint32, at int) Move {
	t := s.Transition(id)
	m := Move{Transition: id, Letter: None, Sender: uint8(s.index), Flags: t.Flags}
	if at >= 0 {
		m.Sender = uint8(s.letters.at(inbox[at]).From - 1)
	}
	if t.Flags&(Pruned|Failed) != 0 {
		return m
	}
	if len(t.Sends) > 0 {
		m.Letter, m.To = t.Sends[0].Letter, uint16(t.Sends[0].To)
	}
	next := *s.locals.at(t.next)
	s.scratch = append(s.scratch[:0], t.next)
	for i, letter := range inbox {
		if (i != at || !t.consumes) && (t.next == t.from || !s.drops(next, letter)) {
			s.scratch = append(s.scratch, letter)
		}
	}
	m.Next = s.cell(s.scratch)
	return m
}
