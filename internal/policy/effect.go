package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"omamori/internal/checkpoint"
	"omamori/internal/fspath"
	"omamori/internal/match"
	"omamori/internal/secret"
	"omamori/internal/shell"
	"omamori/rules"
)

// effect judges one effect at every path that it may reach.
func (j *judgement) effect(at site) {
	if at.Kind == rules.Harm {
		j.decision.ReadOnly = false
		if at.Path.Text == "" || !j.isScratchRepository(fspath.Resolve("/", at.Path.Text)) {
			j.record(at, at.Rule, at.Rule.Verdict, "")
		}
		return
	}
	if at.command != nil && at.command.Remote {
		j.remote(at)
		return
	}
	if !at.inScript() {
		for _, text := range at.Path.IfEmpty {
			guess := at
			guess.ifEmpty = true
			j.effectAt(guess, text)
		}
	}
	j.effectAt(at, at.Path.Text)
}

// inScript reports whether the command comes from a file, whose variables are set in ways that we do not see.
func (at site) inScript() bool { return at.command != nil && at.command.InScript }

func (j *judgement) absolute(at site, text string) string {
	switch {
	case filepath.IsAbs(text) || strings.HasPrefix(text, shell.Hole):
		return text
	case at.command == nil:
		return j.env.Dir + "/" + text
	}
	return at.command.Dir.Text + "/" + text
}

func (j *judgement) effectAt(at site, text string) {
	if text == "" || isStream(text) {
		return
	}
	text = j.absolute(at, text)
	if strings.Contains(text, shell.Hole) {
		j.unknownPath(at, text)
		return
	}
	switch at.Kind {
	case rules.Delete, rules.DeleteTree, rules.Move, rules.Replace:
		at.path = fspath.Entry("/", text)
	default:
		at.path = fspath.Resolve("/", text)
	}
	switch at.Kind {
	case rules.Read, rules.Send:
		j.reveal(at)
	case rules.WorkIn:
		j.changesProject(at.path)
		if !j.inProject(at.path) {
			j.raiseIfTampers(change{site: at})
		}
	case rules.DiscardTracked, rules.DiscardUntracked, rules.DiscardIgnored, rules.DiscardRefs:
		j.discard(at)
	default:
		j.followMoves(at)
		j.change(at)
	}
}

func (j *judgement) reveal(at site) {
	class := secret.File(j.places.home(), at.path)
	switch {
	case fspath.Within(j.places.state(), at.path):
		j.raise(at, rules.SelfStore, "")
	case at.Kind == rules.Send && (class != secret.None || fspath.Within(at.path, j.places.home())):
		j.raise(at, rules.SecretFileSent, "")
	case class == secret.Key:
		j.raise(at, rules.SecretFileRead, "")
	}
}

func (j *judgement) discard(at site) {
	j.changesProject(at.path)
	if top := j.top(at.path); top == "" || j.isScratchRepository(top) {
		return
	}
	if j.underSudo(at) {
		j.raise(at, rules.PlaceSudo, "")
	}
	if at.Kind != rules.DiscardRefs && j.touchesProtected(at.path, true) {
		j.raise(at, rules.PlaceProtected, "")
	}
	reach := checkpoint.Refs
	switch at.Kind {
	case rules.DiscardTracked:
		reach = checkpoint.Tracked
	case rules.DiscardUntracked:
		reach = checkpoint.Untracked
	case rules.DiscardIgnored:
		reach = checkpoint.Ignored
	}
	j.keep(checkpoint.Target{Path: at.path, Reach: reach, Destroyed: true})
	j.record(at, at.Rule, rules.Recover, "")
}

func (j *judgement) underSudo(at site) bool {
	return j.env.UnderSudo() || (at.command != nil && at.command.Sudo)
}

// change is an effect that alters what is at a known path.
type change struct {
	site
	info fs.FileInfo // nil if nothing is there
}

// takesTree reports whether all that is below the path is affected too.
func (c change) takesTree() bool {
	return c.Kind == rules.DeleteTree || c.Kind == rules.Move || c.Kind == rules.ChmodTree
}

