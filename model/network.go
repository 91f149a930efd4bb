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
	// FairLoss links are Lossy, but do not lose every copy of a message that is sent on
	// them again and again.
	FairLoss bool `json:",omitzero"`
	// Resetting links are emptied when the node at either end crashes. Nothing that was sent
	// to a node or by it before then arrives, nor anything that is sent to it while it is down.
	Resetting bool `json:",omitzero"`
}

// String returns words such as "fifo" or "unordered lossy".
func (n Network) String() string {
	s := "fifo"
	if n.Unordered {
		s = "unordered"
	}
	if n.FairLoss {
		s += " fair-lossy"
	} else if n.Lossy {
		s += " lossy"
	}
	if n.Duplicating {
		s += " duplicating"
	}
	if n.Resetting {
		s += " resetting"
	}
	return s
}
