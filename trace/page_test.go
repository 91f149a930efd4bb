package trace_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fromCorpus(mutant, property string) *trace.Run {
	tr := must(trace.Load("../testdata/mutants/" + mutant + "." + property + ".trace"))
	cfg := election.Config{N: tr.Nodes, Mutant: mutant}
	return must(explore.Replay(must(election.New(cfg)), tr, claims.For(cfg)...))
}

const hostile = "</script></title><img src=x onerror=alert(1)>{{script}}&\"\x1b\n%%{init};"

// rally returns a run of so many steps in which every text is hostile.
func rally(steps int) *trace.Run {
	type node struct {
		Hits int
		Note string
	}
	sys := model.System[node, string]{
		Name: hostile, Nodes: 2,
		Actions: []model.Action[node, string]{{
			Name: hostile, When: func(self model.ID, n node) bool { return self == 1 && n.Hits == 0 },
			Do: func(c *model.Context[string], n *node) { n.Hits++; c.Send(2, model.Pick(c, []string{hostile})) },
		}},
		Receive: func(c *model.Context[string], n *node, from model.ID, m string) {
			n.Hits, n.Note = n.Hits+1, m
			c.Send(from, m)
		},
		Look: func(model.ID, node) model.Look { return model.Look{Label: hostile, Parent: 99} },
	}
	return must(explore.Check(context.Background(), sys, explore.Options{}, properties.Always(hostile, func(s model.State[node, string]) error {
		if s.Node(1).Hits+s.Node(2).Hits == steps {
			return errors.New(hostile)
		}
		return nil
	}))).Counterexample
}

func TestTextStaysText(t *testing.T) {
	run := rally(3)
	for decoder := xml.NewDecoder(bytes.NewReader(run.SVG())); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == "img" {
			t.Fatalf("the SVG has %v: %v", token, err)
		}
	}
	if chart := string(run.Mermaid()); strings.ContainsAny(chart, "<%{&\"") || strings.Count(chart, "\n") != 7 {
		t.Errorf("the Mermaid chart is\n%s", chart)
	}
	if text := run.String(); strings.Contains(text, "\x1b") || strings.Count(text, "\n") != 8 {
		t.Errorf("the text is\n%s", text)
	}
	if again := must(trace.Parse("f", run.Bytes())); again.Expect != run.Expect || len(again.Steps) != 3 {
		t.Errorf("the file is\n%s", run.Bytes())
	}
}

func TestALoopIsMarked(t *testing.T) {
	run := fromCorpus("retry", "termination")
	for _, drawing := range [][]byte{run.SVG(), run.Mermaid(), []byte(run.String())} {
		if !bytes.Contains(drawing, []byte("for ever")) {
			t.Errorf("no loop is marked in\n%s", drawing)
		}
	}
}

// goingOn returns a run that violates a property at step 6, and takes one step more.
func goingOn() *trace.Run {
	tr := fromCorpus("no-warning", "disjoint-territories").Trace
	cfg := election.Config{N: tr.Nodes, Mutant: "no-warning"}
	sys := must(election.New(cfg))
	tr.Steps = append(tr.Steps, must(explore.Enabled(sys, tr.Steps))[0])
	return must(explore.Replay(sys, &tr, claims.For(cfg)...))
}

func TestAViolationIsMarkedWhereItComes(t *testing.T) {
	run := goingOn()
	for pattern, drawing := range map[string][]byte{
		`\n +6\. .*\n +disjoint-territories is violated here.*\n +7\. `: []byte(run.String()),
		`: 6\. .*\n.*is violated here.*\n.*: 7\. `:                      run.Mermaid(),
		`class="fault" x="2" y="192"`:                                   run.SVG(),
	} {
		if !regexp.MustCompile(pattern).Match(drawing) {
			t.Errorf("there is no %s in\n%s", pattern, drawing)
		}
	}
}

// driver goes before the page's own script, to catch its errors, and runs after it.
const driver = `<script>
const said = [], say = (...words) => said.push(words.join(" "));
const press = key => dispatchEvent(new KeyboardEvent("keydown", {key}));
const text = selector => [...document.querySelectorAll(selector)].map(e => e.textContent).join("|");
const count = selector => document.querySelectorAll(selector).length;
addEventListener("error", e => say("error:", e.message));
addEventListener("securitypolicyviolation", e => say("blocked:", e.blockedURI));
addEventListener("load", () => {
  try { STEPS } finally { document.body.appendChild(document.createElement("output")).textContent = said.join("\n"); }
});
</script>`

// browse opens the page of a run in Chromium, runs a script, and returns what it said.
func browse(t *testing.T, run *trace.Run, fragment, script string) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH, so the page is not tested in a browser")
	}
	dir := t.TempDir()
	page := filepath.Join(dir, "page.html")
	text := strings.Replace(string(run.HTML()), "<style>", strings.Replace(driver, "STEPS", script, 1)+"<style>", 1)
	must(0, os.WriteFile(page, []byte(text), 0o600))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + dir, "--window-size=1300,800", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "file://"+filepath.ToSlash(page)+fragment)...).Output()
	said := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindSubmatch(dom)
	if said == nil {
		t.Fatalf("the page did not load: %v", err)
	}
	return html.UnescapeString(string(said[1]))
}

func TestPageInABrowser(t *testing.T) {
	for name, c := range map[string]struct {
		run                    *trace.Run
		fragment, script, want string
	}{
		"short": {fromCorpus("no-warning", "disjoint-territories"), "#step=2", `
			say(text("#step"), text("#changes tr"), text("#flying li"), count("#graph .tree"), count("#graph .blame"));
			press("ArrowRight"); say(location.hash, text("#step"));
			press("End"); press("ArrowDown"); say(location.hash, count("#graph .blame"), count("#graph .root"), text("#reason"));
			press("Home"); press("ArrowLeft"); say(location.hash, text("#step"));`,
			"2. node 2 gets Capture(0) from 1 Roleasleep→captured|Owner0→1 Accept from 2 to 1 (just sent) 1 0\n" +
				"#step=3 3. node 1 gets Accept from 2, picks 3\n#step=6 3 2 nodes 1 and 3 both hold node 2\n#step=0 The start"},
		"loop": {fromCorpus("retry", "termination"), "", `
			say(text("#position"), count(".loop")); document.getElementById("forward").click(); say(location.hash);`,
			"step 4 of 4, in the loop 1\n#step=3"},
		"going on": {goingOn(), "", `
			say(text("#position"), count("#graph .blame")); press("End"); say(text("#position"), count("#graph .blame"));`,
			"step 6 of 7 3\nstep 7 of 7 0"},
		"long and hostile": {rally(5000), "#step=4000", `
			const elements = count("*");
			for (let i = 0; i < 50; i++) press("ArrowRight");
			const cursor = document.getElementById("cursor").getBoundingClientRect();
			say(location.hash, cursor.top > 0 && cursor.bottom < innerHeight, count("*") === elements, count("img"));
			say(text("#reason").slice(0, 32), text("#flying li").includes("{{sc" + "ript}}"));`,
			"#step=4050 true true 0\n" + hostile[:32] + " true"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := browse(t, c.run, c.fragment, c.script); got != c.want {
				t.Errorf("the page said\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}
