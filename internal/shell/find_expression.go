package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"omamori/internal/match"
)

// test is a node of find's expression, in the dialects of both BSD and GNU.
type test struct {
	name     string
	argument string
	operands []*test
	regexp   *regexp.Regexp

	argv    []Word // what an action runs; nil if it prints
	batched bool
	matches []Word
}

// truth is the result of a test that may not be decidable.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (s *search) parse(list []Word) {
	for ; len(list) > 0 && isOption(list[0]); list = list[1:] {
		text := list[0].Text
		if text == "-f" && len(list) > 1 {
			s.starts, list = append(s.starts, list[1]), list[1:]
		} else if strings.Trim(text, "-HLPEXdsxO0123") != "" {
			break
		}
		s.followStarts, s.followAll = s.followStarts || strings.Contains(text, "H"), s.followAll || strings.Contains(text, "L")
		s.extendedRegexp, s.depthFirst = s.extendedRegexp || strings.Contains(text, "E"), s.depthFirst || strings.Contains(text, "d")
	}
	for ; len(list) > 0 && !isOption(list[0]) && !match.Listed("( !", list[0].Text); list = list[1:] {
		s.starts = append(s.starts, list[0])
	}
	if len(s.starts) == 0 {
		s.starts = words(".")
	}
	s.expression = &test{name: ","}
	for s.rest = list; len(s.rest) > 0; s.take() {
		s.expression.operands = append(s.expression.operands, s.parseOr())
	}
	if len(s.actions) == 0 && !s.writesFiles {
		s.actions = []*test{{name: "-print"}}
		s.expression = &test{name: "-a", operands: []*test{s.expression, s.actions[0]}}
	}
}

func (s *search) take() string {
	if len(s.rest) == 0 {
		return ""
	}
	text := s.rest[0].Text
	s.rest = s.rest[1:]
	return text
}

func (s *search) at(texts string) bool { return len(s.rest) > 0 && match.Listed(texts, s.rest[0].Text) }

func (s *search) parseOr() *test {
	or := &test{name: "-o"}
	for {
		and := &test{name: "-a"}
		for len(s.rest) > 0 && !s.at("-o -or ) ,") {
			and.operands = append(and.operands, s.parsePrimary())
		}
		if or.operands = append(or.operands, and); !s.at("-o -or") {
			return or
		}
		s.selective = true
		s.take()
	}
}

func (s *search) parsePrimary() *test {
	s.r.enter()
	defer s.r.leave()
	t := &test{name: s.take()}
	switch t.name {
	case "!", "-not":
		s.selective = true
		return &test{name: "!", operands: []*test{s.parsePrimary()}}
	case "(":
		t = s.parseOr()
		s.take()
	case "-exec", "-execdir", "-ok", "-okdir":
		s.selective = true
		s.parseCommand(t)
	case "-delete":
		t.argv, t.batched, s.depthFirst = words("rm", "-d", "--", "{}"), true, true
		s.actions = append(s.actions, t)
	case "-printf":
		t.argument = s.take()
		fallthrough
	case "-print", "-print0", "-ls":
		s.actions = append(s.actions, t)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		s.writesFiles = true
		if len(s.rest) > 0 {
			s.c.Redirects = append(s.c.Redirects, Redirect{Path: s.rest[0]})
		}
		if s.take(); t.name == "-fprintf" {
			s.take()
		}
	case "-maxdepth", "-mindepth":
		if depth, err := strconv.Atoi(s.take()); err == nil && t.name == "-maxdepth" {
			s.maxDepth = depth
		} else if err == nil {
			s.minDepth = depth
		}
		t.name = "-true"
	case "-regextype":
		s.extendedRegexp, t.name = match.Listed("posix-extended posix-egrep egrep posix-awk", s.take()), "-true"
	case "-depth", "-d":
		if len(s.rest) > 0 && strings.Trim(s.rest[0].Text, "+-0123456789") == "" { // BSD's test of depth
			t.argument, s.selective = s.take(), true
		} else {
			s.depthFirst, t.name = true, "-true"
		}
	case "-follow":
		s.followAll, t.name = true, "-true"
	case "-a", "-and", "-xdev", "-mount", "-noleaf", "-ignore_readdir_race", "-nowarn":
		t.name = "-true"
	default:
		const bare = "-true -false -prune -empty -quit -readable -writable -executable -nouser -nogroup -daystart -acl -xattr -sparse"
		if strings.HasPrefix(t.name, "-") && !match.Listed(bare, t.name) && !s.at("-delete -exec -execdir") {
			t.argument = s.take()
		}
		s.selective = s.selective || t.name != "-type" || t.argument != "f"
	}
	return t
}

func (s *search) parseCommand(t *test) {
	end := 0
	for ; end < len(s.rest) && s.rest[end].Text != ";"; end++ {
		if t.batched = s.rest[end].Text == "+" && end > 0 && s.rest[end-1].Text == "{}"; t.batched {
			break
		}
	}
	if end > 0 {
		t.argv = slices.Clip(s.rest[:end])
		s.actions = append(s.actions, t)
	}
	s.rest = s.rest[min(end+1, len(s.rest)):]
}

// evaluate tests one file and notes it under each action that it may reach. sure says that t is certainly reached.
func (s *search) evaluate(t *test, e *entry, sure bool) truth {
	switch t.name {
	case "!":
		return yes - s.evaluate(t.operands[0], e, sure)
	case "-a", "-o", ",":
		s.r.spend(len(t.operands) / 8)
		result := truthOf(t.name != "-o")
		for _, operand := range t.operands {
			next := s.evaluate(operand, e, sure && result != maybe)
			switch t.name {
			case "-a":
				result = min(result, next)
			case "-o":
				result = max(result, next)
			default:
				result = next
			}
			if t.name == "-a" && result == no || t.name == "-o" && result == yes {
				break
			}
		}
		return result
	case "-delete", "-print", "-print0", "-printf", "-ls", "-exec", "-execdir", "-ok", "-okdir":
		s.r.spend(1)
		t.matches, s.inexact = append(t.matches, Word{Text: e.path}), s.inexact || !sure
		if t.argv != nil && !t.batched {
			return maybe
		}
		return yes
	case "-prune":
		e.pruned = e.pruned || sure
		return yes
	case "-quit":
		s.inexact = true
	}
	if !isKnown(t.argument) {
		return maybe
	}
	return s.examine(t, e)
}
