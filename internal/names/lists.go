package names

import (
	"strconv"
	"strings"
)

// List returns some numbers as in 3,1,3.
func List[T ~int](list []T) string {
	var items []string
	for _, n := range list {
		items = append(items, strconv.Itoa(int(n)))
	}
	return strings.Join(items, ",")
}

// ParseList reads what [List] writes, with any spacing.
func ParseList[T ~int](text string) ([]T, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var list []T
	for item := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		list = append(list, T(n))
	}
	return list, nil
}
