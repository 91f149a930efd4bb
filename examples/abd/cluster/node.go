package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/deploy/tcp"
	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/model"
)

// This file runs one node. It is all that a real service would need.

type (
	config = deploy.Config[abd.Node, abd.Msg]
	saved  = deploy.Saved[abd.Node]
)

// A cluster is what every node knows.
type cluster struct {
	Dir   string // for logs and saved nodes
	Addrs map[model.ID]string
}

func (c cluster) file(id model.ID, extension string) string {
	return filepath.Join(c.Dir, fmt.Sprint("node-", id, extension))
}

// run runs a node over TCP, with a log, until ctx is done.
func (c cluster) run(ctx context.Context, cfg config) error {
	log, err := os.OpenFile(c.file(cfg.Self, ".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	quiet := slog.New(slog.DiscardHandler) // connections are meant to break here
	transport, err := tcp.Listen[abd.Msg](tcp.Config{Self: cfg.Self, Addrs: c.Addrs, Logger: quiet})
	if err != nil {
		return err
	}
	defer transport.Close()
	cfg.System = system()
	cfg.Transport = transport
	cfg.Log = log
	return deploy.Run(ctx, cfg)
}

// serve runs a server, from what it has saved if it has run before. It calls up once the server has started.
func (c cluster) serve(ctx context.Context, id model.ID, up func()) error {
	path := c.file(id, ".json")
	before, err := load(path)
	if err != nil {
		return err
	}
	return c.run(ctx, config{
		Self:   id,
		Before: before,
		Save: func(s saved) error {
			data, err := json.Marshal(s)
			if err != nil {
				return err
			}
			return atomic.WriteFile(path, bytes.NewReader(data))
		},
		Stepped: func(abd.Node, []any) { up() },
	})
}

// load returns nil if nothing has been saved.
func load(path string) (before *saved, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &before)
	}
	return before, err
}

// client runs one that begins an operation for each trigger, and signals when that has returned.
func (c cluster) client(ctx context.Context, id model.ID, triggers <-chan string, returned chan<- struct{}) error {
	return c.run(ctx, config{
		Self:     id,
		Triggers: triggers,
		Stepped: func(n abd.Node, records []any) {
			if n.Phase == abd.Idle && len(records) > 0 {
				returned <- struct{}{}
			}
		},
	})
}
