package inline

import (
	"slices"
	"strings"
)

// value is what is known of an expression. The zero value is unknown.
type value struct {
	// texts are the strings that it may be, as a loop variable may be several.
	texts   []string
	pattern bool
	isPath  bool // a pathlib or Pathname object
	secret  bool // it holds all of a secret variable
	items   []value
	isList  bool
	size    int // counts the items, and theirs
	// lists are those that it may be, as the variable of a loop over lists.
	lists  [][]value
	fields map[string]value
	// reference is the dotted name of a module, function or constant.
	reference string
	// receiver is the value whose method the reference names.
	receiver *value
	function *function
}

const maxTexts, maxTextBytes = 64, 16 << 10

func str(s string) value { return value{texts: []string{s}} }

// list keeps of a large list only the strings that its items may be.
func list(items []value) value {
	const maxSize = 256
	size := len(items)
	for _, item := range items {
		size += item.size
	}
	if size > maxSize {
		return anyOf(items...)
	}
	return value{items: items, isList: true, size: size}
}

func listOf(texts []string) value {
	items := make([]value, len(texts))
	for i, text := range texts {
		items[i] = str(text)
	}
	return list(items)
}

func (v value) strings() []string {
	if len(v.texts) == 0 {
		return []string{Unknown}
	}
	return v.texts
}

func (v value) first() string { return v.strings()[0] }

func (v value) each(change func(string) string) value {
	changed := value{pattern: v.pattern, isPath: v.isPath, secret: v.secret}
	for _, s := range v.strings() {
		changed.texts = append(changed.texts, change(s))
	}
	return changed
}

// anyOf is a value that may be any of several.
func anyOf(values ...value) value {
	var all value
	for _, v := range values {
		if v.isList {
			for _, item := range v.items {
				if item.isList && len(all.lists) < maxTexts {
					all.lists = append(all.lists, item.items)
				}
			}
			v = anyOf(v.items...)
		}
		all.texts = append(all.texts, v.strings()...)
		all.pattern, all.isPath, all.secret = all.pattern || v.pattern, all.isPath || v.isPath, all.secret || v.secret
		if len(all.texts) > maxTexts {
			all.texts = append(all.texts[:maxTexts], Unknown)
			break
		}
	}
	all.texts = slices.Compact(all.texts)
	return all
}

// combine applies join to every pair of the strings that two values may be.
func combine(a, b value, join func(a, b string) string) value {
	result := value{pattern: a.pattern || b.pattern, isPath: a.isPath, secret: a.secret || b.secret}
	for _, left := range a.strings() {
		for _, right := range b.strings() {
			if len(result.texts) == maxTexts || len(left)+len(right) > maxTextBytes {
				result.texts = append(result.texts, Unknown)
				return result
			}
			result.texts = append(result.texts, join(left, right))
		}
	}
	return result
}

func concat(a, b value) value {
	if a.isList && len(a.items)+len(b.items) <= maxTexts {
		if !b.isList {
			b.items = []value{{}}
		}
		return list(slices.Concat(a.items, b.items))
	}
	return combine(a, b, func(a, b string) string { return a + b })
}

// joinPaths joins path components. With restart set, an absolute one discards those before it.
func joinPaths(parts []value, restart bool) value {
	if len(parts) == 0 {
		return str(".")
	}
	path := parts[0].each(func(s string) string { return s })
	for _, part := range parts[1:] {
		path = combine(path, part, func(a, b string) string {
			if a == "" || restart && strings.HasPrefix(b, "/") {
				return b
			} else if b == Unknown && strings.HasSuffix(a, "/"+Unknown) {
				return a
			}
			return strings.TrimSuffix(a, "/") + "/" + strings.TrimPrefix(b, "/")
		})
	}
	return path
}

func joinItems(items, separator value) value {
	if len(items.items) == 0 || len(items.items) > maxTexts {
		return value{}
	}
	joined := anyOf(items.items[0])
	for _, item := range items.items[1:] {
		joined = concat(concat(joined, separator), item)
	}
	return joined
}

func asPath(v value) value {
	v.isPath = true
	return v
}

func asPattern(v value) value {
	v = anyOf(v)
	v.pattern = true
	return v
}

// fill puts values in place of the first marks in a format string.
func fill(format value, mark string, values []value) value {
	for _, v := range values {
		format = combine(format, v, func(a, b string) string { return strings.Replace(a, mark, b, 1) })
	}
	return format.each(func(s string) string {
		if at := strings.Index(s, mark[:1]); at >= 0 {
			return s[:at] + Unknown
		}
		return s
	})
}

func (v value) words() []Word {
	var words []Word
	for _, s := range anyOf(v).strings() {
		words = append(words, Word{s, v.pattern || slices.ContainsFunc(v.items, func(item value) bool { return item.pattern })})
	}
	return words
}

// arguments are what a call is given. Keywords and the fields of an options object are alike.
type arguments struct {
	values []value
	named  map[string]value
}

// at returns the argument in a position, or the one with any of the names.
func (a arguments) at(position int, names ...string) value {
	for _, name := range names {
		if v, ok := a.named[name]; ok {
			return v
		}
	}
	if position >= 0 && position < len(a.values) {
		return a.values[position]
	}
	return value{}
}

// enabled reports whether an option is given and may be true.
func (a arguments) enabled(name string) bool {
	v, ok := a.named[name]
	return ok && !strings.EqualFold(v.reference, "false")
}
