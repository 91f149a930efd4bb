// Cluster runs the quorum register for real, on loopback: three servers, each in a process of its own,
// and two clients. It kills a server and restarts it, and then checks the history that the clients saw.
//
// Its argument is a folder to make, for the logs and the trace.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/canvassmc/canvass/deploy/tcp"
	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

const (
	servers    = 3
	clients    = 2
	operations = 30 // of each client
)

func system() model.System[abd.Node, abd.Msg] {
	scripts := []string{strings.Repeat("wr", operations/2), strings.Repeat("rrw", operations/3)}
	sys := abd.New(abd.Config{Servers: servers, Scripts: scripts})
	sys.Name = "abd clients=" + strings.Join(scripts, ",") // as the canvass command knows it
	sys.Network = tcp.Network
	sys.Crashes = 1
	return sys
}

func main() {
	log.SetFlags(0)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1:
		err = demonstrate(args[0])
	case len(args) == 3 && args[0] == "server":
		err = beServer(args[1], args[2])
	default:
		err = errors.New("usage: cluster DIR")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func demonstrate(dir string) error {
	c, err := newCluster(dir)
	if err != nil {
		return err
	}
	if err := c.exercise(); err != nil {
		return err
	}
	return c.check()
}

// newCluster makes the folder, and finds a free port for each node.
func newCluster(dir string) (cluster, error) {
	c := cluster{Dir: dir, Addrs: map[model.ID]string{}}
	for id := range model.ID(servers + clients) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return c, err
		}
		defer listener.Close()
		c.Addrs[id+1] = listener.Addr().String()
	}
	return c, os.Mkdir(dir, 0o777)
}

// check merges the logs, and judges the run.
func (c cluster) check() error {
	var logs []string
	for id := range c.Addrs {
		logs = append(logs, c.file(id, ".log"))
	}
	sys, path := system(), filepath.Join(c.Dir, "run.trace")
	t, err := explore.Merge(sys, logs...)
	if err != nil {
		return err
	}
	run, err := explore.Replay(sys, t, abd.Linearizable)
	if err := errors.Join(err, t.Save(path)); err != nil {
		return err
	}
	fmt.Printf("%s is linearizable, and is saved in %s\n", run.Headline(), path)
	return nil
}
