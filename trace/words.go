package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canvassmc/canvass/internal/value"
)

// split cuts a line into words, at spaces and commas, except in "1,3". A word is
// a Go string in double quotes, or else runs on through any brackets that it
// opens. A # where a word would start begins the comment, which includes it.
func split(line string) (words []string, comment string, err error) {
	for {
		line = strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
		if line == "" || line[0] == '#' {
			return words, line, nil
		}
		n, err := wordLength(line)
		if err != nil {
			return nil, "", err
		}
		w := line[:n]
		if w[0] == '"' {
			w, _ = strconv.Unquote(w) // wordLength has checked it
		}
		words = append(words, w)
		line = line[n:]
	}
}

// wordLength returns the number of bytes in the word that line starts with.
func wordLength(line string) (int, error) {
	depth := 0
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		switch {
		case r == '"':
			quoted, err := strconv.QuotedPrefix(line[i:])
			if err != nil {
				return 0, errors.New("a quoted word is not closed, or has a bad escape")
			}
			size = len(quoted)
			if i == 0 {
				return size, nil
			}
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth = max(depth-1, 0)
		case depth > 0:
		case unicode.IsSpace(r), r == ',' && !startsWithDigit(line[i+1:]):
			return i, nil
		}
		i += size
	}
	if depth > 0 {
		return 0, errors.New("a bracket is not closed")
	}
	return len(line), nil
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

// word returns s as it is if it reads back as one word, and otherwise quoted.
func word(s string) string {
	words, _, err := split(s)
	if err == nil && len(words) == 1 && words[0] == s && s == value.Printable(s) {
		return s
	}
	return strconv.Quote(s)
}

// cutPhrase returns the words after a phrase, and whether they began with it, in any
// letter case. If they did not, it returns them all.
func cutPhrase(words []string, phrase string) (rest []string, found bool) {
	keywords := strings.Fields(phrase)
	if len(words) < len(keywords) || !slices.EqualFunc(words[:len(keywords)], keywords, strings.EqualFold) {
		return words, false
	}
	return words[len(keywords):], true
}

// isPhrase reports whether the words are just those of a phrase, in any letter case.
func isPhrase(words []string, phrase string) bool {
	rest, found := cutPhrase(words, phrase)
	return found && len(rest) == 0
}

// number reads words that should be one number from low to high.
func number(words []string, low, high int) (int, error) {
	text := strings.Join(words, " ")
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%.40q is not a number from %d to %d", text, low, high)
	}
	return n, nil
}
