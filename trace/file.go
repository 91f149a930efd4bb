package trace

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/canvassmc/canvass/internal/files"
)

const extension = ".trace"

// Load reads a trace file.
func Load(path string) (*Trace, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Files returns path if it is a file, and otherwise the .trace files at any depth
// below it. If there are none, the error is [fs.ErrNotExist].
func Files(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var found []string
	// The separator makes the walk enter a folder that is a symbolic link.
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(file), extension) {
			found = append(found, file)
		}
		return err
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no %s file: %w", path, extension, fs.ErrNotExist)
	}
	return found, err
}

// Save writes the trace, unless it is too large to be read back, or the file holds
// something else. It replaces a file in one step, and makes its folder if need be. A device
// or a pipe is written to, and not replaced.
func (t *Trace) Save(path string) error {
	data := t.Bytes()
	if len(data) > MaxSize {
		return fmt.Errorf("%s: the trace needs more than the %d MiB that a file may have", path, MaxSize>>20)
	}
	to, err := files.Locate(path)
	if err != nil {
		return err
	}
	if to.HasContents() && !isTrace(path) {
		return fmt.Errorf("%s is there already and is no trace, so it is left alone", path)
	}
	return to.Write(data)
}

// isTrace reports whether a file is a trace, by its name or by its contents.
func isTrace(path string) bool {
	if filepath.Ext(path) == extension {
		return true
	}
	_, err := Load(path)
	return err == nil
}

// SaveIn writes the trace into a folder, under a name made from its contents, and
// returns the path of a file that holds it. If a file of that name says the same,
// it is left with its comments. If it has since been updated or edited, the new
// file's name ends in -2, -3 and so on.
func (t *Trace) SaveIn(dir string) (string, error) {
	sum := sha256.Sum256(t.Bytes())
	stem := filepath.Join(dir, fmt.Sprintf("%x", sum[:6]))
	path := stem + extension
	for next := 2; ; next++ {
		if _, err := os.Lstat(path); err != nil {
			return path, t.Save(path)
		}
		if there, err := Load(path); err == nil && there.saysTheSameAs(t) {
			return path, nil
		}
		path = fmt.Sprintf("%s-%d%s", stem, next, extension)
	}
}
