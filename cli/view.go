package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/files"
	"github.com/canvassmc/canvass/trace"
)

func (a *app) viewCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "view FILE", Short: "Draw a trace as a page to step through, or as a chart", Args: cobra.ExactArgs(1),
		Example: "  " + a.name + " view bug.trace -o bug.html",
		RunE: func(_ *cobra.Command, args []string) error {
			name := strings.TrimSuffix(filepath.Base(args[0]), ".trace")
			return a.view(args[0], cmp.Or(output, name+".html"))
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write: .html for a page, .svg or .mmd (Mermaid) for a chart (default NAME.html)")
	return cmd
}

// drawings are the formats, by the extension of the file.
var drawings = map[string]func(*trace.Run) []byte{
	".html": (*trace.Run).HTML,
	".svg":  (*trace.Run).SVG,
	".mmd":  (*trace.Run).Mermaid,
}

func (a *app) view(path, output string) error {
	to, err := files.Locate(output)
	if err != nil {
		return err
	}
	draw := drawings[strings.ToLower(filepath.Ext(output))]
	if draw == nil && to.IsStream() {
		draw = (*trace.Run).HTML
	}
	if draw == nil {
		return fmt.Errorf("%s must end in .html, .svg or .mmd", output)
	}
	t, m, names, err := a.load(path)
	if err != nil {
		return err
	}
	run, failure := m.replay(t, names)
	if failure != nil {
		a.warn("%v", failure)
	}
	if run == nil {
		return replayStatus(failure)
	}
	if err := to.Write(draw(run)); err != nil {
		return err
	}
	// A stream may be standard output, where this line would become part of the page.
	if !to.IsStream() {
		a.say("wrote %s", output)
	}
	if errors.Is(failure, explore.ErrStale) {
		a.warn("Only the steps that apply are drawn.")
		return exitViolated
	}
	return nil
}
