package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAdversariesShowTheGrowth(t *testing.T) {
	all, err := measure([]int{16, 128})
	if err != nil {
		t.Fatal(err)
	}
	growth := func(s *series) int { return s.messages[1].Most / s.messages[0].Most }
	relay, tournament, random := all[0], all[2], all[3]
	if growth(relay) < 50 || growth(tournament) < 10 || growth(tournament) > 16 || tournament.messages[1].Most <= random.messages[1].Most {
		t.Errorf("eight times the nodes give %v, %v and %v", relay.messages, tournament.messages, random.messages)
	}
}

func TestItWritesBothFiles(t *testing.T) {
	dir := t.TempDir()
	if err := run(12, dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"growth.csv": "\nCompleteElect,random,12,15,", "growth.svg": "CompleteElect, bound"} {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}
