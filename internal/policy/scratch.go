package policy

import (
	"omamori/internal/checkpoint"
	"omamori/internal/fspath"
	"omamori/internal/gitrepo"
)

// age is remembered by path, since telling it walks a folder and many effects ask about the same one.
func (j *judgement) age(path string) Age {
	if j.call.Age == nil {
		return Old
	}
	age, known := j.ages[path]
	if !known {
		if j.ages == nil {
			j.ages = map[string]Age{}
		}
		age = j.call.Age(path)
		j.ages[path] = age
	}
	return age
}

// keepRecent keeps a Recent file if it can. Most are a script's own, so a failure stops nothing and the Trash is spared.
func (j *judgement) keepRecent(c change) {
	if c.destructive() && (c.info == nil || c.info.Size() > 0) {
		j.keep(checkpoint.Target{Path: c.path, Reach: checkpoint.Alone})
		j.decision.atRisk = true
	}
}

// isScratchRepository reports whether the running command made the work tree or git folder
// at a canonical path, and its history too: a new work tree may belong to an old repository.
func (j *judgement) isScratchRepository(path string) bool {
	if j.call.Age == nil || !fspath.IsFolder(path) || j.age(path) != Scratch {
		return false
	}
	repo := gitrepo.At(j.env, path)
	if fspath.Exists(path + "/.git") {
		repo = gitrepo.Open(j.env, path)
	}
	return fspath.Within(path, repo.CommonDir) || j.age(repo.CommonDir) == Scratch
}
