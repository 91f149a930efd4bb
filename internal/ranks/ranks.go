// Package ranks lets the processes of one job work on one search.
//
// A rank is one of those processes. Rank 0 is the leader, which decides what is done and reports it. The
// others are followers, which do as it orders. A function is collective if every rank must call it, and
// in the same order as the other collective ones. No rank may skip one because of an error of its own,
// so errors are passed round with the votes.
package ranks

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/store"
)

// A Group is the ranks of a job, as one of them sees it. It serves one goroutine at a time.
type Group interface {
	Rank() int
	Size() int
	// Exchange is collective. It sends out[r] to each other rank r, and sets in[r] to what that has
	// sent, in the same memory if it fits. If a rank has died, it ends the process or never returns.
	Exchange(out, in [][]byte)
}

// A Team is a group with the means to vote and to give orders.
type Team struct {
	group Group
	in    [][]byte

	// Gob describes each type once, so its streams last as long as the team.
	said     bytes.Buffer
	encoder  *gob.Encoder
	heard    []bytes.Reader
	decoders []*gob.Decoder

	dismissed bool
	abandoned atomic.Bool
}

// NewTeam returns that of a group.
func NewTeam(group Group) *Team {
	t := &Team{group: group, in: make([][]byte, group.Size()), heard: make([]bytes.Reader, group.Size())}
	t.encoder = gob.NewEncoder(&t.said)
	for rank := range t.heard {
		t.decoders = append(t.decoders, gob.NewDecoder(&t.heard[rank]))
	}
	return t
}

// Rank returns that of this process.
func (t *Team) Rank() int { return t.group.Rank() }

// Size returns how many ranks there are. A nil team is one process alone.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return t.group.Size()
}

// Leads reports whether this process is the leader, or alone.
func (t *Team) Leads() bool { return t == nil || t.Rank() == 0 }

// Exchange is collective. It sends out[r] to each rank r, itself included, and returns what each has
// sent to this one. That is valid until the next collective call. T must hold no pointers.
func Exchange[T any](t *Team, out [][]T) [][]T {
	messages := make([][]byte, len(out))
	for rank := range out {
		messages[rank] = store.Bytes(out[rank])
	}
	t.group.Exchange(messages, t.in)
	in := make([][]T, len(out))
	for rank := range in {
		in[rank] = store.Elements[T](t.in[rank])
	}
	in[t.Rank()] = out[t.Rank()]
	return in
}

// A Failure is an error of another rank.
type Failure struct {
	Rank int
	Text string
}

func (f *Failure) Error() string { return fmt.Sprintf("rank %d: %s", f.Rank, f.Text) }

// Is reports whether the other rank's error was the target. Only its text has come across.
func (f *Failure) Is(target error) bool { return target != nil && target.Error() == f.Text }

// Vote is collective, and returns the ballot of each rank. If any has an error, so does every rank: its
// own, or else the first [Failure]. T must hold no pointers.
func Vote[T any](t *Team, ballot T, err error) (ballots []T, _ error) {
	message := slices.Clone(store.Bytes([]T{ballot}))
	size := len(message)
	if err != nil {
		message = append(message, cmp.Or(err.Error(), "an error with no text")...)
	}
	ballots = make([]T, t.Size())
	for rank, theirs := range Exchange(t, slices.Repeat([][]byte{message}, t.Size())) {
		copy(store.Bytes(ballots[rank:rank+1]), theirs)
		if err == nil && len(theirs) > size {
			err = &Failure{rank, string(theirs[size:])}
		}
	}
	return ballots, err
}

// Any is a [Vote] on whether something is true at some rank.
func (t *Team) Any(isTrue bool, err error) (bool, error) {
	ballots, err := Vote(t, isTrue, err)
	return slices.Contains(ballots, true), err
}

// Agree is a [Vote] on errors alone.
func (t *Team) Agree(err error) error {
	_, err = t.Any(false, err)
	return err
}

// Confer is collective. The leader's value goes to each follower, and each follower's to the leader.
// It returns those that have come, by rank. T must suit package gob.
func Confer[T any](t *Team, value T) []T {
	t.said.Reset()
	must(t.encoder.Encode(value))
	out := make([][]byte, t.Size())
	for _, rank := range t.Partners() {
		out[rank] = t.said.Bytes()
	}
	in, values := Exchange(t, out), make([]T, t.Size())
	for _, rank := range t.Partners() {
		t.heard[rank].Reset(in[rank])
		must(t.decoders[rank].Decode(&values[rank]))
	}
	return values
}

// Partners returns the ranks that this one confers with.
func (t *Team) Partners() (partners []int) {
	if !t.Leads() {
		return []int{0}
	}
	for rank := 1; rank < t.Size(); rank++ {
		partners = append(partners, rank)
	}
	return partners
}

// must panics for an error that only ranks which are out of step can have.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("the ranks are out of step: %w", err))
	}
}
