package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A sample is what one check found, and what it took.
type sample struct {
	States, Fewest, Most int // named as in the JSON of canvass

	seconds float64
	kib     float64 // the peak memory
	compile float64 // the seconds that a peer took to make its verifier
}

func (s sample) bytes() float64 { return s.kib * 1024 }

func (s sample) String() string {
	if s.seconds < 0.1 {
		return fmt.Sprintf("%.0f ms, %.0f MB", 1000*s.seconds, s.bytes()/1e6)
	}
	return fmt.Sprintf("%.2f s, %.0f MB", s.seconds, s.bytes()/1e6)
}

// A bench runs the checkers. Its folder holds our commands and the peers' verifiers,
// so every use of this program compiles those afresh, and times that.
type bench struct {
	dir    string
	rounds int
}

// build compiles our commands.
func (b bench) build() error {
	if _, err := b.output("go", "-C", "..", "build", "-o", b.dir, "./cmd/canvass"); err != nil {
		return err
	}
	_, err := b.output("go", "build", "-o", b.dir, "./shapes/...", "./paxos")
	return err
}

func (b bench) output(name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stderr = &stderr
	if name == peersScript {
		cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+b.dir)
	}
	out, err := cmd.Output()
	foundViolation := strings.HasPrefix(string(out), `{"verdict":"violated"`)
	if err != nil && !foundViolation {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), nil
}

const peersScript = "peers/run"

// measure runs a command once. One that starts with spin or rumur is the arguments
// of peers/run, and any other is one of ours.
func (b bench) measure(command string) (sample, error) {
	words := strings.Fields(command)
	if words[0] == "spin" || words[0] == "rumur" {
		return b.peer(words)
	}
	return b.ours(words[0], words[1:])
}

func (b bench) peer(args []string) (s sample, err error) {
	out, err := b.output(peersScript, args...)
	if err != nil {
		return s, err
	}
	_, err = fmt.Sscan(out, &s.States, &s.seconds, &s.kib, &s.compile)
	return s, err
}

// ours takes the peak memory from GNU time, as for the peers. A child of this
// process would start out with its parent's.
func (b bench) ours(program string, args []string) (s sample, err error) {
	peak := filepath.Join(b.dir, "peak")
	timed := append([]string{"--quiet", "-f", "%M", "-o", peak, filepath.Join(b.dir, program)}, args...)
	start := time.Now()
	out, err := b.output("/usr/bin/time", append(timed, "--json")...)
	if err != nil {
		return s, err
	}
	s.seconds = time.Since(start).Seconds()
	if err := json.Unmarshal([]byte(out), &s); err != nil {
		return s, err
	}
	text, err := os.ReadFile(peak)
	if err != nil {
		return s, err
	}
	_, err = fmt.Sscan(string(text), &s.kib)
	return s, err
}

// fastest returns the least time and the most memory of each command. It takes them
// in turn, so that a slow spell of the machine is shared.
func (b bench) fastest(commands []string) (map[string]sample, error) {
	best := map[string]sample{}
	for range b.rounds {
		for _, command := range commands {
			s, err := b.measure(command)
			if err != nil {
				return nil, err
			}
			if old, ok := best[command]; ok {
				s.seconds = min(s.seconds, old.seconds)
				s.kib = max(s.kib, old.kib)
			}
			best[command] = s
		}
	}
	return best, nil
}
