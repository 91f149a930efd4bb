// Speed times canvass beside SPIN and Rumur, as whole processes, and prints Markdown
// tables. It needs Linux, and what peers/run needs.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	rounds = flag.Int("rounds", 3, "how often to run each command; the fastest run counts")
	six    = flag.Bool("six", false, "also check n=6, once, which takes minutes and 8 GB")
)

const five = " --only disjoint-territories,single-owner,unique-leader,stage-population,termination"

type sample struct {
	States, Fewest, Most int
	seconds, megabytes   float64
}

func (s sample) String() string { return fmt.Sprintf("%.2f s, %.0f MB", s.seconds, s.megabytes) }

func output(name string, args ...string) []byte {
	out, err := exec.Command(name, args...).Output()
	if failed, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it.
		log.Fatalf("%s %v: %v\n%s%s", name, args, err, out, failed.Stderr)
	} else if err != nil {
		log.Fatal(err)
	}
	return out
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func peer(tool, model string) (s sample) {
	_, err := fmt.Sscan(string(output("peers/run", append([]string{tool}, strings.Fields(model)...)...)), &s.States, &s.seconds, &s.megabytes)
	check(err)
	s.megabytes *= 1024 / 1e6
	return s
}

// ours takes the peak memory from GNU time, as for the peers. A child of this
// process would start out with its parent's.
func ours(dir, args string) (s sample) {
	usage, start := filepath.Join(dir, "usage"), time.Now()
	out := output("/usr/bin/time", append([]string{"-f", "%M", "-o", usage, filepath.Join(dir, "canvass")}, strings.Fields(args+" --json")...)...)
	s.seconds = time.Since(start).Seconds()
	check(json.Unmarshal(out, &s))
	text, err := os.ReadFile(usage)
	check(err)
	_, err = fmt.Sscan(string(text), &s.megabytes)
	check(err)
	s.megabytes *= 1024 / 1e6
	return s
}

// fastest returns the least time and the most memory of each. It takes them in turn,
// so that a slow spell of the machine is shared.
func fastest(runs ...func() sample) []sample {
	best := make([]sample, len(runs))
	for round := range *rounds {
		for i, run := range runs {
			s := run()
			if round > 0 {
				s.seconds, s.megabytes = min(s.seconds, best[i].seconds), max(s.megabytes, best[i].megabytes)
			}
			best[i] = s
		}
	}
	return best
}

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "canvass-speed")
	check(err)
	defer os.RemoveAll(dir)
	output("go", "-C", "..", "build", "-o", filepath.Join(dir, "canvass"), "./cmd/canvass")
	canvass := func(args string) func() sample { return func() sample { return ours(dir, args) } }

	fmt.Println("| Work | States | Canvass | Bytes a state | SPIN | Rumur | Times faster |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, work := range []struct {
		model string // its name and size, the threads, and the bits of the table
		rows  [][2]string
	}{
		{"complete-elect 5 2 26", [][2]string{
			{"election, n=5, `--no-reduce`", "check -n 5 --no-reduce" + five},
			{"the same on one worker", "check -n 5 --no-reduce --workers 1" + five},
			{"election, n=5", "check -n 5" + five},
			{"the same with all seven properties", "check -n 5"},
		}},
		{"two-phase-commit 9 2 25", [][2]string{{"two-phase commit, 9 managers, `--no-reduce`", "check two-phase-commit -n 9 --no-reduce"}}},
		{"lamport-mutex 8 2 23", [][2]string{{"Lamport's mutex, clocks to 8, `--no-reduce`", "check lamport-mutex --max-clock 8 --no-reduce"}}},
	} {
		runs := []func() sample{func() sample { return peer("spin", work.model) }, func() sample { return peer("rumur", work.model) }}
		for _, row := range work.rows {
			runs = append(runs, canvass(row[1]))
		}
		best := fastest(runs...)
		if slices.ContainsFunc(best[:2], func(s sample) bool { return s.States != best[2].States }) {
			log.Panicf("%s: the counts differ: %d, %d, %d", work.model, best[0].States, best[1].States, best[2].States)
		}
		for i, s := range best[2:] {
			fmt.Printf("| %s | %d | %v | %.1f | %v | %v | %.1f |\n", work.rows[i][0], s.States, s,
				s.megabytes*1e6/float64(s.States), best[0], best[1], min(best[0].seconds, best[1].seconds)/s.seconds)
		}
	}

	small := fastest(canvass("check -n 3"))[0]
	fmt.Printf("\n| Command | Canvass | Result |\n|---|--:|---|\n| `check -n 3` | %.0f ms, %.0f MB | |\n", 1000*small.seconds, small.megabytes)
	if *six {
		s := ours(dir, "check -n 6")
		fmt.Printf("| `check -n 6` | %v | holds, %d states |\n", s, s.States)
		s = ours(dir, "cost -n 6")
		fmt.Printf("| `cost -n 6` | %v | %d to %d messages |\n", s, s.Fewest, s.Most)
	}
}
