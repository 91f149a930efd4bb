package trace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

const sample = `canvass trace 1
# Every kind of line.

protocol demo wake=1,3
config {"N":3}
nodes 3
network unordered lossy duplicating
crashes 1
expect violated "no harm"

1 does wake, picks 2 and "a b"
2 gets Warning(0,3) from 1
2 gets a copy of Put{Key:"x }" Value:[1 2]} from 1
3 misses "#(" from 2
loop
3 crashes
3 recovers
end
`

var parsed = trace.Trace{
	Comment: "Every kind of line.", Protocol: "demo wake=1,3", Config: `{"N":3}`, Nodes: 3, Crashes: 1,
	Network: model.Network{Unordered: true, Lossy: true, Duplicating: true},
	Expect:  trace.Outcome{Violated: "no harm"}, Loop: 2,
	Steps: []model.Step{
		{Kind: model.Act, Node: 1, Name: "wake", Choices: []string{"2", "a b"}},
		{Kind: model.Deliver, Node: 2, From: 1, Name: "Warning(0,3)"},
		{Kind: model.Duplicate, Node: 2, From: 1, Name: `Put{Key:"x }" Value:[1 2]}`},
		{Kind: model.Lose, Node: 3, From: 2, Name: "#("},
		{Kind: model.Crash, Node: 3},
		{Kind: model.Recover, Node: 3},
	},
}

// meaning returns what a trace says, without its comments and its layout.
func meaning(t *trace.Trace) trace.Trace {
	return trace.Trace{
		Protocol: strings.Join(strings.Fields(t.Protocol), " "), Config: t.Config, Nodes: t.Nodes, Network: t.Network, Crashes: t.Crashes,
		Expect: t.Expect, Steps: t.Steps, Loop: t.Loop,
	}
}

func TestVersion1(t *testing.T) {
	if got := string(parsed.Bytes()); got != sample {
		t.Errorf("it is written as\n%s", got)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean":       sample,
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(sample, "\n", "\r"),
		"mark":        "\ufeff" + sample,
		"UTF-16":      string(wide),
		"blank lines": "\n" + strings.ReplaceAll(sample, "\n", "\n \t\n"),
		"comments":    "# first\n" + strings.ReplaceAll(sample, "\n", " # it's \"this\n"),
		"unended":     strings.TrimSpace(sample),
		"spacing":     strings.NewReplacer("\n", " \n\t", " from ", "\tfrom\u00a0 ", ", picks", " ,picks").Replace(sample),
		"case": strings.NewReplacer("canvass", "Canvass", "gets a copy", "GETS A Copy", "from", "FROM", "lossy", "Lossy",
			"expect violated", "Expect VIOLATED", "\nend", "\nEND", "loop", "Loop", "picks", "Picks").Replace(sample),
	} {
		got, err := trace.Parse(name, []byte(text))
		if err != nil {
			t.Error(err)
		} else if !reflect.DeepEqual(meaning(got), meaning(&parsed)) {
			t.Errorf("%s is read as %+v", name, meaning(got))
		}
	}
}

func TestBadFilesSayWhereAndWhy(t *testing.T) {
	for _, c := range [][3]string{
		{sample, "", "f: the file is empty"},
		{"trace 1", "trace 2", "f:1: the trace has version 2"},
		{"canvass trace", "hello", "f:1: this is not a trace"},
		{"end\n", "", "f: the file is cut short"},
		{"end\n", "end\n1 crashes", `f:19: there is more after "end"`},
		{"nodes 3", "nodes 0", `f:6: "0" is not a number from 1`},
		{"nodes 3", "", `f:18: a trace needs a "nodes" line`},
		{"crashes 1", "nodes 4", `f:8: there is a second "nodes" line`},
		{"lossy", "fifo", "f:7: a network is fifo or unordered"},
		{"lossy", "leaky", `f:7: "leaky" is not one of`},
		{"expect violated", "expect", "f:9: expect takes"},
		{"does wake", "wakes", "f:11: a step reads"},
		{"(0,3) from 1", "(0,3)", "f:12: a step reads"},
		{"(0,3)", "(0,3", "f:12: a bracket is not closed"},
		{`"a b"`, `"a b`, "f:11: a quoted word is not closed"},
		{"3 crashes\n3 recovers\n", "", "f:16: the loop has no steps"},
		{"loop", "lop", `f:15: "lop" is no step`},
		{"# Every", strings.Repeat(" ", trace.MaxSize), "f: a trace file has at most 16 MiB"},
	} {
		if _, err := trace.Parse("f", []byte(strings.Replace(sample, c[0], c[1], 1))); !strings.HasPrefix(fmt.Sprint(err), c[2]) {
			t.Errorf("the error is %q, want %q", err, c[2])
		}
	}
}

func TestSavingSparesWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	if err := parsed.Save(dir); !strings.Contains(fmt.Sprint(err), "not a regular file") {
		t.Errorf("onto a folder: %v", err)
	}
	target, link := filepath.Join(dir, "new", "target"), filepath.Join(dir, "link")
	if err := (&trace.Trace{Nodes: 2}).Save(target); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	if err := parsed.Save(link); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(target); string(data) != sample {
		t.Error("the link was replaced")
	}
}

func survives(t *testing.T, tr trace.Trace) {
	again, err := trace.Parse("again", tr.Bytes())
	if err != nil || !reflect.DeepEqual(meaning(again), tr) {
		t.Errorf("%+v is written as\n%s\nand read as %+v (%v)", tr, tr.Bytes(), again, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("canvass trace 1\nnodes 1\nexpect end after 3 messages\nend"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tr, err := trace.Parse("f", data); err == nil {
			survives(t, meaning(tr))
		} else if !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%v does not name the file", err)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{"", "from", "a", "picks", "and", "x,", "1,2", "a\r\nb", `"`, "\xff", "#", "(\u00a0)", "\x1b[2J"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		survives(t, trace.Trace{Nodes: 1, Config: name, Steps: []model.Step{
			{Kind: model.Act, Node: 1, Name: name, Choices: []string{name, name}},
			{Kind: model.Deliver, Node: 1, From: 1, Name: name, Choices: []string{"1", name}},
		}})
	})
}
