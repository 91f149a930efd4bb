// Plain searches one counter to a million as anyone would at first: breadth first, with a
// map from each state's text to its parent. It is the yardstick for that shape.
package main

import "fmt"

func main() {
	const top = 1_000_000
	states := [][]int{{0}}
	parents := map[string]int{fmt.Sprint(states[0]): -1}
	for i := 0; i < len(states); i++ {
		if states[i][0] == top {
			continue
		}
		next := []int{states[i][0] + 1}
		key := fmt.Sprint(next)
		if _, seen := parents[key]; !seen {
			parents[key] = i
			states = append(states, next)
		}
	}
	fmt.Printf(`{"states": %d}`, len(states))
}
