package harness

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachClaimMustBeJudgedBySomeCase(t *testing.T) {
	var tally Tally
	claims := []string{"safe", "ends", "elects"}
	tally.add(claims, []string{"ends", "elects"})
	tally.add(claims, []string{"ends"})
	tally.add([]string{"safe"}, nil)
	if err := tally.Incomplete(); !strings.Contains(fmt.Sprint(err), "after 3 cases: none could judge ends, because") {
		t.Errorf("with a claim that is never judged: %v", err)
	}
	tally.add(claims, []string{"elects"})
	if err := tally.Incomplete(); err != nil {
		t.Errorf("with each claim judged once: %v", err)
	}
}
