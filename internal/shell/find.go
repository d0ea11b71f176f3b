package shell

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"omamori/internal/match"
)

// search is one run of find.
type search struct {
	r                  *reader
	c                  call
	starts             []Word
	expression         *test
	actions            []*test
	minDepth, maxDepth int
	followStarts       bool
	followAll          bool
	extendedRegexp     bool
	depthFirst         bool
	writesFiles        bool
	selective          bool // a test may pass over some regular file
	walked, inexact    bool
	rest               []Word // of the expression, while it is parsed
}

func (r *reader) newSearch(c call) *search {
	s := &search{r: r, c: c, maxDepth: -1}
	s.parse(c.Argv[1:])
	return s
}

// find adds a child for each action that deletes or runs something. It walks only if one does, or if its output is needed.
func (r *reader) find(c call) bool {
	s := r.newSearch(c)
	prints := false
	for _, action := range s.actions {
		if action.argv == nil {
			prints = true
			continue
		}
		if !keepsContent(action.argv) {
			s.walk()
		}
		s.perform(action)
		if action.name == "-delete" && !s.selective && s.maxDepth < 0 && s.minDepth <= 1 {
			s.emptyStarts()
		}
	}
	c.Transparent = !prints && !s.writesFiles && len(s.actions) > 0
	if prints {
		r.print(c, stream{value: unknown(), later: s.output})
	}
	return true
}

// emptyStarts says that nothing of worth is left in the starting folders, which no list of their files shows.
func (s *search) emptyStarts() {
	for _, start := range s.starts {
		folder := absolute(s.c.st.dir, start.Text)
		if s.c.Remote || !isKnown(folder) || !s.followStarts && !s.followAll && isLink(folder, start.Text) {
			continue
		}
		entries, _ := s.r.readDir(folder, MaxEntries)
		argv := words("rm", "-r", "--")
		for _, entry := range entries {
			argv = append(argv, Word{Text: folder + "/" + entry.Name()})
		}
		if slices.ContainsFunc(entries, os.DirEntry.IsDir) {
			s.r.run(s.r.child(s.c, argv))
		}
	}
}

// isLink reports whether a folder, as it was spelled, names a symbolic link and not its target.
func isLink(folder, spelled string) bool {
	info, err := os.Lstat(folder)
	return err == nil && info.Mode()&os.ModeSymlink != 0 && !strings.HasSuffix(spelled, "/")
}

func (s *search) output(thorough bool) stream {
	action := s.actions[slices.IndexFunc(s.actions, func(t *test) bool { return t.argv == nil })]
	if line := strings.ReplaceAll(action.argument, "%p", Hole); strings.Contains(line, Hole) && !strings.Contains(line, "%") {
		return stream{value: value{text: unescape(line, false)}, inexact: true}
	} else if !match.Listed("-print -print0", action.name) {
		return stream{value: unknown()}
	}
	if thorough {
		s.walk()
	}
	end := "\n"
	if action.name == "-print0" {
		end = nul
	}
	paths := textsOf(s.matchesOf(action))
	return s.r.found(paths, end, s.inexact || !s.walked || slices.ContainsFunc(paths, isUnknown))
}

func (s *search) matchesOf(action *test) []Word {
	if s.walked {
		return action.matches
	}
	shapes := make([]Word, len(s.starts))
	for i, start := range s.starts {
		shapes[i] = below(start)
	}
	return shapes
}

// below is an unknown path under start.
func below(start Word) Word {
	return Word{Text: strings.TrimSuffix(start.Text, "/") + "/" + Hole, Variables: start.Variables, From: start.From}
}

func (s *search) perform(action *test) {
	c, matches := s.c, s.matchesOf(action)
	c.sc.stdin = &stream{value: unknown()}
	if len(matches) == 0 && action.name != "-delete" {
		// The command is still shown, with a name that no file has.
		matches = words(strings.TrimSuffix(s.starts[0].Text, "/") + "/{}")
	}
	inFolder := strings.HasSuffix(action.name, "dir") && !takesMany(action.argv, "{}")
	if !inFolder && (action.batched || len(matches) > 1 && takesMany(action.argv, "{}")) {
		s.r.run(s.r.child(c, substitute(action.argv, "{}", matches)))
		return
	}
	if len(matches) > MaxLoopRounds {
		matches = words(s.r.fewItems(textsOf(matches))...)
	}
	for _, match := range matches {
		if inFolder {
			c.st = s.c.st.movedTo(absolute(s.c.st.dir, dirname(match.Text)))
			match = Word{Text: "./" + basename(match.Text)}
		}
		s.r.run(s.r.child(c, substitute(action.argv, "{}", []Word{match})))
	}
}