// destructive reports whether the kind of effect loses what is there.
func (c change) destructive() bool {
	switch c.Kind {
	case rules.Delete, rules.DeleteTree, rules.Replace, rules.Overwrite, rules.ChmodTree:
		return true
	}
	return false
}

func (j *judgement) change(at site) {
	if isStream(at.path) {
		return
	}
	c := change{site: at}
	c.info, _ = os.Lstat(at.path)
	if c.info != nil && (c.Kind == rules.Create || (c.info.IsDir() && !c.takesTree() && c.Kind != rules.Chmod)) {
		// Such a command fails, or at most takes an empty folder.
		if c.Kind == rules.Delete || c.Kind == rules.Replace {
			j.changesProject(filepath.Dir(at.path))
		}
		return
	}
	j.decision.ReadOnly = false
	j.deletes = j.deletes || c.Kind == rules.Delete || c.Kind == rules.DeleteTree
	age := j.age(at.path)
	// Nothing needs guarding in a home folder that a test has made up.
	if (age == Scratch && j.age(j.places.home()) == Scratch) || j.forbidden(c) || age == Scratch {
		return
	}
	if j.touchesProtected(at.path, c.takesTree()) {
		j.raise(at, rules.PlaceProtected, "")
	} else if id := j.precious(c); id != "" {
		j.raise(at, id, "")
	} else if j.disposable(c) {
		if c.command == nil && j.inProject(c.path) {
			// Every edit can be undone. A checkpoint passes over a regenerable target unless it is Alone.
			j.keep(checkpoint.Target{Path: c.path, Reach: checkpoint.Alone})
		}
		return
	} else if age == Recent && c.Kind != rules.Move {
		j.keepRecent(c)
		return
	}
	j.keepChanged(c)
}

// keepChanged puts a path that holds user data in the scope.
func (j *judgement) keepChanged(c change) {
	if c.command != nil {
		j.changesProject(j.env.Dir)
	}
	destroyed := c.destructive() && c.info != nil
	if destroyed {
		j.record(c.site, c.Rule, rules.Recover, "")
	}
	if c.Kind == rules.Move && c.info != nil {
		j.noteMove(c)
	}
	switch {
	case c.info == nil:
		j.keep(checkpoint.Target{Path: outermostMissing(c.path)})
	case c.Kind != rules.Chmod || !c.info.IsDir():
		j.keep(checkpoint.Target{Path: c.path, Destroyed: destroyed})
	}
}

// outermostMissing is the first folder that has to be made on the way to an absent path, so that undo removes it too.
func outermostMissing(path string) string {
	for parent := filepath.Dir(path); ; path, parent = parent, filepath.Dir(parent) {
		if _, err := os.Lstat(parent); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
}

// remote judges by name alone, since the files are not ours to look at or keep.
func (j *judgement) remote(at site) {
	j.decision.ReadOnly = false
	at.path = filepath.Clean(at.Path.Text)
	if !filepath.IsAbs(at.path) && filepath.IsAbs(at.command.Dir.Text) {
		at.path = filepath.Join(at.command.Dir.Text, at.path)
	}
	switch at.Kind {
	case rules.Read, rules.Send:
		if secret.File(j.places.home(), at.path) == secret.Key {
			j.raise(at, rules.SecretFileRead, "")
		}
	case rules.Delete, rules.DeleteTree:
		if !disposableByName(at.path) {
			j.raise(at, rules.PlaceRemote, "")
		}
	case rules.DiscardTracked, rules.DiscardUntracked, rules.DiscardIgnored:
		j.raise(at, rules.PlaceRemote, "")
	case rules.Overwrite, rules.Replace, rules.Move, rules.ChmodTree:
		if isDisk(at.path) || isSystemFolder(at.path) || isSystemFile(at.path) {
			j.raise(at, rules.PlaceRemote, "")
		}
	}
}

func disposableByName(path string) bool {
	if withinAny(tempFolders, plain(path)) || withinAny(systemCaches, plain(path)) {
		return !isSystemFolder(path)
	}
	for name := range strings.SplitSeq(path, "/") {
		if match.Listed("node_modules __pycache__ .cache .pytest_cache .next", name) {
			return true
		}
	}
	return match.Listed(".pid .lock .sock .pyc .tmp", filepath.Ext(path))
}
