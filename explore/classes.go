package explore

import (
	"github.com/canvassmc/canvass/internal/symmetry"
)

// This file keeps the guess at which nodes are interchangeable.

// guessClasses makes the first guess at which nodes are interchangeable, if one is wanted.
func (a *attempt) guessClasses() (err error) {
	if a.guess != nil || !a.usable().has(symmetric) {
		return nil
	}
	guess, err := symmetry.FirstGuess(a.rules, a.memory)
	if err == nil {
		a.setGuess(guess)
	}
	return err
}

// guessAgain starts again with the nodes of a conflict told apart.
func (a *attempt) guessAgain(conflict *symmetry.Conflict) error {
	// On a ring, each search gets one node further before it finds that node to be unlike the rest.
	const patience = 8
	guess := symmetry.Guess{Conflict: conflict}
	a.guesses++
	if a.symmetry != nil && a.guesses <= patience {
		var err error
		guess, err = a.symmetry.NextGuess(conflict)
		if err != nil {
			return err
		}
	}
	a.setGuess(guess)
	a.pardon()
	return errAgain
}

func (a *attempt) setGuess(guess symmetry.Guess) {
	a.guess = &guess
	if len(guess.Classes) == 0 {
		a.off.add(symmetric, a.describeConflict(guess.Conflict))
	}
}
