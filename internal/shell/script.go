// Package shell turns shell text into the simple commands that it could run.
// It reads the file system and never runs anything.
package shell

import (
	"slices"
	"strings"

	"omamori/internal/shell/inline"
)

// Hole stands in a Word for text that only running the command would reveal.
// No real argument holds a NUL.
const Hole = "\x00"

// Word is one argument after expansion.
type Word struct {
	// Text holds a Hole for each unknown part. A pattern that was not expanded,
	// being beside a Hole or too large, counts as an unknown part.
	Text string
	// IfEmpty is what the word becomes, patterns expanded, if its unknown parts
	// are empty. It is nil where they cannot be, as in "${x:?}".
	IfEmpty []string
	// Variables names the inherited or unset variables whose values are in the word.
	Variables []string
	// From lists the commands whose output is in the word, or behind it for <(…).
	From []*Command

	spread bool // the unknown part may be any number of words
}

// Known reports whether Text is exactly what the program receives.
func (w Word) Known() bool { return !strings.Contains(w.Text, Hole) }

// WithText returns a word of the same origin for a part of w, such as the value in of=value.
func (w Word) WithText(text string) Word {
	if text == w.Text {
		return w
	}
	prefix, isTail := strings.CutSuffix(w.Text, text)
	guesses := w.IfEmpty
	w.Text, w.IfEmpty = text, nil
	for _, guess := range guesses {
		if tail, ok := strings.CutPrefix(guess, prefix); ok && isTail && !w.Known() {
			w.IfEmpty = append(w.IfEmpty, tail)
		}
	}
	return w
}

// Stream is the text that a command reads or prints.
type Stream struct {
	// Word holds the text; it is a lone Hole where nothing is known.
	// Its From lists every command upstream, through pipes and files written on the same line.
	Word
	// File is the file that standard input is redirected from, if any.
	File *Word
}

// Redirect is an output redirect to a file. Duplicated descriptors are left out.
type Redirect struct {
	Path   Word
	Append bool // also <>, which does not truncate
	Stdout bool // the file receives the command's Output
}

// Assignment is a variable that the text sets or unsets.
type Assignment struct {
	Name  string
	Value Word
	Unset bool
}

// Program is code for an interpreter such as Python.
type Program struct {
	Language inline.Language
	Text     string
	Modules  []string // loaded by options, as with ruby -r
	// Inputs are the files that the interpreter feeds to it line by line, as with perl -n.
	Inputs []Word
	// PrintsSecret means that it prints a secret variable or a stored password.
	PrintsSecret bool
}

// Command is one simple command in one folder. A command that may run in
// several folders, or in several rounds of a loop, appears once for each.
type Command struct {
	// Argv is empty for a bare assignment or redirect, and for a compound command's redirects.
	Argv []Word
	// Program is the base name of Argv[0] in lower case; empty if that is unknown.
	Program string
	Dir     Word
	// Assignments are made by or for this command: A=1 cmd, export, unset, env -u.
	Assignments []Assignment
	// ClearsEnvironment is set for env -i and exec -c.
	ClearsEnvironment bool
	Redirects         []Redirect
	Stdin             Stream
	Output            Word
	// Consumed means that the output goes to a pipe, a file or a substitution, not to the caller.
	Consumed bool

	// Parent is the command that runs this one: a wrapper, a shell, find or an interpreter.
	// Deletes made by find -delete or by inline code appear as a child rm.
	Parent *Command
	// Previous is the command before this one in the reading, or nil.
	Previous *Command
	// Transparent means that the command does nothing but run its children,
	// or change only the shell's own state, as cd and export do.
	Transparent bool
	// Code is text that the command runs as a program and that is not fully known.
	Code *Stream
	// Inline is the program in another language that the text itself gives to the command, or nil.
	Inline *Program
	// Mentions are the paths that the command's program file, in a language such as Python, may change.
	Mentions []Word

	Sudo       bool // runs as another user
	Remote     bool // runs on another machine or in a container, so its paths are not ours
	Background bool
	// InScript means that the command was found in a script file on disk and not in the caller's text.
	InScript bool
	// Source is the text of the statement as the caller wrote it.
	Source string

	state *state
	disk  *disk
	order int // its place among the commands
}

// Setting returns the value that the text has put in the command's environment under
// a name, on this command or by an earlier export. It is empty if the text unset the name.
func (c *Command) Setting(name string) (Word, bool) {
	if c.state == nil {
		return Word{}, false
	}
	b := c.state.get(variableKind, name)
	if b == nil || len(b.values) == 0 {
		return Word{}, b != nil
	}
	if !b.exported {
		return Word{}, false
	}
	return b.values[0].word(), true
}

// Written returns what earlier commands of the text put in a file, by redirect, tee, copy or download.
// If they only appended, it starts with a Hole for what the file held.
func (c *Command) Written(path string) (Word, bool) {
	if c.disk == nil || c.Remote {
		return Word{}, false
	}
	for _, version := range slices.Backward(c.disk.files[absolute(c.Dir.Text, path)]) {
		if version.commands <= c.order {
			word := version.word()
			if version.script != "" && word.Text != Hole {
				word.Text = Hole + word.Text
			}
			return word, true
		}
	}
	return Word{}, false
}

// Script is everything that a piece of text could run, in the order it would start.
type Script struct {
	Commands []*Command
	// Scratch lists the made-up paths that stand for what mktemp will create.
	Scratch []string
	// Pruned means that part of the text was found never to run, and is left out of Commands.
	Pruned bool
	// Err says why some of the text could not be read. Commands is then incomplete.
	Err error
}

// Dialect is the shell that will read the text.
type Dialect uint8

// With AnyShell, text is read as bash, and also as zsh where that would differ.
const (
	AnyShell Dialect = iota
	Bash
	Zsh
)
