// Package checkpoint keeps the files of a search that is to be resumed, and says when to write them.
//
// A file is a line that names its owner, then whatever was saved, and then a checksum of all that. It
// is written under another name and then renamed, so a kill or a full disk leaves the one before.
package checkpoint

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/canvassmc/canvass/internal/files"
)

const (
	suffix     = ".checkpoint"
	draft      = "unfinished" + suffix + ".part"
	bufferSize = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Folder holds the files of one program and one question. It serves one goroutine at a time.
type Folder struct {
	path  string
	owner string // the first line of each file

	committing sync.WaitGroup
	failure    error // of the last commit
}

// Open makes the folder if need be. It fails if that has a file of another program or question.
func Open(path, question string) (*Folder, error) {
	binary, err := files.Binary()
	if err != nil {
		return nil, fmt.Errorf("a checkpoint belongs to one binary, and this one cannot be read: %w", err)
	}
	f := &Folder{path: path, owner: fmt.Sprintf("canvass checkpoint %x %x\n", binary, sha256.Sum256([]byte(question)))}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	names, err := f.names()
	for i := 0; i < len(names) && err == nil; i++ {
		err = f.verify(names[i])
	}
	if err != nil {
		return nil, err
	}
	// It is better to learn now than in an hour that nothing can be saved.
	if err := os.WriteFile(filepath.Join(path, draft), nil, 0o666); err != nil {
		return nil, err
	}
	return f, os.Remove(filepath.Join(path, draft))
}

func (f *Folder) names() (names []string, err error) {
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		if name, isOurs := strings.CutSuffix(entry.Name(), suffix); isOurs {
			names = append(names, name)
		}
	}
	return names, err
}

func (f *Folder) pathOf(name string) string { return filepath.Join(f.path, name+suffix) }

// Refuse returns the error for a file that cannot be resumed from.
func (f *Folder) Refuse(name, why string) error {
	return fmt.Errorf("the checkpoint %s %s; delete it, or name another folder", f.pathOf(name), why)
}

func (f *Folder) verify(name string) error {
	file, err := os.Open(f.pathOf(name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var owner bytes.Buffer
	sum := crc32.New(castagnoli)
	contents := io.TeeReader(io.LimitReader(file, info.Size()-crc32.Size), sum)
	_, _ = io.CopyN(&owner, contents, int64(len(f.owner))) // a file that is too short has no right checksum
	if _, err := bufio.NewReaderSize(contents, bufferSize).WriteTo(struct{ io.Writer }{io.Discard}); err != nil {
		return err
	}
	saved, err := io.ReadAll(file)
	theirs, ours := strings.Fields(owner.String()), strings.Fields(f.owner)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(saved, sum.Sum(nil)) || len(theirs) != len(ours):
		return f.Refuse(name, "is damaged")
	case !slices.Equal(theirs[:3], ours[:3]):
		return f.Refuse(name, "was saved by another binary")
	case theirs[3] != ours[3]:
		return f.Refuse(name, "is of another model, or of other properties or options")
	}
	return nil
}

// A Reader reads what was saved in a file.
type Reader struct {
	*bufio.Reader
	io.Closer
}

// Load opens a file, or returns nil if there is none.
func (f *Folder) Load(name string) (*Reader, error) {
	f.committing.Wait()
	file, err := os.Open(f.pathOf(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := &Reader{bufio.NewReaderSize(file, bufferSize), file}
	_, err = r.Discard(len(f.owner))
	return r, err
}

// Save replaces a file. It returns once write has, and the wait for the disk goes on in the background.
func (f *Folder) Save(name string, write func(io.Writer) error) {
	f.committing.Wait()
	path := filepath.Join(f.path, draft)
	file, err := os.Create(path)
	f.failure = err
	if err != nil {
		return
	}
	err = f.fill(file, write)
	f.committing.Go(func() {
		f.failure = errors.Join(err, file.Sync(), file.Close())
		if f.failure == nil {
			f.failure = os.Rename(path, f.pathOf(name))
		}
		if f.failure != nil {
			_ = os.Remove(path) // which gives a full disk its room back
		}
	})
}

func (f *Folder) fill(file *os.File, write func(io.Writer) error) error {
	sum := crc32.New(castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(sum, file), bufferSize)
	_, _ = out.WriteString(f.owner) // Flush reports any error
	if err := write(copying{out}); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := file.Write(sum.Sum(nil))
	return err
}

// copying makes all bytes go through the buffer, so that the checksum and the file get the same
// ones even of memory that is changing. A bufio.Writer passes a large write straight on.
type copying struct{ buffer *bufio.Writer }

func (c copying) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, bufferSize/2) {
		if _, err := c.buffer.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// Wait returns when the last file that was saved is on the disk, or says why it is not.
func (f *Folder) Wait() error {
	f.committing.Wait()
	return f.failure
}

// Delete deletes a file, if it is there.
func (f *Folder) Delete(name string) error {
	f.committing.Wait()
	return os.RemoveAll(f.pathOf(name))
}

// Clear deletes the files.
func (f *Folder) Clear() error {
	f.committing.Wait()
	names, err := f.names()
	for _, name := range names {
		err = errors.Join(err, os.Remove(f.pathOf(name)))
	}
	return err
}
