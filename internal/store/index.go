package store

import (
	"math/bits"
	"sync/atomic"
)

// An index finds keys that are stored elsewhere. It is a hash table with linear
// probing, which maps the hash of a key to a ref: a number that tells the owner of
// the index where the key is. Hashes collide, so the index only offers candidates,
// and the owner compares the keys.
//
// A slot holds ref+1 in the bits of refMask. The bits that are left over hold a
// tag, which is the same bits of the hash, and rules out most other keys without a
// look at them. With refMask 0xfff, the ref 0x29 of a hash that ends in 0xabcde777
// is stored as
//
//	   tag    ref+1
//	+-------+-----+
//	| abcde | 02a |
//	+-------+-----+
//
// One goroutine may call set while others look up.
type index struct {
	slots   []uint32 // 0 where free; at least one is free, so every probe ends
	refMask uint32   // low bits, enough for any ref+1
}

// absent is the ref of a key that is not in an index.
const absent = ^uint32(0)

// noSlots is the one free slot of every index that has no memory. It is never set.
var noSlots = make([]uint32, 1)

// emptyIndex returns an index that finds nothing and has no room.
func emptyIndex() index { return index{slots: noSlots} }

// newIndex returns an index of at least so many slots, for refs below refLimit.
func newIndex(mem *Memory, slots int, refLimit uint32) (index, error) {
	block, err := Alloc[uint32](mem, slots)
	if err != nil {
		return emptyIndex(), err
	}
	return index{slots: block, refMask: 1<<bits.Len32(refLimit) - 1}, nil
}

// free releases the slots, and leaves the index empty.
func (x *index) free(mem *Memory) {
	if x.refMask != 0 {
		Free(mem, x.slots)
	}
	*x = emptyIndex()
}

// goldenRatio is 2⁶⁴ divided by the golden ratio. Multiplying by it spreads small
// differences over the high bits of a word.
const goldenRatio = 0x9e3779b97f4a7c15

// homeOf returns the slot, among so many, at which the probe for a hash starts. It
// reads the high half of the hash as a fraction, which needs no division: among
// 1,000 slots, a hash that starts with 0x40000000, or a quarter, is at home in 250.
func homeOf(hash uint64, slots int) uint32 { return uint32((hash >> 32) * uint64(slots) >> 32) }

// wrap returns at, or the first slot if at is past the last of so many.
func wrap(at uint32, slots int) uint32 {
	if uint(at) >= uint(slots) {
		return 0
	}
	return at
}

// probe returns the first candidate for a hash from a slot on, and the slot that it
// is in. If a free slot comes first, it returns absent and that slot.
func (x index) probe(at uint32, hash uint64) (ref, slot uint32) {
	for ; ; at++ {
		at = wrap(at, len(x.slots))
		content := atomic.LoadUint32(&x.slots[at])
		sameTag := content^uint32(hash) <= x.refMask
		if sameTag || content == 0 {
			return content&x.refMask - 1, at
		}
	}
}

// probeAll sets each ref to the first candidate for a hash, given its home.
func (x index) probeAll(hashes []uint64, homes, refs []uint32) {
	homes = homes[:len(hashes)]
	refs = refs[:len(hashes)]
	for i, hash := range hashes {
		// Whether the home is another key's is a toss-up, so a branch on it
		// would often be mispredicted.
		at := homes[i]
		at += x.hasOtherTag(atomic.LoadUint32(&x.slots[at]), hash)
		refs[i], _ = x.probe(at, hash)
	}
}

// hasOtherTag returns 1 if the content of a slot has a tag that is not the hash's,
// and 0 if it has the same tag or is free. It does not branch: each of the two
// questions is a subtraction that goes below zero, and so sets bit 63, for yes.
//
// With refMask 0xfff, the content 0xabcde02a and a hash that ends in 0xabcdf777
// differ by 0x175d. Both 0xfff-0x175d and 0-0xabcde02a are negative, which gives 1.
func (x index) hasOtherTag(content uint32, hash uint64) uint32 {
	tagDiffers := uint64(x.refMask) - uint64(content^uint32(hash))
	taken := -uint64(content)
	return uint32((tagDiffers & taken) >> 63)
}

// content returns what a slot holds for a ref and the hash of its key.
func (x index) content(hash uint64, ref uint32) uint32 { return uint32(hash)&^x.refMask | (ref + 1) }

// set fills the free slot at which a probe for the hash ended. The key must be in
// place already, since readers may follow the ref at once.
func (x index) set(slot uint32, hash uint64, ref uint32) {
	atomic.StoreUint32(&x.slots[slot], x.content(hash, ref))
}

// refill adds a key that is known to be new to an index that nobody reads yet.
func (x index) refill(home uint32, hash uint64, ref uint32) {
	at := home
	for x.slots[at] != 0 {
		at = wrap(at+1, len(x.slots))
	}
	x.slots[at] = x.content(hash, ref)
}
