package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"toy": toyMain}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs the command args[1:], and wants the exit status args[0].
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if strconv.Itoa(exitStatus(err)) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// exitStatus returns -1 for a command that did not start, or was killed.
func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

func TestTextsSurviveATrace(t *testing.T) {
	for _, text := range []string{
		"", " ", "two  words ", "a,b", "a, 1", ",", "a=b", "a = b", "=", "#", "a #b", "MiXed", `"`, `"quoted"`, `it's`,
		`\`, `\x20`, "(", "f(x y]", "a\tb\r\nc", "é\u00a0→", "\ufffd", "--json", "true",
	} {
		path := filepath.Join(t.TempDir(), "t.trace")
		want := fmt.Sprintf("label %+q,", text)
		out, _ := exec.Command("toy", "check", "--label="+text, "--save", path).CombinedOutput()
		if !strings.Contains(string(out), want) {
			t.Errorf("check lacks %s:\n%s", want, out)
		}
		out, err := exec.Command("toy", "replay", path).CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("replay lacks %s: %v\n%s", want, err, out)
		}
	}
}

// A script cannot show this, because it sends all its input at once.
func TestStepAnswersAShortFirstLineAtOnce(t *testing.T) {
	cmd := exec.Command("toy", "step")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	giveUp := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
	defer giveUp.Stop()
	if _, err := io.WriteString(in, "1\n"); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "step 1:") {
			in.Close()
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("step was still waiting for more input: %v", err)
	}
}

func TestStepReadsByteOrderMarks(t *testing.T) {
	inputs := []string{"\ufeff1\r\n"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("1\r\n")
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, text)
	}
	for _, input := range inputs {
		cmd := exec.Command("toy", "step")
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "step 1:") {
			t.Errorf("%q: %v\n%s", input, err, out)
		}
	}
}

func TestAClosedPipeFailsTheReportButNotTheTrace(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	defer w.Close()
	path := filepath.Join(t.TempDir(), "t.trace")
	var stderr strings.Builder
	cmd := exec.Command("toy", "check", "--save", path)
	cmd.Stdout = w
	cmd.Stderr = &stderr
	err = cmd.Run()
	if exitStatus(err) != 2 || !strings.Contains(stderr.String(), "could not be written") {
		t.Errorf("%v\n%s", err, &stderr)
	}
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}
