package memo

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/internal/store"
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
	states   table[*model.Local[N, M]] // of the locals, close together for the properties
	localIDs map[string]uint32
	twinned  []comparison[N, M] // still to be made

	contents *table[uint32] // of each cell: its local, then its letters
	starts   *table[uint32] // of each cell in contents, and the end of the last
	cellIDs  []cellSlot     // a hash table

	scratch   []uint32
	envelopes []*model.Envelope[M]
	events    []model.Event[M]
	moves     []Move
}

func (s *site[N, M]) begin() {
	for id := range uint32(s.locals.len) {
		l := *s.locals.at(id)
		l.next, l.dead, l.fates = nil, nil, nil
		for _, r := range l.known {
			r.used = false
		}
	}
	s.node = &s.Nodes[s.index]
	s.node.learn, s.node.cells.arena, s.node.moves.arena = s.learnCells, s.arena, s.arena
	s.contents, s.starts, s.cellIDs = &table[uint32]{arena: s.arena}, &table[uint32]{arena: s.arena}, nil
	s.starts.add(0)
	s.cell([]uint32{0})
}

func (s *site[N, M]) content(cell uint32) []uint32 {
	start, end := *s.starts.at(cell), *s.starts.at(cell + 1)
	return (*s.contents.all.Load())[start:end]
}

func (s *site[N, M]) inbox(cell uint32) []uint32 { return s.content(cell)[1:] }

var seed = maphash.MakeSeed()

type cellSlot struct {
	hash uint32
	cell uint32 // plus one, or 0 in a free slot
}

// slot returns the slot of a content, or else a free one.
func (s *site[N, M]) slot(hash uint32, content []uint32) *cellSlot {
	for i := hash; ; i++ {
		slot := &s.cellIDs[i&uint32(len(s.cellIDs)-1)]
		if slot.cell == 0 || slot.hash == hash && content != nil && slices.Equal(s.content(slot.cell-1), content) {
			return slot
		}
	}
}

// cell returns the number of the cell with that content.
func (s *site[N, M]) cell(content []uint32) uint32 {
	if old := s.cellIDs; 3*s.node.cells.len >= 2*len(old) {
		bigger, err := store.Alloc[cellSlot](s.Memory, max(2*len(old), 16))
		store.Must(err)
		defer store.Free(s.Memory, old)
		s.cellIDs = bigger
		for _, slot := range old {
			if slot.cell != 0 {
				*s.slot(slot.hash, nil) = slot
			}
		}
	}
	hash := uint32(maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&content[0])), 4*len(content))))
	slot := s.slot(hash, content)
	if slot.cell == 0 {
		if uint64(s.node.cells.len) >= 1<<s.CellBits-1 || s.contents.len > 1<<30 {
			store.Must(ErrNarrow)
		}
		s.contents.add(content...)
		s.starts.add(uint32(s.contents.len))
		*slot = cellSlot{hash, s.node.cells.add(Cell{Local: content[0]}) + 1}
	}
	return slot.cell - 1
}

func (s *site[N, M]) learnArrival(cell, letter uint32) uint32 {
	store.Lock(&s.lock)
	defer s.lock.Unlock()
	t := *s.arrivals.Load()
	if a, ok := t.find(t.home(cell, letter), cell, letter); ok {
		return a.change
	}
	next, content := cell, s.content(cell)
	if !s.drops(*s.locals.at(content[0]), letter) {
		s.envelopes = s.AppendInbox(s.envelopes[:0], s.index, cell)
		if i, ok := s.machine.Place(s.envelopes, s.letters.at(letter).Envelope); ok {
			s.scratch = slices.Insert(append(s.scratch[:0], content...), i+1, letter)
			next = s.cell(s.scratch)
		}
	}
	s.remember(cell, letter, cell^next)
	return cell ^ next
}

func (s *site[N, M]) learnCells(ids []uint32) {
	store.Lock(&s.lock)
	defer s.lock.Unlock()
	for _, id := range ids {
		if s.node.cells.at(id).first == 0 {
			s.learnMoves(id)
		}
	}
}

func (s *site[N, M]) learnMoves(id uint32) {
	content := s.content(id)
	l, inbox := *s.locals.at(content[0]), content[1:]
	s.envelopes = s.AppendInbox(s.envelopes[:0], s.index, id)
	var flags Flags
	var wakers uint16
	var err error
	if s.events, err = s.machine.Events(s.events[:0], l.Local, s.envelopes); err != nil {
		flags = Unguarded | Forced | Due
	}
	s.moves = s.moves[:0]
	for _, e := range s.events {
		at, letter := slices.Index(s.envelopes, e.Envelope), None
		if at >= 0 {
			letter, wakers = inbox[at], wakers|senderBit(int(e.Envelope.From-1))
		}
		r := s.react(l, e, letter)
		s.use(l, r)
		if r.deferred {
			flags |= Deferring
		}
		for t := r.first; t < r.first+r.count; t++ {
			m := s.move(id, t, at)
			s.moves, flags, wakers = append(s.moves, m), flags|m.Flags, wakers|anyMove
		}
	}
	if flags&Special != 0 {
		wakers |= specialMove
	}
	first := s.node.moves.add(s.moves...)
	c := s.node.cells.at(id)
	c.Count, c.Wakers, c.Flags = uint32(len(s.moves)), wakers, flags
	atomic.StoreUint32(&c.first, first+1)
}

// move returns a transition as a move of a cell. The letter that it handles, if
// any, is at that index in the inbox.
func (s *site[N, M]) move(cell, id uint32, at int) Move {
	t, inbox := s.Transition(id), s.inbox(cell)
	m := Move{Transition: id, Letter: None, sender: uint8(s.index), Flags: t.Flags}
	if at >= 0 {
		m.sender = uint8(s.letters.at(inbox[at]).From - 1)
	}
	if t.Flags&(Pruned|Failed) != 0 {
		return m
	}
	if s.index < 32 {
		m.Mover = Mover(s.index << 1)
		if slices.ContainsFunc(t.Sends, func(send Send) bool { return send.To < s.index }) {
			m.Mover |= sentBack
		}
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
	m.Change = cell ^ s.cell(s.scratch)
	return m
}