func (s *search) walk() {
	if s.walked {
		return
	}
	s.walked = true
	limit := min(MaxEntries, s.r.entries+MaxFindEntries)
	for _, start := range s.starts {
		if !s.c.Remote && isKnown(absolute(s.c.st.dir, start.Text)) {
			if !s.walkFrom(start.Text, limit) {
				s.addToAll(below(start))
			}
		} else {
			s.guessFrom(start)
		}
	}
}

func (s *search) addToAll(word Word) {
	for _, action := range s.actions {
		action.matches = append(action.matches, word)
	}
}

// guessFrom handles a start that cannot be walked, and walks a little of what it is if its unknown parts are empty.
func (s *search) guessFrom(start Word) {
	guesses := start.IfEmpty
	if guesses != nil && len(guesses) == 0 && len(s.starts) == 1 {
		guesses = []string{"."}
	}
	earlier := make([]int, len(s.actions))
	for i, action := range s.actions {
		earlier[i] = len(action.matches)
	}
	limit := min(MaxEntries, s.r.entries+MaxFindEntries/10)
	for _, guess := range guesses {
		if guess != "" && !s.c.Remote && !s.c.InScript && isKnown(absolute(s.c.st.dir, guess)) {
			s.walkFrom(guess, limit)
		}
	}
	for i, action := range s.actions {
		word := below(start)
		if guessed := action.matches[earlier[i]:]; len(guessed) > 0 {
			word.IfEmpty = textsOf(guessed)
		}
		action.matches = append(action.matches[:earlier[i]], word)
	}
}

// entry is a file that the walk has reached.
type entry struct {
	path   string // as find prints it
	onDisk string
	mode   os.FileMode
	depth  int
	pruned bool
}

// walkFrom goes level by level, so that a walk cut short has seen the top of every branch. It reports whether it finished.
func (s *search) walkFrom(start string, limit int) bool {
	first := entry{path: start, onDisk: start}
	if !strings.HasPrefix(start, "/") {
		first.onDisk = s.c.st.dir + "/" + start
	}
	stat := os.Lstat
	if s.followStarts || s.followAll {
		stat = os.Stat
	}
	s.r.spend(4)
	info, err := stat(first.onDisk)
	if err != nil || start == "" {
		return true
	}
	first.mode = info.Mode()
	for queue := s.visit(nil, first); len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		children, complete := s.r.readDir(folder.onDisk, limit)
		if !complete {
			return false
		}
		for _, child := range children {
			next := entry{
				path: strings.TrimSuffix(folder.path, "/") + "/" + child.Name(), onDisk: folder.onDisk + "/" + child.Name(),
				mode: child.Type(), depth: folder.depth + 1,
			}
			if s.followAll && next.mode&os.ModeSymlink != 0 {
				if info, err := os.Stat(next.onDisk); err == nil {
					next.mode = info.Mode()
				}
			}
			queue = s.visit(queue, next)
		}
	}
	return true
}

func (s *search) visit(queue []entry, e entry) []entry {
	if e.depth >= s.minDepth {
		s.evaluate(s.expression, &e, true)
	}
	if e.mode.IsDir() && e.depth != s.maxDepth && (!e.pruned || s.depthFirst) {
		return append(queue, e)
	}
	return queue
}

const fdValued = "-e --extension -t --type -d --max-depth -E --exclude -S --size --changed-within --changed-before"

// fd follows the command of fd -x and -X. Its matches are left unknown.
func (r *reader) fd(c call) bool {
	at := slices.IndexFunc(c.Argv, func(w Word) bool { return match.Listed("-x -X --exec --exec-batch", w.Text) })
	if at < 1 || at+1 == len(c.Argv) {
		return false
	}
	args := Syntax{Valued: fdValued}.Parse(c.Argv[1:at])
	argv, mark := c.Argv[at+1:], ""
	if slices.ContainsFunc(argv, func(w Word) bool { return strings.Contains(w.Text, "{}") }) {
		mark = "{}"
	}
	c.Transparent = true
	r.run(r.child(c, substitute(argv, mark, []Word{below(Word{Text: cmp.Or(args.Operand(1), ".")})})))
	return true
}
