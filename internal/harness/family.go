package harness

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A Family builds a system and its properties from each configuration. Its traces
// hold their configuration as JSON.
type Family[C, N, M any] func(C) (model.System[N, M], []properties.Property[N, M])

// GuardSaved replays the test's saved counterexamples. Those that the family cannot
// build are left for the test's other checks.
func (f Family[C, N, M]) GuardSaved(t testing.TB) {
	t.Helper()
	for _, saved := range SavedBy(t) {
		sys, props, err := f.systemOf(saved.Trace)
		if err != nil {
			saved.refuse(err)
		} else if saved.hasName(sys.Name) {
			Guard(t, saved, sys, props)
		}
	}
}

// systemOf builds the system of a trace. A panic on the way is an error.
func (f Family[C, N, M]) systemOf(tr *trace.Trace) (sys model.System[N, M], props []properties.Property[N, M], err error) {
	var config C
	if err := json.Unmarshal([]byte(tr.Config), &config); err != nil {
		return sys, nil, fmt.Errorf("its config is no %T: %w", config, err)
	}
	err = limit.Guard(func() error {
		sys, props = f(config)
		return nil
	})
	return sys, props, err
}

// shrink returns a shorter counterexample, with the same Config.
func shrink[N, M any](t testing.TB, sys model.System[N, M], props []properties.Property[N, M], found *trace.Trace) (*trace.Run, error) {
	ctx, cancel := Context(t)
	defer cancel()
	run, err := explore.Shrink(ctx, sys, found, props...)
	if err != nil {
		return nil, fmt.Errorf("the run could not be shrunk: %w", err)
	}
	run.Config = found.Config
	return run, nil
}

// encode returns a configuration as JSON, or "" if that would not give it back.
func encode[C any](config C) string {
	text, err := json.Marshal(config)
	if err != nil {
		return ""
	}
	var back C
	err = json.Unmarshal(text, &back)
	if err != nil || !sameConfig(back, config) {
		return ""
	}
	return string(text)
}

// sameConfig does not mind that an empty slice has become nil.
func sameConfig[C any](a, b C) bool {
	return reflect.DeepEqual(a, b) || fmt.Sprintf("%+v", a) == fmt.Sprintf("%+v", b)
}
