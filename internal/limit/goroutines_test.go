package limit_test

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/canvassmc/canvass/internal/limit"
)

func TestOneWorkerThatFailsStopsTheRest(t *testing.T) {
	for want, fail := range map[string]func(){
		"panic: planted":        func() { panic("planted") },
		"stopped its goroutine": runtime.Goexit,
	} {
		var quit atomic.Bool
		err := limit.Parallel(4, &quit, func(worker int) error {
			if worker == 2 {
				fail()
			}
			for !quit.Load() {
				runtime.Gosched()
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestStuckWorkIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		release := make(chan struct{})
		defer close(release)
		stuck, err := limit.Supervise(ctx, func() string { return "the guard" }, func() error {
			cancel()
			<-release
			return nil
		})
		if err != nil || !strings.HasSuffix(stuck, "the guard has not returned") {
			t.Errorf("got %q and %v", stuck, err)
		}
	})
}
