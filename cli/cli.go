// Package cli is the canvass command, for any protocols:
//
//	func main() {
//		cli.Main(cli.Define("mine", "what it is", func(o *cli.Options) (cli.Model[Node, Msg], error) {
//			return cli.Model[Node, Msg]{System: New(o.N(3)), Properties: Properties}, nil
//		}))
//	}
package cli

import (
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
	"github.com/canvassmc/canvass/internal/mpi"
	"github.com/canvassmc/canvass/internal/ranks"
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
	name      string
	protocols []Protocol
	out       *output
	errOut    io.Writer
	team      *ranks.Team // or nil

	// settings holds, for each command that takes a protocol, what its flags say of it.
	settings map[*cobra.Command]*settings
}

// Main runs the command line, and exits. The first protocol is the default.
func Main(first Protocol, others ...Protocol) {
	// A pipe that nobody reads then fails like any other output, and does not kill
	// the process before it has saved its trace.
	signal.Ignore(syscall.SIGPIPE)
	a := &app{
		name:      strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"),
		protocols: append([]Protocol{first}, others...),
		out:       &output{to: os.Stdout},
		errOut:    os.Stderr,
		settings:  map[*cobra.Command]*settings{},
	}
	if job := mpi.Join(); job != nil {
		os.Exit(int(a.runAsRank(job, os.Args[1:])))
	}
	os.Exit(int(a.run(os.Args[1:])))
}

func (a *app) run(args []string) exit {
	if mpi.Launched() && !mpi.Built {
		a.warn("%s: this binary was built without -tags mpi, so each process works alone", a.name)
	}
	return a.report(a.execute(args))
}

func (a *app) execute(args []string) error {
	root := a.rootCommand()
	a.addOptionFlags(root, args)
	return root.Execute()
}

// report returns the status of a command that has ended with err, and prints that if it must.
func (a *app) report(err error) exit {
	code, silent := errors.AsType[exit](err)
	if err != nil && !silent && !errors.Is(err, a.out.err) {
		a.warn("%s: %v", a.name, err)
		code = exitBadInput
	}
	if a.out.err != nil {
		a.warn("%s: the report could not be written: %v", a.name, a.out.err)
		code = exitBadInput
	}
	return code
}

func (a *app) rootCommand() *cobra.Command {
	const short = "Check a message-passing protocol under every interleaving, or under many random ones"
	root := &cobra.Command{
		Use:               a.name,
		Short:             short,
		Long:              short + ".\n\nExit status: 0 holds or not found, 1 violated, 2 bad input or failed output, 3 incomplete.",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	cobra.EnableCommandSorting = false
	root.SetOut(a.out)
	root.AddCommand(a.checkCommand(), a.fuzzCommand(), a.costCommand())
	if a.team.Leads() {
		root.AddCommand(a.replayCommand(), a.viewCommand(), a.mergeCommand(), a.stepCommand(), a.listCommand())
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		usages := strings.TrimRight(cmd.Flags().FlagUsages(), "\n")
		return fmt.Errorf("%w\n\nThe flags of %s are:\n%s", err, cmd.CommandPath(), usages)
	})
	return root
}

// An output remembers the first write that failed, so that the commands can print
// without checking each line.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(data []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.to.Write(data)
	}
	return n, o.err
}

func (a *app) say(format string, args ...any)  { _, _ = fmt.Fprintf(a.out, format+"\n", args...) }
func (a *app) warn(format string, args ...any) { _, _ = fmt.Fprintf(a.errOut, format+"\n", args...) }
