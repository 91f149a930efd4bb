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
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Messages to elect a leader: n² against n log n", "nodes", "messages"
	p.Title.TextStyle.Font.Size, p.Title.Padding = 17, 10
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.Padding, p.Legend.ThumbnailWidth = true, true, 12, 3, 34
	p.Legend.YOffs, p.Legend.TextStyle.Font.Size = -16, 13
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Scale, axis.Label.TextStyle.Font.Size, axis.Tick.Label.Font.Size = plot.LogScale{}, 14, 12
	}
	var across, up plot.ConstantTicks
	for _, n := range sizes {
		across = append(across, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	for y := int64(10); y <= int64(bound(true, sizes[len(sizes)-1])); y *= 10 {
		up = append(up, plot.Tick{Value: float64(y), Label: humanize.Comma(y)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, up
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 225}, color.Gray{Y: 225}
	p.Add(grid)

	points := func(y func(i int) int) (xys plotter.XYs) {
		for i, n := range sizes {
			xys = append(xys, plotter.XY{X: float64(n), Y: float64(y(i))})
		}
		return xys
	}
	shapes := []vgdraw.GlyphDrawer{vgdraw.PyramidGlyph{}, vgdraw.CircleGlyph{}, vgdraw.BoxGlyph{}, vgdraw.RingGlyph{}}
	for k, s := range all {
		tone, formula := color.RGBA{R: 0, G: 114, B: 178, A: 255}, "4(n + n/2 + n/3 + …) + n−1"
		if s.trivial {
			tone, formula = color.RGBA{R: 194, G: 84, B: 0, A: 255}, "(2n+1)(n−1)"
		}
		if k == 0 || s.trivial != all[k-1].trivial {
			limit, err := plotter.NewLine(points(func(i int) int { return bound(s.trivial, sizes[i]) }))
			if err != nil {
				return err
			}
			limit.Color, limit.Width, limit.Dashes = tone, 1.2, []vg.Length{6, 4}
			p.Add(limit)
			p.Legend.Add(s.algorithm()+", bound "+formula, limit)
		}
		line, marks, err := plotter.NewLinePoints(points(func(i int) int { return s.messages[i].Median }))
		if err != nil {
			return err
		}
		line.Color, line.Width, marks.Color, marks.Radius, marks.Shape = tone, 1.5, tone, 4, shapes[k]
		p.Add(line, marks)
		p.Legend.Add(s.algorithm()+", "+s.name, line, marks)
	}
	p.X.Max, p.Y.Max = p.X.Max*1.1, p.Y.Max*1.3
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
