// Package steplog writes and reads the logs of deployed nodes.
//
// A log has one JSON object on each line. Each time that a node starts, it writes a header, and
// then a line for each step. A kill may cut the last of those short.
package steplog

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// version is that of the format.
const version = 1

type header struct {
	Version int    `json:"canvass_log"`
	System  string `json:"system"` // as a trace with no steps
}

// A Step is one that a node has taken.
type Step struct {
	Node model.ID `json:"node"`
	// Time is by the node's clock, in nanoseconds since 1970. It is later than that of the node's last step.
	Time int64 `json:"time"`
	Kind Kind  `json:"kind"`
	// Name is that of the action or the timer, or the full text of the message.
	Name string `json:"name,omitzero"`
	// From and Stamp tell the message from all others.
	From    model.ID      `json:"from,omitzero"`
	Stamp   int64         `json:"stamp,omitzero"`
	Choices []node.Choice `json:"picks,omitempty"`
	// Sends is the stamp of the first message that the step sends, if it sends any. The others follow it.
	Sends int64 `json:"sends"`
	// Saves says that the node was saved next, and Restored is the Time of the save that it has recovered from.
	Saves    bool  `json:"saves,omitzero"`
	Restored int64 `json:"restored,omitzero"`
	// Digest is [node.Machine.Digest].
	Digest string `json:"digest"`
}

// A Kind is a [model.Kind] that is written as a word.
type Kind model.Kind

var kindNames = []string{model.Start: "start", model.Act: "act", model.Deliver: "deliver", model.Fire: "fire", model.Recover: "recover"}

// MarshalText returns the word.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindNames[k]), nil }

// UnmarshalText reads it.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 || len(text) == 0 {
		return fmt.Errorf("%q is no kind of step", text)
	}
	*k = Kind(i)
	return nil
}

// Is reports whether the step is of some kind.
func (s *Step) Is(kind model.Kind) bool { return model.Kind(s.Kind) == kind }

// Begin writes a header. It starts a new line first, in case a kill has cut the last one short.
func Begin(log io.Writer, sys *node.System) error {
	system := sys.Header()
	return writeLine(log, "\n", header{version, string(system.Bytes())})
}

// Write writes a step, in one call of the log's Write.
func Write(log io.Writer, s Step) error { return writeLine(log, "", s) }

func writeLine[T any](log io.Writer, prefix string, contents T) error {
	line, err := json.Marshal(contents)
	if err == nil {
		_, err = log.Write(slices.Concat([]byte(prefix), line, []byte("\n")))
	}
	if err != nil {
		return fmt.Errorf("writing the log: %w", err)
	}
	return nil
}
