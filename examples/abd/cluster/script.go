package main

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/canvassmc/canvass/model"
)

// This file starts and kills the nodes.

// exercise has the clients do their operations. Server 1 is killed while they are at work, after a third of
// those. It is back for the last third, in which they cannot do without it.
func (c cluster) exercise() error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	defer time.AfterFunc(time.Minute, func() { fail(errors.New("the clients get no answer")) }).Stop()
	s := &script{cluster: c, ctx: ctx, fail: fail, returned: make(chan struct{}, clients*operations)}

	killFirst, killSecond, killThird := s.start(1), s.start(2), s.start(3)
	defer killThird()
	for id := range model.ID(clients) {
		triggers := make(chan string, operations)
		s.triggers = append(s.triggers, triggers)
		running.Go(func() { fail(c.client(ctx, servers+id+1, triggers, s.returned)) })
	}

	s.begin(2 * operations / 3)
	s.await(operations / 3)
	killFirst()
	s.say("server 1 is killed")
	s.await(operations / 3)
	time.Sleep(200 * time.Millisecond) // for the clients to notice, since they send nothing twice

	killFirst = s.start(1)
	defer killFirst()
	killSecond()
	s.say("server 1 is restarted, and server 2 is killed")
	s.begin(operations / 3)
	s.await(operations / 3)
	s.say(fmt.Sprint("all ", clients*operations, " operations have returned"))
	return context.Cause(ctx)
}

// A script does nothing more once its context has failed.
type script struct {
	cluster
	ctx      context.Context
	fail     context.CancelCauseFunc
	triggers []chan string
	returned chan struct{}
}

func (s *script) say(line string) {
	if s.ctx.Err() == nil {
		fmt.Println(line)
	}
}

// begin asks each client for so many operations.
func (s *script) begin(each int) {
	for _, triggers := range s.triggers {
		for range each {
			triggers <- "begin"
		}
	}
}

// await waits until so many for each client have returned.
func (s *script) await(each int) {
	for range each * clients {
		select {
		case <-s.returned:
		case <-s.ctx.Done():
		}
	}
}

// start runs a server in a new process, and returns once that is up.
func (s *script) start(id model.ID) (kill func()) {
	cmd, err := s.launch(id)
	if err != nil {
		s.fail(fmt.Errorf("starting server %d: %w", id, err))
		return func() {}
	}
	return func() {
		_ = cmd.Process.Kill() // it may be gone already
		_ = cmd.Wait()         // which only says that it was killed
	}
}

func (s *script) launch(id model.ID) (*exec.Cmd, error) {
	self, pathErr := os.Executable()
	description, jsonErr := json.Marshal(s.cluster)
	cmd := exec.CommandContext(s.ctx, self, "server", strconv.Itoa(int(id)), string(description))
	cmd.Stderr = os.Stderr
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(pathErr, jsonErr, inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_, err := bufio.NewReader(out).ReadString('\n')
	return cmd, err
}

// beServer is the process that launch starts. It prints a line when it is up, and ends with its parent.
func beServer(number, description string) error {
	var c cluster
	id, err := strconv.Atoi(number)
	if err := errors.Join(err, json.Unmarshal([]byte(description), &c)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	return c.serve(ctx, model.ID(id), sync.OnceFunc(func() { fmt.Println("up") }))
}
