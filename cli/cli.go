// Package cli is the canvass command, for any protocols:
//
//	func main() {
//		cli.Main(cli.Define("mine", "what it is", func(o *cli.Options) (cli.Model[Node, Msg], error) {
//			return cli.Model[Node, Msg]{System: New(o.N(3)), Properties: Properties}, nil
//		}))
//	}
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
)

// An exit is a status that needs no message.
type exit int

const (
	exitViolated   exit = 1
	exitBadInput   exit = 2
	exitIncomplete exit = 3
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func status(v explore.Verdict) error {
	switch v {
	case explore.Violated:
		return exitViolated
	case explore.Incomplete:
		return exitIncomplete
	default:
		return nil
	}
}

type app struct {
	name        string
	protocols   []Protocol
	out, errOut io.Writer
}

// Main runs the command line, and exits. The first protocol is the default.
func Main(first Protocol, others ...Protocol) {
	a := &app{
		name:      strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"),
		protocols: append([]Protocol{first}, others...),
		out:       os.Stdout, errOut: os.Stderr,
	}
	root := &cobra.Command{
		Use:   a.name,
		Short: "Check a message-passing protocol under every interleaving, or under many random ones",
		Long: "Check a message-passing protocol under every interleaving, or under many random ones.\n\n" +
			"Exit status: 0 holds or not found, 1 violated, 2 bad input, 3 incomplete.",
		SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(a.checkCommand(), a.fuzzCommand(), a.costCommand(), a.replayCommand(), a.viewCommand(), a.stepCommand(), a.listCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n\nThe flags of %s are:\n%s", err, cmd.CommandPath(), strings.TrimRight(cmd.Flags().FlagUsages(), "\n"))
	})
	err := root.Execute()
	code, silent := errors.AsType[exit](err)
	if err != nil && !silent {
		a.warn("%s: %v", a.name, err)
		code = exitBadInput
	}
	os.Exit(int(code))
}

func (a *app) say(format string, args ...any)  { _, _ = fmt.Fprintf(a.out, format+"\n", args...) }
func (a *app) warn(format string, args ...any) { _, _ = fmt.Fprintf(a.errOut, format+"\n", args...) }

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C kills the
// process, in case a handler never returns.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
