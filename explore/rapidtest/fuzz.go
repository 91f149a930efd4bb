package rapidtest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/internal/harness"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

const (
	seeds    = 32
	seedSize = 512
	tailSize = 64 << 10
	drawSize = 8 // the bytes that rapid takes from an input at a time
)

// Fuzz is [Check] for go test -fuzz, whose bytes make the draws. Without that flag it
// runs 32 seeds, always the same ones, and any inputs in testdata/fuzz.
func Fuzz[C, N, M any](f *testing.F, configs *rapid.Generator[C], build func(C) (model.System[N, M], []properties.Property[N, M])) {
	f.Helper()
	family := harness.Family[C, N, M](build)
	if !harness.IsFuzzWorker() {
		family.GuardSaved(f)
		harness.Settle(f) // now, because fuzzing may never end
		collect := family.AwaitWorkers(f)
		defer collect()
	}
	random := rand.NewChaCha8([32]byte{})
	for range seeds {
		f.Add(randomBytes(random, seedSize))
	}
	tail := randomBytes(random, tailSize)

	var tally harness.Tally
	inputs := 0
	f.Fuzz(func(t *testing.T, input []byte) {
		// A worker has to go on failing, to minimise its input.
		if f.Failed() && !harness.IsFuzzWorker() {
			t.Skip("an earlier input has failed")
		}
		inputs++
		ctx, cancel := harness.Context(t)
		defer cancel()
		cases := family.Cases(ctx, &tally)
		defer report(renamed{t, f.Name()}, cases)
		rapid.MakeFuzz(property(t, configs, cases, &tally))(t, extend(input, tail))
	})

	// With -run, or in workers, this process has seen only a part of the check.
	whole := inputs >= seeds && !harness.IsFuzzWorker()
	if err := tally.Incomplete(); err != nil && whole && !f.Failed() {
		f.Error(err)
	}
}

func randomBytes(random *rand.ChaCha8, n int) []byte {
	data := make([]byte, n)
	_, _ = random.Read(data) // it never fails
	return data
}

// extend puts a tail after an input, because rapid skips an input that runs out. The
// input's last draw is first filled up with zeros, as rapid would do.
func extend(input, tail []byte) []byte {
	missing := (drawSize - len(input)%drawSize) % drawSize
	return slices.Concat(input, make([]byte, missing), tail)
}

// report tells of the failure of an input, if there was one, or leaves that to the
// coordinating process.
func report[C, N, M any](t testing.TB, cases *harness.Cases[C, N, M]) {
	t.Helper()
	if !cases.Failed() {
		return
	}
	handedOver := cases.HandOver()
	if !handedOver {
		t.Error(cases.Report(t))
	}
}

// renamed files the traces of all inputs under the name of the fuzz test.
type renamed struct {
	*testing.T
	name string
}

func (r renamed) Name() string { return r.name }
