package etcdraft_test

import (
	"testing"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

// Marshalling fills a message's caches. That must not make another state of it.
func TestProtobufMessagesAreOrdinaryValues(t *testing.T) {
	type context = model.Context[*pb.Message]
	sys := model.System[*pb.Message, *pb.Message]{
		Nodes: 1,
		Init: func(c *context, _ **pb.Message) {
			c.Send(1, &pb.Message{Term: new(uint64(1)), Entries: []*pb.Entry{{Data: []byte("x")}}})
		},
		Receive: func(_ *context, n **pb.Message, _ model.ID, m *pb.Message) { *n = m },
		Actions: []model.Action[*pb.Message, *pb.Message]{{
			Name: "marshal", When: func(_ model.ID, n *pb.Message) bool { return n.GetTerm() == 1 },
			Do: func(c *context, n **pb.Message) {
				if _, err := proto.Marshal(*n); err != nil {
					panic(err)
				}
				(*n).Term = new(uint64(2))
				c.Send(1, *n)
			},
		}, {
			Name: "clone", When: func(_ model.ID, n *pb.Message) bool { return n != nil },
			Do: func(_ *context, n **pb.Message) { *n = proto.CloneOf(*n) },
		}},
	}
	for _, sys.Ignore = range [][]string{nil, {"raftpb.*.state", "raftpb.*.sizeCache"}} {
		r, err := explore.Check(t.Context(), sys, explore.Options{NoReduce: true})
		if err != nil || r.Verdict != explore.Holds || r.States != 4 {
			t.Errorf("ignoring %q: %+v, %v; want 4 states", sys.Ignore, r, err)
		}
		if r, err := explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 20}); err != nil || r.Verdict != explore.NotFound {
			t.Errorf("ignoring %q, at random: %+v, %v", sys.Ignore, r, err)
		}
	}
}
