package shell

import (
	"slices"
	"strings"

	"omamori/internal/match"
)

// Syntax says how a program reads its options. Lists are separated by spaces.
type Syntax struct {
	// Valued lists the options that take a value: "-C -c --git-dir".
	Valued string
	// Attached lists the short options whose value is optional and so must be attached, as in sed -i.bak.
	Attached string
	// Long lists the other long options of a program that accepts abbreviations.
	Long string
	// StopAtOperand ends the options at the first operand, as wrappers do.
	StopAtOperand bool
	// Unbundled reads -name as the long option --name, as Go programs do.
	Unbundled bool
}

// Option is one option, unbundled and spelled in full.
type Option struct {
	Name  string
	Value Word
}

// Args is a command line after flag normalisation.
type Args struct {
	Options  []Option
	Operands []Word
	// Dashes is how many operands came before "--", or -1 if there was none.
	Dashes int
	// Loose is how many of the leading operands stand right after an option that took no value.
	// Each may be the value of an option that the Syntax does not list.
	Loose int
}

// Parse reads the words that follow a program's name.
func (s Syntax) Parse(words []Word) Args {
	args := Args{Dashes: -1}
	bareOption := -2 // the latest word that was an option with no value
	for i := 0; i < len(words); i++ {
		word, text := words[i], words[i].Text
		next := func() Word {
			if i++; i < len(words) {
				return words[i]
			}
			return Word{}
		}
		switch {
		case text == "--":
			args.Dashes = len(args.Operands)
			args.Operands = append(args.Operands, words[i+1:]...)
			return args
		case len(text) < 2 || text[0] != '-':
			if s.StopAtOperand {
				args.Operands = words[i:]
				return args
			}
			if bareOption == i-1 && args.Loose == len(args.Operands) {
				args.Loose++
			}
			args.Operands = append(args.Operands, word)
		case text[1] == '-' || s.Unbundled:
			name, value, attached := strings.Cut(text, "=")
			option := Option{Name: s.spell(name)}
			switch {
			case attached:
				option.Value = word.WithText(value)
			case match.Listed(s.Valued, option.Name):
				option.Value = next()
			default:
				bareOption = i
			}
			args.Options = append(args.Options, option)
		default:
			for at := 1; at < len(text); at++ {
				option := Option{Name: "-" + text[at:at+1]}
				if valued := match.Listed(s.Valued, option.Name); valued && at+1 == len(text) {
					option.Value = next()
				} else if valued || match.Listed(s.Attached, option.Name) {
					option.Value, at = word.WithText(text[at+1:]), len(text)
				} else if at+1 == len(text) {
					bareOption = i
				}
				args.Options = append(args.Options, option)
			}
		}
	}
	return args
}

// spell completes an abbreviation that fits exactly one long option.
func (s Syntax) spell(name string) string {
	if s.Unbundled && len(name) > 2 && name[1] != '-' {
		name = "-" + name
	}
	if s.Long == "" || match.Listed(s.Long, name) || match.Listed(s.Valued, name) {
		return name
	}
	found := name
	for _, list := range [...]string{s.Long, s.Valued} {
		for full := range strings.FieldsSeq(list) {
			if strings.HasPrefix(full, name) {
				if found != name {
					return name
				}
				found = full
			}
		}
	}
	return found
}

// Has reports whether any of the space-separated options was given.
func (a Args) Has(names string) bool { return a.Last(names) != nil }

// Only reports whether every option given is one of the space-separated names.
func (a Args) Only(names string) bool {
	return !slices.ContainsFunc(a.Options, func(option Option) bool { return !match.Listed(names, option.Name) })
}

// Last returns the last of the space-separated options that was given, or nil.
func (a Args) Last(names string) *Option {
	for i := range slices.Backward(a.Options) {
		if match.Listed(names, a.Options[i].Name) {
			return &a.Options[i]
		}
	}
	return nil
}

// Value returns the text of the last value given to any of the options.
func (a Args) Value(names string) string {
	if option := a.Last(names); option != nil {
		return option.Value.Text
	}
	return ""
}

// Values returns every value given to any of the options, in order.
func (a Args) Values(names string) []Word {
	var values []Word
	for _, option := range a.Options {
		if match.Listed(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Operand returns the text of the nth operand, or "".
func (a Args) Operand(n int) string {
	if n < len(a.Operands) {
		return a.Operands[n].Text
	}
	return ""
}
