// Package docs_test keeps the manual true. In each page, the commands of the console
// blocks are run in one shell, and must print the lines shown, in order; … stands for
// any text. A comment before a block says more:
//
//	<!-- from FILE -->   the block is quoted from that file
//	<!-- write FILE -->  the block is written to that file
//	<!-- long -->        this block and the rest of the page need -long
package docs_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var long = flag.Bool("long", false, "also run the pages that take many seconds")

var (
	blocks = regexp.MustCompile("(?s)(?:<!-- (\\w+) ?(\\S*) -->\\s+)?```(\\w*)\n(.*?)```")
	links  = regexp.MustCompile(`\]\(([^)#: ]+)[)#]`)
	fails  = regexp.MustCompile(`violated|FAIL|incomplete`)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// reader returns the environment of someone who has installed canvass, and has a git
// URL of the project as it is now.
func reader(t *testing.T) []string {
	dir := t.TempDir()
	shell(t, "..", `go build -o "$DIR/canvass" ./cmd/canvass`, "DIR="+dir)
	env := []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"), "TMPDIR=" + dir}
	if !*long {
		return env
	}
	shell(t, "..", `set -e; mkdir "$DIR/repo"; git ls-files -coz --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$DIR/repo"
		cd "$DIR/repo"; git init -qb main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm test`, "DIR="+dir)
	// A cache of its own keeps this version out of the real one, which still serves the rest.
	proxy := shell(t, ".", `printf 'file://%s/cache/download,%s' "$(go env GOMODCACHE)" "$(go env GOPROXY)"`)
	return append(env, "CANVASS="+filepath.Join(dir, "repo"), "GOBIN="+dir, "GOPROXY="+proxy,
		"GOMODCACHE="+filepath.Join(dir, "modules"), "GOFLAGS=-modcacherw")
}

func TestManual(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" || testing.Short() {
		t.Skip("it needs bash, and no -short")
	}
	env := reader(t)
	for _, page := range append(must(filepath.Glob("*.md")), "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text := string(must(os.ReadFile(page)))
			for _, link := range links.FindAllStringSubmatch(blocks.ReplaceAllString(text, ""), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Error(err)
				}
			}
			dir := t.TempDir()
			must(0, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../testdata")))
			script, commands := read(t, text)
			for i, out := range strings.Split(shell(t, dir, script, env...), "\x00")[:len(commands)] {
				compare(t, commands[i], out)
			}
		})
	}
}

// read checks the quotations of a page, and returns its script and each command with
// the lines that it should print.
func read(t *testing.T, page string) (script string, commands [][]string) {
	skipping := false
	for _, block := range blocks.FindAllStringSubmatch(page, -1) {
		verb, file, language, body := block[1], block[2], block[3], block[4]
		switch skipping = skipping || verb == "long" && !*long; {
		case verb == "from":
			if !strings.Contains(squeeze(string(must(os.ReadFile("../"+file)))), squeeze(body)) {
				t.Errorf("%s no longer has\n%s", file, body)
			}
		case skipping:
		case verb == "write":
			script += fmt.Sprintf("mkdir -p %s; cat > %s <<'END OF FILE'\n%sEND OF FILE\n", filepath.Dir(file), file, body)
		case language == "go":
			t.Errorf("nothing tests\n%s", body)
		case language == "console":
			for _, command := range strings.Split("\n"+body, "\n$ ")[1:] {
				lines := strings.Split(command, "\n")
				script, commands = script+lines[0]+"\nprintf '\\nexit status %d\\0' $?\n", append(commands, lines)
			}
		}
	}
	return script, commands
}

func compare(t *testing.T, command []string, out string) {
	pattern := "(?m)"
	for _, line := range command[1:] {
		if line = squeeze(line); line != "" {
			pattern += `^\s*` + strings.NewReplacer("…", ".*", " ", `\s+`).Replace(regexp.QuoteMeta(line)) + `$(?s:.*)`
		}
	}
	failed := !strings.HasSuffix(out, "exit status 0")
	if !regexp.MustCompile(pattern).MatchString(out) || failed && !fails.MatchString(pattern) {
		t.Errorf("the manual has\n$ %s\nbut it prints\n%s", strings.Join(command, "\n"), out)
	}
}
