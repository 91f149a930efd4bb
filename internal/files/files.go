// Package files writes what a command saves, so that nothing is lost on the way. A
// destination is what a path leads to, and a stream is one that is no regular file.
package files

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/natefinch/atomic"
)

// A Destination is what a path leads to.
type Destination struct {
	path   string      // with links followed, unless it is a stream
	info   fs.FileInfo // nil if nothing is there yet
	stream bool        // it is a device, a pipe or an open descriptor
}

// descriptorFolder matches the folders in which a system lists the open files of a
// process. On Linux, /dev/stdout is a link into one of them.
var descriptorFolder = regexp.MustCompile(`^(/dev|/proc/.+)/fd$`)

// Locate follows a path. It follows a symbolic link even if the target does not exist yet.
func Locate(path string) (Destination, error) {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return Destination{}, err
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return Destination{}, err
	case info.IsDir():
		return Destination{}, fmt.Errorf("%s is a folder, not a regular file", path)
	case !info.Mode().IsRegular():
		return Destination{path: path, info: info, stream: true}, nil
	}
	// filepath.EvalSymlinks refuses a link to nothing, so the last part of the path is
	// followed here. The links do not go round in a circle, or Stat would have failed.
	for {
		dir, name := filepath.Split(path)
		dir, err = filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return Destination{path: path}, nil //nolint:nilerr // The folder is yet to be made.
		}
		path = filepath.Join(dir, name)
		if descriptorFolder.MatchString(dir) {
			return Destination{path: path, info: info, stream: true}, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return Destination{path: path, info: info}, nil //nolint:nilerr // It is no link.
		}
		path = target
		if !filepath.IsAbs(target) {
			// Join would cancel a ".." against a name before it, which may be a link.
			path = dir + string(filepath.Separator) + target
		}
	}
}

// HasContents reports whether writing would replace anything.
func (d Destination) HasContents() bool {
	return !d.stream && d.info != nil && d.info.Size() > 0
}

// IsStream reports whether it is a device, a named pipe or an open descriptor such as
// /dev/stdout.
func (d Destination) IsStream() bool { return d.stream }

// Write replaces a file in one step, so that no reader sees part of it. An existing file
// keeps its mode. A new one gets the mode that the umask allows, and its folder is made if
// need be. A stream is only written to, and never replaced.
func (d Destination) Write(data []byte) error {
	switch {
	case d.stream:
		return d.writeStream(data)
	case d.info == nil:
		return create(d.path, data)
	}
	return atomic.WriteFile(d.path, bytes.NewReader(data))
}

func (d Destination) writeStream(data []byte) error {
	// If standard output goes to a file, opening it again would give a second position
	// in that file, and what is printed next would overwrite the data.
	for _, standard := range []*os.File{os.Stdout, os.Stderr} {
		info, err := standard.Stat()
		if err == nil && os.SameFile(info, d.info) {
			_, err = standard.Write(data)
			return err
		}
	}
	f, err := os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// create makes a new file in one step. Package atomic would give it the mode 0600,
// but keeps the mode of a file that exists. So the data first replaces an empty
// draft, whose mode the system has taken from the umask.
func create(path string, data []byte) error {
	dir, name := filepath.Split(path)
	if name == "" {
		return fmt.Errorf("%q does not name a file", path)
	}
	if err := os.MkdirAll(cmp.Or(dir, "."), 0o777); err != nil {
		return err
	}
	draft := dir + ".canvass-" + rand.Text()
	if err := os.WriteFile(draft, nil, 0o666); err != nil {
		return fmt.Errorf("cannot create %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft)
	if err := atomic.WriteFile(draft, bytes.NewReader(data)); err != nil {
		return err
	}
	return atomic.ReplaceFile(draft, path)
}
