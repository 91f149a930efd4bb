// Package store holds the data of a search that is too big for Go's maps and
// slices. Its containers are exact, hold no pointers, and live off the Go heap once
// they are large. They draw on one budget, a [Memory], and return [ErrMemory] when
// that is spent.
//
// A search keeps its states in three containers, which all its goroutines use at
// once. It cuts a state in two, and an [Interner] gives each half an id. The two ids
// make a [Pair], which stands for the state from then on. A [Set] holds the pairs
// that have been visited, and a [Queue] those that are still to be expanded.
//
// What is learned about the steps goes in containers that have one writer and many
// readers, and take their memory from an [Arena]: an [Array], [Lists], [Strings] and
// a [Table]. [Groups] are built once and then only read.
//
// # Words
//
//   - A block is what one call of [Alloc] returns.
//   - A batch is the items of one call. The memory that they need is prefetched
//     together, so that their cache misses overlap.
//   - To intern a key is to give it an id: 0, 1, 2 and so on, in the order first seen.
//   - A slot is one place in a hash table, and is taken or free. The home of a key
//     is the slot where the search for it starts.
//   - An index is the hash table that finds an interned key.
//   - A shard is one of the parts of a Set, each of which has its own lock.
//   - A stamp is four bits of the depth at which a pair was added to a Set. When the
//     set is frozen, a note takes its place: a byte for the caller to use.
package store
