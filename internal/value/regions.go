package value

import (
	"cmp"
	"slices"
	"unsafe"
)

// A region is the memory behind a pointer, a slice or a map.
type region struct {
	at     unsafe.Pointer
	size   uintptr // for a slice, up to its capacity; for a map, 1
	length int     // of a slice; for a pointer, 1
	form   form    // of the reference
	plan   *plan   // of the elements; for a map, of the map
}

// regionAt returns what the reference at an address refers to.
func regionAt(p *plan, at unsafe.Pointer) region {
	switch p.form {
	case pointerForm:
		return pointee(p.elem, targetAt(at))
	case sliceForm:
		s := sliceAt(at)
		return region{at: s.data, size: uintptr(s.cap) * p.elem.size, length: s.len, form: sliceForm, plan: p.elem}
	default:
		return region{at: targetAt(at), size: 1, form: mapForm, plan: p}
	}
}

func pointee(p *plan, at unsafe.Pointer) region {
	return region{at: at, size: p.size, length: 1, form: pointerForm, plan: p}
}

func (r *region) start() uintptr { return uintptr(r.at) }
func (r *region) end() uintptr   { return uintptr(r.at) + r.size }

// empty reports whether the region has no contents, though it may have capacity.
func (r *region) empty() bool { return r.size == 0 || r.form == sliceForm && r.length == 0 }

func (r *region) overlaps(other *region) bool {
	return max(r.start(), other.start()) < min(r.end(), other.end())
}

// A regionList numbers the regions of a value in the order met. Number 0 is the
// value itself, which is called the root.
type regionList struct {
	all   []region
	index map[region]int // of those after the first fewRegions
	order []int          // scratch
}

// fewRegions is how many are faster to scan than to look up.
const fewRegions = 32

func (l *regionList) add(r region) int {
	number := len(l.all)
	l.all = append(l.all, r)
	if number >= fewRegions {
		if l.index == nil {
			l.index = map[region]int{}
		}
		l.index[r] = number
	}
	return number
}

func (l *regionList) find(r region) (number int, found bool) {
	for i := range l.all[:min(len(l.all), fewRegions)] {
		if l.all[i].at == r.at && l.all[i] == r {
			return i, true
		}
	}
	if len(l.all) > fewRegions {
		number, found = l.index[r]
	}
	return number, found
}

// truncate forgets all but the first n regions.
func (l *regionList) truncate(n int) {
	for i := max(n, fewRegions); i < len(l.all); i++ {
		delete(l.index, l.all[i])
	}
	l.all = l.all[:n]
}

func (l *regionList) anyOverlap() bool {
	const fewPairs = 8
	if len(l.all) <= fewPairs {
		return anyPairOverlaps(l.all)
	}
	l.order = byAddress(l.order[:0], l.all)
	for k := 1; k < len(l.order); k++ {
		if l.all[l.order[k-1]].overlaps(&l.all[l.order[k]]) {
			return true
		}
	}
	return false
}

func anyPairOverlaps(regions []region) bool {
	for i := range regions {
		for j := range i {
			if regions[i].overlaps(&regions[j]) {
				return true
			}
		}
	}
	return false
}

// byAddress appends the numbers of the regions that take up memory, by address. Of
// two that start together, the larger comes first.
func byAddress(order []int, regions []region) []int {
	for i := range regions {
		if regions[i].size > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &regions[i], &regions[j]
		return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(b.size, a.size))
	})
	return order
}

// A block is a stretch of memory that is covered by regions which overlap.
//
//	s[0:2:3]  |-------|...|
//	&s[1]         |---|
//	s[2:4:4]          |-------|
//	block     |---------------|
type block struct {
	lead    region // the largest of the regions that start where the block does
	size    uintptr
	members int // how many regions it has
	first   int // the lowest of their numbers
}

// A layout groups regions into blocks.
type layout struct {
	regions []region
	blocks  []block // by address
	blockOf []int   // for each region, an index in blocks, or noBlock if its size is 0
}

const noBlock = -1

func layOut(regions []region) layout {
	l := layout{regions: regions, blockOf: slices.Repeat([]int{noBlock}, len(regions))}
	var end uintptr
	for _, i := range byAddress(nil, regions) {
		r := &regions[i]
		if r.start() >= end {
			l.blocks = append(l.blocks, block{lead: *r, first: i})
		}
		end = max(end, r.end())
		b := &l.blocks[len(l.blocks)-1]
		b.size = end - b.lead.start()
		b.members++
		b.first = min(b.first, i)
		l.blockOf[i] = len(l.blocks) - 1
	}
	return l
}

// offset returns how far into its block a region starts.
func (l *layout) offset(number int) uintptr {
	return l.regions[number].start() - l.blocks[l.blockOf[number]].lead.start()
}

// blockAt returns the index of the block that holds an address, if one does.
func (l *layout) blockAt(at unsafe.Pointer) (int, bool) {
	return slices.BinarySearchFunc(l.blocks, uintptr(at), func(b block, address uintptr) int {
		switch {
		case b.lead.start() > address:
			return 1
		case b.lead.start()+b.size <= address:
			return -1
		}
		return 0
	})
}
