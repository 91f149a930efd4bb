package store

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestContainerRoomAllowsForOthers(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no groups": {nil, math.MaxInt64},
		"no limit":  {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, math.MaxInt64},
		"version 2": {map[string]string{
			"proc/self/cgroup":             "0::/\n",
			"sys/fs/cgroup/memory.max":     "1000\n",
			"sys/fs/cgroup/memory.current": "700\n",
			"sys/fs/cgroup/memory.stat":    "anon 550\ninactive_file 100\nactive_file 50\n",
		}, 450},
		"a tighter parent": {map[string]string{
			"proc/self/cgroup":                    "0::/pod/me\n",
			"sys/fs/cgroup/pod/me/memory.max":     "1000\n",
			"sys/fs/cgroup/pod/me/memory.current": "10\n",
			"sys/fs/cgroup/pod/memory.max":        "2000\n",
			"sys/fs/cgroup/pod/memory.current":    "1900\n",
		}, 100},
		"version 1, mounted at its own group": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/me\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "800\n",
			"sys/fs/cgroup/memory/memory.stat":           "total_inactive_file 100\n",
		}, 300},
	} {
		root := fstest.MapFS{}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerRoom(root); got != c.want {
			t.Errorf("%s: the room is %d, want %d", name, got, c.want)
		}
	}
}
