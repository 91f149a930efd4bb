package model

// A Network says how every link behaves. The zero Network is reliable FIFO.
type Network struct {
	// Unordered links deliver their messages in any order.
	Unordered bool
	// Lossy links may lose a message instead of delivering it.
	Lossy bool
	// Duplicating links may deliver a message any number of times. An unordered
	// one is a set, in which a delivered message stays. A FIFO one may deliver
	// copies of its first message before it moves on.
	Duplicating bool
}

// String returns words such as "fifo" or "unordered lossy".
func (n Network) String() string {
	s := "fifo"
	if n.Unordered {
		s = "unordered"
	}
	if n.Lossy {
		s += " lossy"
	}
	if n.Duplicating {
		s += " duplicating"
	}
	return s
}
