package trace_test

import (
	"fmt"
	"log"

	"github.com/canvassmc/canvass/trace"
)

func ExampleParse() {
	t, err := trace.Parse("ping.trace", []byte(`canvass trace 1
nodes 2
expect end
1 does ping
2 gets Ping from 1
end`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.System())
	fmt.Println(t.Steps[1].Node, "handles", t.Steps[1].Name)
	// Output:
	// 2 nodes, fifo links
	// 2 handles Ping
}
