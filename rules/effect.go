package rules

import (
	"omamori/internal/environ"
	"omamori/internal/shell"
)

// Kind is the sort of thing that a command does.
type Kind uint8

// Each kind acts on Effect.Path. A Harm has one only if it stays within the local repository there.
const (
	Harm             Kind = iota // what the rule says, wherever it happens
	Delete                       // removes a file or an empty folder
	DeleteTree                   // removes a folder and all in it
	Move                         // takes the path away from its place, content intact
	Replace                      // puts something else at the path, without following a link there
	Overwrite                    // replaces the content, through a link
	Modify                       // changes some of the content, or creates the file
	Create                       // makes the path if it is not there
	Chmod                        // changes mode or owner
	ChmodTree                    // the same, recursively
	Read                         // reveals the content, of all files below if it is a folder
	Send                         // sends the content to another machine
	WorkIn                       // may change anything in the project that holds the path
	DiscardTracked               // drops uncommitted changes in the repository at the path
	DiscardUntracked             // removes files there that git neither tracks nor ignores
	DiscardIgnored               // removes ignored files too
	DiscardRefs                  // drops branches, stashes or unreachable commits there
)

// Effect is one thing that a command would do.
type Effect struct {
	Kind Kind
	Rule *Rule
	Path shell.Word // relative to the command's folder
	// Content is what an Overwrite puts in the file or a Modify adds to it; nil if unknown.
	Content *shell.Word
	// Origin is the file whose content arrives at the path, if there is one.
	Origin *shell.Word
	// Landing is where a Move puts what is at the path.
	Landing *shell.Word
	// ShutsOut marks a change of permissions after which the user may be unable to read what is there.
	ShutsOut bool
}

// Call is a command as one rule sees it.
type Call struct {
	*shell.Command
	// Args is the command line read with the rule's Syntax. It is not set for a rule without Programs.
	shell.Args
	Env environ.Env

	rule    *Rule
	outcome Outcome
}

// Match records that the command does the harm that the rule describes.
func (c *Call) Match() { c.Does(Harm, shell.Word{}) }

// Does records an effect on each path.
func (c *Call) Does(kind Kind, paths ...shell.Word) {
	for _, path := range paths {
		c.outcome.Effects = append(c.outcome.Effects, Effect{Kind: kind, Rule: c.rule, Path: path})
	}
}

// Writes records that content goes into the file at path.
func (c *Call) Writes(kind Kind, path shell.Word, content *shell.Word) {
	c.outcome.Effects = append(c.outcome.Effects, Effect{Kind: kind, Rule: c.rule, Path: path, Content: content})
}

// Copies records that the file at origin ends up at path.
func (c *Call) Copies(kind Kind, origin, path shell.Word) {
	c.outcome.Effects = append(c.outcome.Effects, Effect{Kind: kind, Rule: c.rule, Path: path, Origin: &origin})
}

// Explained records that the command changes no local file beyond the recorded effects.
func (c *Call) Explained() { c.outcome.Complete = true }
