//go:build mpi

package mpi_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// build returns the binary of a command, given its folder.
func build(t *testing.T, dir string) string {
	binary := filepath.Join(t.TempDir(), "canvass")
	if out, err := exec.Command("go", "-C", dir, "build", "-tags", "mpi", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// A job is a command with its output.
type job struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

// mpirun returns one whose ranks talk through shared memory, and to mpirun on loopback.
func mpirun(t *testing.T, args string) *job {
	const local = "--allow-run-as-root --oversubscribe --timeout 120 --mca pml ob1 --mca oob_tcp_if_include lo "
	j := &job{Cmd: exec.CommandContext(t.Context(), "mpirun", strings.Fields(local+args)...)}
	j.Env = append(os.Environ(), "OMPI_MCA_btl=self,vader", "OMPI_MCA_btl_tcp_if_include=lo")
	j.Stdout, j.Stderr = &j.stdout, &j.stderr
	return j
}

// report runs a job that prints JSON, and returns what does not vary of that, with the exit status.
func (j *job) report(t *testing.T) (fields map[string]any) {
	t.Helper()
	err := j.Run()
	if err := json.Unmarshal([]byte(j.stdout.String()), &fields); err != nil {
		t.Fatalf("%v: %v\n%s%s", j.Args, err, &j.stdout, &j.stderr)
	}
	delete(fields, "seconds")
	delete(fields, "unused")
	fields["status"] = fmt.Sprint(err)
	return fields
}

func TestRanksGiveTheReportOfOne(t *testing.T) {
	canvass, raftcheck := build(t, "../../cmd/canvass"), build(t, "../../examples/etcdraft/raftcheck")
	for _, c := range []struct {
		command, verdict string
		ranks            []int
	}{
		{canvass + " check -n 5", "holds", []int{2, 3, 4}},
		{canvass + " check -n 4 --mutant no-defer --no-reduce", "violated", []int{3}},
		{canvass + " check -n 4 --max-states 9000", "incomplete", []int{2}},
		{canvass + " cost -n 4", "holds", []int{4}},
		{canvass + " cost echo -n 3 --time --graph all", "holds", []int{2}},
		{canvass + " check lease", "holds", []int{3}},
		{canvass + " fuzz -n 5 --runs 3000", "not-found", []int{3}},
		{raftcheck + " check --terms 1 --campaigns 1", "holds", []int{2}},
	} {
		want := mpirun(t, "-n 1 "+c.command+" --json").report(t)
		if want["verdict"] != c.verdict {
			t.Errorf("%s: %v", c.command, want)
		}
		for _, ranks := range c.ranks {
			if got := mpirun(t, fmt.Sprint("-n ", ranks, " ", c.command, " --json")).report(t); !reflect.DeepEqual(got, want) {
				t.Errorf("%s\none rank: %v\n%d ranks: %v", c.command, want, ranks, got)
			}
		}
	}
	if got := mpirun(t, "--mca btl self,tcp -n 2 "+canvass+" check -n 4 --json").report(t); got["states"] != 27_225.0 {
		t.Errorf("over TCP: %v", got)
	}
}

func TestAJobThatCannotStartSaysWhyOnce(t *testing.T) {
	canvass := build(t, "../../cmd/canvass")
	contents, err := os.ReadFile(canvass)
	if err := errors.Join(err, os.WriteFile(canvass+"2", append(contents, 0), 0o700)); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"-n 1 %[1]s check : -n 1 %[1]s2 check":             "rank 1 runs another binary",
		"-n 1 %[1]s check -n 3 : -n 1 %[1]s check -n 4":    "rank 1: it has another model",
		"-n 1 %[1]s check : -n 1 %[1]s check --mutant odd": "rank 1 cannot take part",
		"-n 3 %s check --workers none":                     "it must be a number",
	} {
		j := mpirun(t, fmt.Sprintf(args, canvass))
		if _ = j.Run(); j.ProcessState.ExitCode() != 2 || strings.Count(j.stderr.String(), want) != 1 || strings.Contains(j.stdout.String(), "holds") {
			t.Errorf("%s has status %d:\n%s%s", args, j.ProcessState.ExitCode(), &j.stdout, &j.stderr)
		}
	}
}

func TestAJobResumesAfterARankIsKilled(t *testing.T) {
	dir := t.TempDir()
	command := "-n 2 " + build(t, "../../cmd/canvass") + " check -n 5 --no-reduce --json --checkpoint " + dir
	j := mpirun(t, command)
	if err := j.Start(); err != nil {
		t.Fatal(err)
	}
	for saved := false; !saved; time.Sleep(10 * time.Millisecond) {
		_, err := os.Stat(filepath.Join(dir, "search-0.checkpoint"))
		saved = err == nil
	}
	ranks, err := (&process.Process{Pid: int32(j.Process.Pid)}).Children()
	if err != nil || len(ranks) != 2 {
		t.Fatalf("the ranks are %v: %v", ranks, err)
	}
	if err := ranks[1].Kill(); err != nil {
		t.Fatal(err)
	}
	if err := j.Wait(); err == nil || strings.Contains(j.stdout.String(), "holds") || !strings.Contains(j.stderr.String()+j.stdout.String(), "signal 9") {
		t.Errorf("%v:\n%s%s", err, &j.stdout, &j.stderr)
	}
	got := mpirun(t, command).report(t)
	if got["verdict"] != "holds" || got["states"] != 24_463_803.0 || got["transitions"] != 113_304_714.0 || got["resumed"] == nil {
		t.Error(got)
	}
}
