package linear_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties/linear"
	"github.com/canvassmc/canvass/trace"
)

// An operation is on one of two registers. A swap sets one only if it holds 0, and returns whether it has.
type operation struct {
	Kind       string
	Key, Value int
}

// unknown is the output that porcupine gets for an operation which never returns.
type unknown struct{}

var registers = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		op, anything := input.(operation), output == unknown{}
		switch {
		case op.Kind == "write":
			return true, op.Value
		case op.Kind == "read":
			return anything || output == state, state
		case state == 0:
			return anything || output == true, op.Value
		}
		return anything || output == false, state
	},
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, 2)
		for _, op := range history {
			key := op.Input.(operation).Key
			parts[key] = append(parts[key], op)
		}
		return parts
	},
}

// A turn is a client's call, or its return if there is no input.
type turn struct {
	client        model.ID
	input, output any
}

// playing returns a system whose only run takes the turns in order. A message is the number of one.
func playing(turns ...turn) model.System[int, int] {
	return model.System[int, int]{
		Nodes: 3,
		Init: func(c *model.Context[int], _ *int) {
			if c.Self() == 1 {
				c.Send(turns[0].client, 0)
			}
		},
		Receive: func(c *model.Context[int], _ *int, _ model.ID, i int) {
			if turns[i].input != nil {
				linear.Call(c, turns[i].input)
			} else {
				linear.Return(c, turns[i].output)
			}
			if i+1 < len(turns) {
				c.Send(turns[i+1].client, i+1)
			}
		},
	}
}

// stepsOf returns the steps of that run.
func stepsOf(turns []turn) (steps []model.Step) {
	from := model.ID(1)
	for i, t := range turns {
		steps = append(steps, model.Step{Kind: model.Deliver, Node: t.client, From: from, Name: fmt.Sprint(i)})
		from = t.client
	}
	return steps
}

// drawHistory returns some turns, and the same as porcupine takes them.
func drawHistory(r *rand.Rand) (turns []turn, history []porcupine.Operation) {
	const length = 12
	pending := map[model.ID]int{}
	for now := range int64(length) {
		client := model.ID(1 + r.IntN(3))
		i, waits := pending[client]
		if !waits || r.IntN(8) == 0 {
			op := operation{[]string{"write", "read", "read", "swap"}[r.IntN(4)], r.IntN(4) / 3, 1 + r.IntN(2)}
			pending[client] = len(history)
			history = append(history, porcupine.Operation{Input: op, Call: now, Output: unknown{}, Return: length})
			turns = append(turns, turn{client: client, input: op})
			continue
		}
		output := map[string]any{"read": r.IntN(3), "swap": r.IntN(2) == 0}[history[i].Input.(operation).Kind]
		history[i].Output, history[i].Return = output, now
		turns = append(turns, turn{client: client, output: output})
		delete(pending, client)
	}
	return turns, history
}

func TestItAgreesWithPorcupine(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	r := rand.New(rand.NewPCG(1, 2))
	p := linear.Property[int, int]("linearizable", registers, true, false)
	verdicts := map[bool]int{}
	for range 400 {
		turns, history := drawHistory(r)
		_, err := explore.Replay(playing(turns...), &trace.Trace{Steps: stepsOf(turns)}, p)
		want := porcupine.CheckOperations(registers, history)
		if want && err != nil || !want && !errors.Is(err, explore.ErrOutcome) {
			t.Fatalf("%+v: porcupine says %v, and the replay says %v", history, want, err)
		}
		verdicts[want]++
	}
	if min(verdicts[true], verdicts[false]) < 40 {
		t.Errorf("the verdicts are %v", verdicts)
	}
}

var (
	write = operation{Kind: "write", Value: 1}
	read  = operation{Kind: "read"}
)

func TestAViolationNamesItsOperations(t *testing.T) {
	sys := playing(turn{1, write, nil}, turn{2, read, nil}, turn{2, nil, 1}, turn{3, read, nil}, turn{3, nil, 0})
	result, err := explore.Check(t.Context(), sys, explore.Options{}, linear.Property[int, int]("linearizable", registers))
	if err != nil {
		t.Fatal(err)
	}
	for _, words := range []string{"cannot be ordered", "from step 1 on", "1 in steps 2 to 3", "0 in steps 4 to 5"} {
		if run := result.Counterexample; !strings.Contains(run.String(), words) || !strings.Contains(string(run.HTML()), words) {
			t.Errorf("the text or the page lacks %q:\n%s", words, run)
		}
	}
}

func TestMisuseIsAnErrorWithItsRun(t *testing.T) {
	for words, turns := range map[string][]turn{
		"node 2 returns, but has made no call": {{1, write, nil}, {2, nil, 1}},
		"add true to those":                    {{1, operation{Kind: "swap", Value: 1}, nil}, {1, nil, true}},
	} {
		_, err := explore.Check(t.Context(), playing(turns...), explore.Options{}, linear.Property[int, int]("linearizable", registers))
		failure, hasRun := errors.AsType[*explore.RunError](err)
		if !hasRun || len(failure.Run.Steps) != 1 || !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("the error is %v, want %q after one step", err, words)
		}
	}
}

func TestCallsAloneProveNothing(t *testing.T) {
	result, err := explore.Check(t.Context(), playing(turn{1, write, nil}), explore.Options{}, linear.Property[int, int]("linearizable", registers))
	if err != nil || result.Verdict != explore.Incomplete || !strings.Contains(result.Reason, "no operation returns") {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAnEndlessClientHasFewStates(t *testing.T) {
	sys := model.System[int, int]{Nodes: 2, Actions: []model.Action[int, int]{{
		Name: "write",
		Do: func(c *model.Context[int], calling *int) {
			*calling = 1 - *calling
			if *calling == 1 {
				linear.Call(c, operation{Kind: "write", Value: int(c.Self())})
			} else {
				linear.Return(c, nil)
			}
		},
	}}}
	result, err := explore.Check(t.Context(), sys, explore.Options{MaxStates: 100}, linear.Property[int, int]("linearizable", registers))
	if err != nil || result.Verdict != explore.Holds {
		t.Errorf("%+v, %v", result, err)
	}
}
