package lts

// A Numbering has, for each number that one process gives something, the number that another gives it.
type Numbering []uint32

// Set makes one entry, and leaves any that it skips as [None].
func (n *Numbering) Set(from, to uint32) {
	for int(from) >= len(*n) {
		*n = append(*n, None)
	}
	(*n)[from] = to
}

// Numberings have one for each slot of a state, or an empty one where both processes number alike.
type Numberings []Numbering

// Of translates the value of a slot. It returns [None] if there is no entry.
func (all Numberings) Of(slot int, value uint32) uint32 {
	switch {
	case slot >= len(all) || len(all[slot]) == 0:
		return value
	case int64(value) >= int64(len(all[slot])):
		return None
	}
	return all[slot][value]
}

// Translate does so in place for some rows, each of which is so wide and begins with the slots of a
// state. Every value must have its entry.
func (all Numberings) Translate(rows []uint32, width int) {
	for slot, numbering := range all {
		for at := slot; at < len(rows) && len(numbering) > 0; at += width {
			rows[at] = numbering[rows[at]]
		}
	}
}
