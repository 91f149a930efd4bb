package harness

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/canvassmc/canvass/trace"
)

var unsafeInPath = regexp.MustCompile(`[^\w=+-]`)

// dir returns the folder of a test's counterexamples. If the test's name has to be
// altered for that, a checksum keeps it apart from others.
func dir(t testing.TB) string {
	const longest = 100
	name := unsafeInPath.ReplaceAllString(t.Name(), "_")
	if name != t.Name() || len(name) > longest {
		name = fmt.Sprintf("%.*s-%08x", longest, name, crc32.ChecksumIEEE([]byte(t.Name())))
	}
	return filepath.Join("testdata", "canvass", name)
}

// Load reads the traces at or below a path.
func Load(path string) ([]*trace.Trace, error) {
	files, err := trace.Files(path)
	if err != nil {
		return nil, err
	}
	return loadAll(files)
}

// loadAny is [Load] for a folder that may be empty or missing.
func loadAny(folder string) ([]*trace.Trace, error) {
	files, err := trace.Files(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return loadAll(files)
}

func loadAll(files []string) ([]*trace.Trace, error) {
	var traces []*trace.Trace
	for _, file := range files {
		tr, err := trace.Load(file)
		if err != nil {
			return nil, err
		}
		traces = append(traces, tr)
	}
	return traces, nil
}
