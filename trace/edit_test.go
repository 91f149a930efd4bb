package trace_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

const typed = `Canvass Trace 1
#A note.

Nodes 2   # enough
crashes 0
expect violated bad # for now
  1 does a # first
# Then:
  2 does b # second
  1 does c # third
end
`

func act(name string) model.Step { return model.Step{Kind: model.Act, Node: 1, Name: name} }

func TestEditsKeepTheRestOfTheText(t *testing.T) {
	for name, c := range map[string]struct {
		edit     func(*trace.Trace)
		from, to string
	}{
		"none":     {func(*trace.Trace) {}, "", ""},
		"comment":  {func(tr *trace.Trace) { tr.Comment += "\nMore." }, "#A note.\n", "#A note.\n# More.\n"},
		"protocol": {func(tr *trace.Trace) { tr.Protocol = "p" }, "Nodes", "protocol p\nNodes"},
		"config":   {func(tr *trace.Trace) { tr.Config = "{}" }, "Nodes", "config {}\nNodes"},
		"nodes":    {func(tr *trace.Trace) { tr.Nodes = 3 }, "Nodes 2   #", "nodes 3 #"},
		"network":  {func(tr *trace.Trace) { tr.Network.Lossy = true }, "crashes", "network fifo lossy\ncrashes"},
		"crashes":  {func(tr *trace.Trace) { tr.Crashes = 1 }, "crashes 0", "crashes 1"},
		"expect":   {func(tr *trace.Trace) { tr.Expect = trace.Outcome{} }, "violated bad", "pass"},
		"change":   {func(tr *trace.Trace) { tr.Steps[1].Name = "x" }, "  2 does b", "2 does x"},
		"delete":   {func(tr *trace.Trace) { tr.Steps = tr.Steps[1:] }, "  1 does a # first\n", ""},
		"insert":   {func(tr *trace.Trace) { tr.Steps = slices.Insert(tr.Steps, 2, act("x")) }, "  1 does c", "1 does x\n  1 does c"},
		"append":   {func(tr *trace.Trace) { tr.Steps = append(tr.Steps, act("x")) }, "end", "1 does x\nend"},
		"loop":     {func(tr *trace.Trace) { tr.Loop = 1 }, "  1 does c", "loop\n  1 does c"},
	} {
		tr := must(trace.Parse(name, []byte(typed)))
		c.edit(tr)
		if got := string(tr.Bytes()); got != strings.Replace(typed, c.from, c.to, 1) {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestAnyEditIsSaved(t *testing.T) {
	bare := "canvass trace 1\nexpect pass\nnodes 1\nend"
	steps := rapid.SliceOfN(rapid.SampledFrom(append([]model.Step{act("a"), act("c")}, parsed.Steps...)), 1, 9)
	edited := rapid.Custom(func(t *rapid.T) *trace.Trace {
		tr := must(trace.Parse("f", []byte(rapid.SampledFrom([]string{sample, typed, bare}).Draw(t, "text"))))
		tr.Comment = rapid.SampledFrom([]string{"", "A note.", "Two\nlines."}).Draw(t, "comment")
		tr.Protocol = rapid.SampledFrom([]string{"", "demo"}).Draw(t, "protocol")
		tr.Network.Lossy = rapid.Bool().Draw(t, "lossy")
		tr.Crashes = rapid.IntRange(0, 2).Draw(t, "crashes")
		tr.Steps = steps.Draw(t, "steps")
		tr.Loop = rapid.IntRange(0, len(tr.Steps)).Draw(t, "loop")
		return tr
	})
	for seed := range 500 {
		tr := edited.Example(seed)
		again, err := trace.Parse("again", tr.Bytes())
		if err != nil || !reflect.DeepEqual(meaning(again), meaning(tr)) || again.Comment != tr.Comment {
			t.Fatalf("%+v is written as\n%s\n(%v)", meaning(tr), tr.Bytes(), err)
		}
	}
}

func TestTheMarksOfUpdatesAreRead(t *testing.T) {
	tr := must(trace.Parse("f", []byte(`canvass trace 1
nodes 1
expect end after 0 messages # was: expect violated "no harm" # was: expect pass # was:   Expect Violated bad # it's "this
1 does a
# no longer applies:   1 does b # a note
# no longer applies: loop
# no longer applies: as far as I can see
1 does c
end`)))
	var got []trace.Trace
	for _, former := range tr.Former() {
		got = append(got, meaning(former))
	}
	steps := []model.Step{act("a"), act("b"), act("c")}
	want := []trace.Trace{
		{Nodes: 1, Expect: trace.Outcome{Violated: "no harm"}, Steps: steps, Loop: 1},
		{Nodes: 1, Expect: trace.Outcome{Violated: "bad"}, Steps: steps, Loop: 1},
	}
	if !reflect.DeepEqual(got, want) || len(tr.Steps) != 2 || tr.Loop != 0 {
		t.Errorf("it is %+v, and was %+v", meaning(tr), got)
	}
}

func TestSaveInReturnsAFileThatHoldsTheTrace(t *testing.T) {
	dir := t.TempDir()
	first := must(parsed.SaveIn(dir))
	noted := sample + "# A note.\n"
	must(0, os.WriteFile(first, []byte(noted), 0o600))
	if again := must(parsed.SaveIn(dir)); again != first || string(must(os.ReadFile(first))) != noted {
		t.Errorf("with a note added, it is saved as %s", again)
	}

	updated := must(trace.Load(first)).Revise([]int{0}, false, trace.Outcome{})
	must(0, os.WriteFile(first, updated, 0o600))
	second := must(parsed.SaveIn(dir))
	if string(must(os.ReadFile(second))) != sample || !slices.Equal(must(os.ReadFile(first)), updated) {
		t.Errorf("after an update of %s, it is saved as %s", first, second)
	}
	if again := must(parsed.SaveIn(dir)); again != second {
		t.Errorf("it is saved as %s, and then as %s", second, again)
	}
}

func TestSaveInLeavesAFileWithATypo(t *testing.T) {
	dir, saved := t.TempDir(), &trace.Trace{Nodes: 2}
	first := must(saved.SaveIn(dir))
	must(0, os.WriteFile(first, []byte("canvass trace 1\nnodse 2"), 0o666))
	if second := must(saved.SaveIn(dir)); second == first {
		t.Error("it has replaced the file")
	}
}
