package main

import (
	"bytes"
	"image/color"
	"os"
	"strconv"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

func draw(sizes []int, all []*series, path string) error {
	p := newPlot(sizes)
	shapes := []vgdraw.GlyphDrawer{vgdraw.PyramidGlyph{}, vgdraw.CircleGlyph{}, vgdraw.BoxGlyph{}, vgdraw.RingGlyph{}}
	for k, s := range all {
		firstOfAlgorithm := k == 0 || s.trivial != all[k-1].trivial
		if firstOfAlgorithm {
			if err := addBound(p, sizes, s); err != nil {
				return err
			}
		}
		if err := addMedians(p, sizes, s, shapes[k]); err != nil {
			return err
		}
	}
	// The last marks need room beyond their centres.
	p.X.Max *= 1.1
	p.Y.Max *= 1.3
	return save(p, path)
}

// newPlot returns the title, the axes and the grid.
func newPlot(sizes []int) *plot.Plot {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	p := plot.New()
	p.Title.Text = "Messages to elect a leader: n² against n log n"
	p.Title.TextStyle.Font.Size = 17
	p.Title.Padding = 10

	p.Legend.Top = true
	p.Legend.Left = true
	p.Legend.XOffs = 12
	p.Legend.YOffs = -16
	p.Legend.Padding = 3
	p.Legend.ThumbnailWidth = 34
	p.Legend.TextStyle.Font.Size = 13

	var across, up plot.ConstantTicks
	for _, n := range sizes {
		across = append(across, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	for y := int64(10); y <= int64(bound(true, sizes[len(sizes)-1])); y *= 10 {
		up = append(up, plot.Tick{Value: float64(y), Label: humanize.Comma(y)})
	}
	setAxis(&p.X, "nodes", across)
	setAxis(&p.Y, "messages", up)

	grid := plotter.NewGrid()
	grid.Vertical.Color = color.Gray{Y: 225}
	grid.Horizontal.Color = grid.Vertical.Color
	p.Add(grid)
	return p
}

func setAxis(axis *plot.Axis, label string, ticks plot.ConstantTicks) {
	axis.Scale = plot.LogScale{}
	axis.Label.Text = label
	axis.Label.TextStyle.Font.Size = 14
	axis.Tick.Marker = ticks
	axis.Tick.Label.Font.Size = 12
}

func (s *series) tone() color.Color {
	if s.trivial {
		return color.RGBA{R: 194, G: 84, B: 0, A: 255}
	}
	return color.RGBA{R: 0, G: 114, B: 178, A: 255}
}

// points returns y(i) against sizes[i].
func points(sizes []int, y func(i int) int) (xys plotter.XYs) {
	for i, n := range sizes {
		xys = append(xys, plotter.XY{X: float64(n), Y: float64(y(i))})
	}
	return xys
}

func addBound(p *plot.Plot, sizes []int, s *series) error {
	line, err := plotter.NewLine(points(sizes, func(i int) int { return bound(s.trivial, sizes[i]) }))
	if err != nil {
		return err
	}
	line.Color = s.tone()
	line.Width = 1.2
	line.Dashes = []vg.Length{6, 4}
	formula := "4(n + n/2 + n/3 + …) + n−1"
	if s.trivial {
		formula = "(2n+1)(n−1)"
	}
	p.Add(line)
	p.Legend.Add(s.algorithm()+", bound "+formula, line)
	return nil
}

func addMedians(p *plot.Plot, sizes []int, s *series, shape vgdraw.GlyphDrawer) error {
	line, marks, err := plotter.NewLinePoints(points(sizes, func(i int) int { return s.messages[i].Median }))
	if err != nil {
		return err
	}
	line.Color = s.tone()
	line.Width = 1.5
	marks.GlyphStyle = vgdraw.GlyphStyle{Color: s.tone(), Radius: 4, Shape: shape}
	p.Add(line, marks)
	p.Legend.Add(s.algorithm()+", "+s.name, line, marks)
	return nil
}

// save writes the plot as SVG, on white so that it can be read on a dark page.
func save(p *plot.Plot, path string) error {
	const margin = 14
	canvas := vgsvg.New(25*vg.Centimeter, 16*vg.Centimeter)
	whole := vgdraw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(vgdraw.Crop(whole, margin, -margin, margin, -margin))
	var b bytes.Buffer
	if _, err := canvas.WriteTo(&b); err != nil {
		return err
	}
	return os.WriteFile(path, b.Bytes(), 0o666)
}
