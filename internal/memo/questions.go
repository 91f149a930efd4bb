package memo

import (
	"github.com/canvassmc/canvass/internal/lts"
)

// Questions are entries of a log, for a memo that numbers its cells in its own way. Each is these words:
//
//	question | node | the letter that arrives, if one does | how many words follow | the contents of the cell
type Questions []uint32

func (m *Memo) spell(dst Questions, question uint32, node int, words []uint32) Questions {
	contents, letter := lts.Contents(words), lts.None
	if question != askedCell {
		contents = m.Contents(node, words[0])
	}
	if question == askedArrival {
		letter = words[1]
	}
	return append(append(dst, question, uint32(node), letter, uint32(len(contents))), contents...)
}

// Questions returns those of the log from a place on, until they pass so many words, and the place after them.
func (m *Memo) Questions(place, most int) (questions Questions, next int) {
	for place < len(m.log.words) && len(questions) < most {
		e := entryAt(m.log.words[place:])
		questions = m.spell(questions, e.question, e.node, e.words)
		place += e.length()
	}
	return questions, place
}

// Unanswered returns the questions that have failed since it was last called.
func (m *Memo) Unanswered() Questions {
	failed := m.log.failed
	m.log.failed = nil
	return failed
}

// AskForCell adds a question whose answer is the number that the other memo gives a cell.
func (m *Memo) AskForCell(dst Questions, node int, cell uint32) Questions {
	return m.spell(dst, askedCell, node, m.Contents(node, cell))
}

// Answer puts the questions of another memo to this one, and gives up if poll fails. numbered, if it
// is set, is told the cell of each.
func (m *Memo) Answer(questions Questions, to Translation, numbered func(node int, cell uint32), poll func() error) error {
	var contents lts.Contents
	for asked := 1; len(questions) > 0; asked++ {
		question, node, letter, words := questions[0], int(questions[1]), questions[2], questions[entryHead:][:questions[3]]
		questions = questions[entryHead+len(words):]
		contents = translate(contents[:0], node, lts.Contents(words), to)
		cell, err := m.Cell(node, contents)
		if err == nil && question != askedCell {
			err = m.ask(question, node, []uint32{cell, letter}, to)
		}
		if err == nil {
			err = m.tidyNowAndThen(asked, poll)
		}
		if err != nil {
			return err
		}
		if numbered != nil {
			numbered(node, cell)
		}
	}
	return nil
}
