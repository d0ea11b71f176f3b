package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

// Condition matches a command by its subcommand and flags. Asking for help or
// for a dry run never matches.
//
// Its fields hold forms, separated by commas. A form is a series of terms:
//
//	word        the next operand, in lower case though any case fits; * stands for any text
//	...         any number of operands
//	$           no further operand
//	-f          the option is given, wherever it stands, and not as -f=false
//	--to=word   the option is given that value; it must be in the rule's Syntax.Valued
//	!-f         the option is not given
//
// A term may hold alternatives, as in "rm|remove" or "-f|--force".
// Operands after the last term do not matter.
type Condition struct {
	Forms  string // one of these must fit; empty fits nothing
	Unless string // and none of these
	// Except finds the harmless cases that forms cannot describe.
	Except func(*Call) bool
}

func (when *Condition) holds(c *Call) bool {
	for line := range c.readings {
		if line.is(when.Unless) || line.rehearses() {
			return false
		}
		if line.is(when.Forms) {
			return when.Except == nil || !when.Except(line)
		}
	}
	return false
}

// readings yields the call, and then the call without each leading operand that may be an
// unlisted option's value. No list of a tool's global options stays complete.
func (c *Call) readings(yield func(*Call) bool) {
	const most = 8
	line := c
	for skipped := 0; yield(line) && skipped < min(c.Loose, len(c.Operands)-1, most); skipped++ {
		if match.Listed(readingVerbs+" "+runningVerbs, line.Operand(0)) {
			return
		}
		shifted := *line
		shifted.Operands = line.Operands[1:]
		line = &shifted
	}
}

// mayBe reports whether any reading of the command fits one of the forms.
func (c *Call) mayBe(forms string) bool {
	for line := range c.readings {
		if line.is(forms) {
			return true
		}
	}
	return false
}

// is reports whether the command fits any of the forms.
func (c *Call) is(forms string) bool {
	for form := range strings.SplitSeq(forms, ",") {
		if form = strings.TrimSpace(form); form != "" && c.fits(form, c.Operands) {
			return true
		}
	}
	return false
}

func (c *Call) fits(form string, operands []shell.Word) bool {
	// Only the latest "..." is ever tried again, which keeps the cost linear.
	var retryForm string
	var retryOperands []shell.Word
	for form != "" {
		var term string
		term, form, _ = strings.Cut(form, " ")
		switch {
		case term == "...":
			retryForm, retryOperands = form, operands
		case term[0] == '-' || term[0] == '!':
			if options, negated := strings.CutPrefix(term, "!"); c.given(options) == negated {
				return false
			}
		case term == "$" && len(operands) == 0:
		case term != "$" && len(operands) > 0 && like(term, operands[0].Text):
			operands = operands[1:]
		case len(retryOperands) > 0:
			retryOperands = retryOperands[1:]
			form, operands = retryForm, retryOperands
		default:
			return false
		}
	}
	return true
}

// given reports whether one of the options in a term is switched on.
func (c *Call) given(term string) bool {
	for alternative := range strings.SplitSeq(term, "|") {
		name, value, valued := strings.Cut(alternative, "=")
		for _, option := range slices.Backward(c.Options) {
			if option.Name != name {
				continue
			}
			if !valued && like("false|f|0|no|none", option.Value.Text) {
				break
			}
			if !valued || like(value, option.Value.Text) {
				return true
			}
		}
	}
	return false
}

// rehearses reports whether the command only explains itself or says what it would do.
func (c *Call) rehearses() bool {
	return c.asksForHelp() || c.given("--dry-run|--dryrun|--what-if|--whatif")
}

func (c *Call) asksForHelp() bool {
	if c.Has("--help -?") || c.Operand(0) == "help" || len(c.Argv) == 2 && c.Has("--version") {
		return true
	}
	// Many programs take a host after -h, and in a bundle it may be part of a value.
	return c.Has("-h") && c.Argv[len(c.Argv)-1].Text == "-h"
}

// like reports whether text fits one of the patterns, which are separated by |.
// Case is ignored, and * stands for any text.
func like(patterns, text string) bool {
	text = strings.ToLower(text)
	for pattern := range strings.SplitSeq(patterns, "|") {
		if match.Wildcard(pattern, "*", text) {
			return true
		}
	}
	return false
}

// anyLike reports whether one of the words fits one of the patterns.
func anyLike(patterns string, words []shell.Word) bool {
	return slices.ContainsFunc(words, func(word shell.Word) bool { return like(patterns, word.Text) })
}

// setting returns the value that a variable has for the command.
func (c *Call) setting(name string) string {
	if value, set := c.Setting(name); set || c.Remote {
		return value.Text
	}
	return c.Env.Get(name)
}

// view shows another command of the same line as a rule with that syntax would see it.
func (c *Call) view(command *shell.Command, syntax shell.Syntax) *Call {
	other := &Call{Command: command, Env: c.Env}
	if len(command.Argv) > 0 {
		other.Args = syntax.Parse(command.Argv[1:])
	}
	return other
}

// operandsFrom returns the operands from the nth on.
func (c *Call) operandsFrom(n int) []shell.Word { return c.Operands[min(n, len(c.Operands)):] }
