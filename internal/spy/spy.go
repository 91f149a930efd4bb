// Package spy lets a test watch another fail.
package spy

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// T is a testing.TB that keeps what it is told. Goroutines may share one.
type T struct {
	testing.TB
	failed atomic.Bool

	mu       sync.Mutex
	text     strings.Builder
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
	survive(func() { test(s) })
	for _, f := range slices.Backward(s.cleanups) {
		survive(f)
	}
	return s
}

// survive calls f on a goroutine of its own, which FailNow may end.
func survive(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

// Want fails the real test unless the spy's failed, or did not, with those words.
func (s *T) Want(failed bool, words ...string) {
	s.Helper()
	missing := func(w string) bool { return !strings.Contains(s.Text(), w) }
	if s.Failed() != failed || slices.ContainsFunc(words, missing) {
		s.TB.Errorf("failed = %v, want %v and %q in:\n%s", s.Failed(), failed, words, s.Text())
	}
}

// WantCount fails the real test unless the spy was told those words so many times.
func (s *T) WantCount(words string, times int) {
	s.Helper()
	if got := strings.Count(s.Text(), words); got != times {
		s.TB.Errorf("%q comes %d times, want %d, in:\n%s", words, got, times, s.Text())
	}
}

// Text returns all that the spy was told.
func (s *T) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *T) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *T) Log(args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(&s.text, args...)
}

func (s *T) Fail() { s.failed.Store(true) }

func (s *T) FailNow() {
	s.Fail()
	runtime.Goexit()
}

func (s *T) Error(args ...any) {
	s.Log(args...)
	s.Fail()
}

func (s *T) Fatal(args ...any) {
	s.Log(args...)
	s.FailNow()
}

func (s *T) Failed() bool                      { return s.failed.Load() }
func (s *T) Logf(format string, args ...any)   { s.Log(fmt.Sprintf(format, args...)) }
func (s *T) Errorf(format string, args ...any) { s.Error(fmt.Sprintf(format, args...)) }
func (s *T) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }
