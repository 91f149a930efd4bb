package checkpoint

import "time"

// A Pace keeps saving to a small share of the time. As a search grows, its saves get further apart.
type Pace struct {
	last    time.Time
	bytes   int64   // that the search held then
	perByte float64 // nanoseconds, in the last save
}

const (
	share    = 24 // the time between saves is so many times that of the later one
	interval = time.Second
	// A search that grows about as fast as it can be written would never be due by its share. So it is
	// also due when it has grown so many times, which costs half as much again as its last save.
	growth = 3
)

// NewPace starts the clock.
func NewPace() *Pace { return &Pace{last: time.Now(), perByte: 1} }

// Due reports whether it is time to save a search that holds so many bytes. It is safe for concurrent use.
func (p *Pace) Due(bytes int64) bool {
	since, cost := time.Since(p.last), time.Duration(p.perByte*float64(bytes))
	hasGrown := bytes >= growth*p.bytes && since >= share*interval
	return since >= interval && (p.bytes == 0 || since >= share*cost || hasGrown)
}

// Time runs a save of a search that holds so many bytes.
func (p *Pace) Time(bytes int64, save func()) {
	start := time.Now()
	save()
	p.Restart(bytes)
	// One save can be ten times as quick as the next, so a quick one is not trusted.
	p.perByte = max(float64(time.Since(start))/float64(max(bytes, 1)), 1)
}

// Restart notes that a search of so many bytes has just been saved or resumed.
func (p *Pace) Restart(bytes int64) {
	p.last = time.Now()
	p.bytes = bytes
}
