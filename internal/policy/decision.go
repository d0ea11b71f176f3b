// Package policy holds the one decision function. Deciding reads the file system and changes nothing.
package policy

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"omamori/internal/checkpoint"
	"omamori/internal/shell"
	"omamori/rules"
)

// Call is what an agent wants to do: shell text, an argv or a file tool's accesses.
type Call struct {
	Dir     string
	Command string
	Dialect shell.Dialect
	Argv    []string
	Files   []File
	// Inner marks a command that a shim met inside a larger one. The allowlist speaks of whole calls only.
	Inner bool
	// Age tells whether the running command made what is at a canonical path. If it is nil, all is Old.
	Age func(path string) Age
}

// Age is how a path, with all in it, stands to the running command.
type Age uint8

// The ages.
const (
	Old     Age = iota // some of it was there before
	Recent             // made by the command, but perhaps from an old file that is now gone
	Scratch            // made by the command for its own use
)

// Text is the command as shell text. It is empty for a file tool.
func (c Call) Text() string {
	if c.Argv == nil {
		return c.Command
	}
	words := make([]string, len(c.Argv))
	for i, word := range c.Argv {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Access is what a file tool does to a file.
type Access uint8

// The accesses. A move is a Remove and a Write.
const (
	Read Access = iota
	Write
	Remove
)

// File is one file that a tool touches.
type File struct {
	Path   string // absolute, or relative to the call's folder
	Access Access
	// Rewrite gives a written file's new text from its old; nil if that cannot be known.
	Rewrite func(old string) string
}

// Finding is one reason for a verdict.
type Finding struct {
	Rule    string        `json:"rule"`
	Verdict rules.Verdict `json:"verdict"`
	Part    string        `json:"part"`   // the harmful part of the call
	Reason  string        `json:"reason"` // completes "This …"; like Part, redacted and safe to show
	Safer   string        `json:"safer,omitempty"`
	// Paths are the canonical paths at stake, if the finding is about any.
	Paths []string `json:"paths,omitempty"`
	// Command is the simple command that was found; nil for a file tool or the call as a whole.
	Command *shell.Command `json:"-"`
}

// Decision is the judgement of one call.
type Decision struct {
	Verdict rules.Verdict
	// Findings are sorted with the strictest first.
	Findings []Finding
	// Project is the project of the call's own folder.
	Project string
	// Scope is what to keep before the call runs.
	Scope checkpoint.Scope
	// ReadOnly means that the call is known to change no file.
	ReadOnly bool
	// Approved means that the user's allowlist matched.
	Approved bool
	// Background means that some of the call outlives it.
	Background bool

	atRisk bool // the call destroys something Recent, or moves data to where nothing keeps it
}

// AtStake reports whether the call may lose something that matters.
func (d Decision) AtStake() bool { return d.Verdict > rules.Allow || d.atRisk }

// Rules lists the IDs of the rules behind the findings, each once.
func (d Decision) Rules() []string {
	ids := []string{}
	for _, finding := range d.Findings {
		if !slices.Contains(ids, finding.Rule) {
			ids = append(ids, finding.Rule)
		}
	}
	return ids
}

// Reason says in one line why the call got its verdict.
func (d Decision) Reason() string {
	switch {
	case len(d.Findings) > 0:
		return d.Findings[0].String()
	case d.ReadOnly:
		return "It changes no file."
	case d.Scope.Empty():
		return "It changes only temporary or regenerable files."
	}
	return "Nothing is known to be at stake. A checkpoint is taken first."
}

func (f Finding) String() string {
	if f.Part == "" {
		return "This " + f.Reason + "."
	}
	return "`" + f.Part + "` " + f.Reason + "."
}
