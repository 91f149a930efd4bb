package memo

import (
	"errors"
	"sync"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A log lists the questions that have made a memo learn, in order. A new memo that is asked them again
// has the same tables, and gives its cells the same numbers. An entry is these words:
//
//	question | node | the node's cells afterwards | how many words follow | those words
type log struct {
	mu    sync.Mutex
	words []uint32
	on    bool
	// failed has the questions for steps that gave an error, which another memo may have to see for itself.
	failed Questions
}

type entry struct {
	question    uint32
	node, cells int
	words       []uint32
}

const entryHead = 4

// entryAt returns the first entry in some words.
func entryAt(words []uint32) entry {
	return entry{words[0], int(words[1]), int(words[2]), words[entryHead:][:words[3]]}
}

func (e entry) length() int { return entryHead + len(e.words) }

// The questions, each with the words that follow it.
const (
	askedSteps   = iota // a cell
	askedArrival        // a cell and a letter
	askedCell           // its contents
)

// KeepLog starts or stops the log. No search may be under way, here or in Log, ClearLog and Replay.
func (m *Memo) KeepLog(on bool) { m.log.on = on }

// Log returns it, until the memo next learns.
func (m *Memo) Log() []uint32 { return m.log.words }

// ClearLog empties it.
func (m *Memo) ClearLog() { m.log.words = m.log.words[:0] }

// noteFailure keeps a cell whose steps could not be learned.
func (m *Memo) noteFailure(node int, cell uint32) {
	l := &m.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.on {
		l.failed = m.spell(l.failed, askedSteps, node, []uint32{cell})
	}
}

// note adds an entry. The caller holds the node's lock, and has not yet let others see the answer.
func (m *Memo) note(question uint32, node int, words ...uint32) (err error) {
	l := &m.log
	if !l.on {
		return nil
	}
	store.Lock(&l.mu)
	defer l.mu.Unlock()
	l.words, err = store.Grow(m.memory, l.words, entryHead+len(words))
	if err == nil {
		l.words = append(append(l.words, question, uint32(node), uint32(m.Count(node)), uint32(len(words))), words...)
	}
	return err
}

// A Translation gives the present numbers of the locals and letters in a log.
type Translation interface {
	Local(node int, old uint32) uint32
	Letter(old uint32) uint32
}

// ErrOtherAnswer says that a question of a log has not made the cells that it did.
var ErrOtherAnswer = errors.New("the steps do not lead where they did")

// Replay asks the questions of the next part of another memo's log, and gives up if poll fails.
func (m *Memo) Replay(log []uint32, to Translation, poll func() error) error {
	for asked := 1; len(log) > 0; asked++ {
		e := entryAt(log)
		log = log[e.length():]
		if err := m.ask(e.question, e.node, e.words, to); err != nil {
			return err
		}
		if m.Count(e.node) != e.cells {
			return ErrOtherAnswer
		}
		if err := m.tidyNowAndThen(asked, poll); err != nil {
			return err
		}
	}
	return nil
}

// tidyNowAndThen also polls, after every so many questions.
func (m *Memo) tidyNowAndThen(asked int, poll func() error) error {
	if asked%256 != 0 {
		return nil
	}
	m.Tidy()
	return poll()
}

func (m *Memo) ask(question uint32, node int, words []uint32, to Translation) (err error) {
	switch question {
	case askedSteps:
		err = m.learnCells(node, words[:1])
	case askedArrival:
		_, err = m.learnArrival(words[0], to.Letter(words[1]))
	default:
		_, err = m.Cell(node, translate(nil, node, words, to))
	}
	return err
}

// translate appends the contents of another memo's cell.
func translate(dst lts.Contents, node int, old lts.Contents, to Translation) lts.Contents {
	dst = append(dst, to.Local(node, old.Local()))
	for _, letter := range old.Inbox() {
		dst = append(dst, to.Letter(letter))
	}
	return dst
}
