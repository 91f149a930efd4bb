package deploy_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/deploy/tcp"
	"github.com/canvassmc/canvass/examples/echo"
	"github.com/canvassmc/canvass/model"
)

// This runs node 1 of two until Ctrl-C.
func ExampleRun() {
	const self = 1
	addrs := map[model.ID]string{1: "127.0.0.1:7001", 2: "127.0.0.1:7002"}
	transport, err := tcp.Listen[echo.Wave](tcp.Config{Self: self, Addrs: addrs})
	if err != nil {
		log.Fatal(err)
	}
	defer transport.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err = deploy.Run(ctx, deploy.Config[echo.Node, echo.Wave]{System: echo.New(2, false), Self: self, Transport: transport})
	if err != nil {
		log.Print(err)
	}
}
