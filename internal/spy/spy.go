// Package spy lets a test watch another fail.
package spy

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// T is a testing.TB that keeps what it is told.
type T struct {
	testing.TB
	Text     strings.Builder
	failed   bool
	cleanups []func()
}

// Sandbox moves a test to an empty folder, where its temporary files go too.
func Sandbox(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
}

// Run calls test and its clean-ups with a spy on t.
func Run(t testing.TB, test func(testing.TB)) *T {
	s := &T{TB: t}
	var wg sync.WaitGroup
	wg.Go(func() { test(s) })
	wg.Wait()
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
	return s
}

// Want fails the real test unless the spy's failed, or did not, with those words.
func (s *T) Want(failed bool, words ...string) {
	s.Helper()
	if s.failed != failed || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(s.Text.String(), w) }) {
		s.TB.Errorf("failed = %v, want %v and %q in:\n%s", s.failed, failed, words, &s.Text)
	}
}

func (s *T) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }
func (s *T) Failed() bool                      { return s.failed }
func (s *T) FailNow()                          { s.failed = true; runtime.Goexit() }
func (s *T) Log(args ...any)                   { fmt.Fprintln(&s.Text, args...) }
func (s *T) Logf(format string, args ...any)   { s.Log(fmt.Sprintf(format, args...)) }
func (s *T) Error(args ...any)                 { s.Log(args...); s.failed = true }
func (s *T) Errorf(format string, args ...any) { s.Error(fmt.Sprintf(format, args...)) }
func (s *T) Fatal(args ...any)                 { s.Log(args...); s.FailNow() }
func (s *T) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }
