package store

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A controller says where one version of Linux's control groups keeps its figures.
type controller struct {
	name         string // as /proc/self/cgroup lists it
	mount        string
	limit, usage string
	cache        []string // the lines of memory.stat for files that the kernel can drop
}

var controllers = []controller{
	{"", "sys/fs/cgroup", "memory.max", "memory.current", []string{"inactive_file", "active_file"}},
	{"memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", []string{"total_inactive_file", "total_active_file"}},
}

// containerRoom returns the bytes that are left in the tightest control group that
// holds this process, after what all its processes use. root is the file system.
func containerRoom(root fs.FS) int64 {
	room := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // other systems have none
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for _, c := range controllers {
			if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), c.name) {
				room = min(room, c.roomAbove(root, path.Join("/", fields[2])))
			}
		}
	}
	return room
}

// roomAbove returns the least room in a group and the groups that hold it.
func (c controller) roomAbove(root fs.FS, group string) int64 {
	room := c.room(root, path.Join(c.mount, group))
	if group == "/" {
		return room
	}
	return min(room, c.roomAbove(root, path.Dir(group)))
}

func (c controller) room(root fs.FS, dir string) int64 {
	read := func(file string) string {
		text, _ := fs.ReadFile(root, path.Join(dir, file))
		return strings.TrimSpace(string(text))
	}
	limit, err := strconv.ParseInt(read(c.limit), 10, 64)
	if err != nil {
		return math.MaxInt64 // the group is hidden from us, or its limit is "max"
	}
	used, _ := strconv.ParseInt(read(c.usage), 10, 64)
	for line := range strings.Lines(read("memory.stat")) {
		name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains(c.cache, name) {
			cached, _ := strconv.ParseInt(figure, 10, 64)
			used -= cached
		}
	}
	return max(limit-max(used, 0), 0)
}
