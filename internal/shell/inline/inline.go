// Package inline finds what a short Python, JavaScript, Ruby or Perl program would delete, overwrite or start.
//
// It makes one pass over the tokens and follows strings, paths and simple variables. Every
// call counts, whichever branch it is in; a string that is only printed is not a call.
package inline

import "omamori/internal/match"

// Unknown stands in text for a part that only running the program would reveal.
const Unknown = "\x00"

// Language is the language of a program.
type Language uint8

// The languages that Read knows.
const (
	Python Language = iota + 1
	JavaScript
	Ruby
	Perl
)

// Kind says what an Action does with its Words.
type Kind uint8

// The kinds of Action.
const (
	Run         Kind = iota // starts a program with these arguments
	RunShell                // hands the one word to a shell
	Overwrite               // replaces the file named by the first word with the text in the second
	Append                  // adds to it
	ReadFile                // reads the one file
	Evaluate                // runs text that is not known as more of the program
	PrintSecret             // prints a secret variable, or a password from the keychain
)

// Word is an argument. A Pattern stands for the files that it matches.
type Word struct {
	Text    string
	Pattern bool
}

// Action is one effect of a program. File operations are given as the command that does the same.
type Action struct {
	Kind  Kind
	Words []Word
	Dir   string
}

// Process is the surroundings of a program.
type Process struct {
	Dir       string
	Arguments []string
	Getenv    func(name string) string
	// Spend is told of work as it is done, and may panic to end it.
	Spend func(steps int)
}

// Read returns the actions of a program in the order in which they are written.
func Read(language Language, text string, process Process) []Action {
	if !mayAct(language, text) {
		return nil
	}
	given := listOf(process.Arguments)
	p := &program{language: language, Process: process, variables: map[string]value{"ARGV": given, "$ARGV": given, "@ARGV": given}}
	p.run(text)
	return p.actions
}

// mayAct spares the many programs that only compute and print from being read.
func mayAct(language Language, text string) bool {
	if language == Ruby || language == Perl {
		return true
	}
	const stems = "rm remove unlink open write system exec spawn subprocess rename replace move copy cp trunc eval empty read Write $` env keyring"
	return match.AnyPart(stems, text)
}
