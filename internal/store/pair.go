package store

import "math"

// A Pair is two numbers of PairBits bits each, in the low bits of a word. The bits
// above are the caller's: a [Set] ignores them, and a [Queue] keeps them.
//
//	 63    58 57          29 28           0
//	+--------+--------------+--------------+
//	| caller |     left     |    right     |
//	+--------+--------------+--------------+
type Pair uint64

// PairBits is the width of each half of a Pair.
const PairBits = 29

// MakePair joins two numbers.
func MakePair(left, right uint32) Pair { return Pair(left)<<PairBits | Pair(right) }

// Half returns the left number for 0 and the right for 1.
func (p Pair) Half(i int) uint32 { return uint32(p>>(PairBits*(1-i)&63)) & (1<<PairBits - 1) }

// A code is a pair in the form that a [Set] stores. No two pairs have the same code,
// so the code serves as both the hash and the key.
//
//	 63   59 58            32 31            0
//	+-------+----------------+---------------+
//	| shard |     point      |     tile      |
//	+-------+----------------+---------------+
//
// Think of all pairs as a plane that is cut into tiles of 2¹⁶ by 2¹⁶. The low half
// of a code says which tile the pair is in. It is a small number while the halves
// of the pair are small, so it takes few bits to store, and it is never 0. The high
// half says where in the tile the pair is, scrambled so that it looks random.
type code = uint64

const (
	shardBits = 5
	pointBits = 32 - shardBits
)

func shardOf(c code) uint64 { return c >> (64 - shardBits) }

func pointOf(c code) uint64 { return c << shardBits >> (64 - pointBits) }

func tileOf(c code) uint32 { return uint32(c) }

// encode sets the code of each pair.
func encode(pairs []Pair, codes []code) {
	codes = codes[:len(pairs)]
	for i, p := range pairs {
		left := uint32(p >> PairBits)
		right := uint32(p)
		tile := tileNumber(above16(left), above16(right))
		withinTile := left<<16 | right&0xffff
		// The tile goes in too, or the same spot of every tile would share a home.
		codes[i] = uint64(scramble(withinTile^tile*0x9e3779b9))<<32 | uint64(tile)
	}
}

// above16 returns the bits of a half from 16 up, and ignores any beyond PairBits.
func above16(half uint32) uint32 { return half << (32 - PairBits) >> (32 - PairBits + 16) }

// tileNumber numbers the tiles from 1 by Rosenberg and Strong's pairing, which
// fills a square shell by shell. Tiles near the corner so have small numbers:
//
//	         column 0  1  2
//	row 0           1  2  5
//	row 1           4  3  6
//	row 2           9  8  7
func tileNumber(row, column uint32) uint32 {
	shell := max(row, column)
	return shell*shell + shell + row - column + 1
}

// scramble maps 32-bit numbers one-to-one to numbers that look random. Each step
// can be undone: an xor with the number's own high bits, and a product with an odd
// number.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	return (x ^ x>>15) * 0x846ca68b
}

// decode returns the pair of a code.
func decode(c code) Pair {
	row, column := tileAt(tileOf(c))
	withinTile := unscramble(uint32(c>>32)) ^ tileOf(c)*0x9e3779b9
	return MakePair(row<<16|withinTile>>16, column<<16|withinTile&0xffff)
}

// tileAt undoes tileNumber.
func tileAt(number uint32) (row, column uint32) {
	shell := uint32(math.Sqrt(float64(number - 1)))
	along := number - 1 - shell*shell
	if along <= shell {
		return along, shell
	}
	return shell, 2*shell - along
}

// unscramble undoes scramble. Its factors are the inverses of those, modulo 2³².
func unscramble(x uint32) uint32 {
	x *= 0x43021123
	x = (x ^ x>>15 ^ x>>30) * 0x1d69e2a5
	return x ^ x>>16
}
