package policy

import (
	"omamori/internal/checkpoint"
	"omamori/internal/fspath"
	"omamori/rules"
)

// move is data that the call takes from one canonical path to another. The second is empty if it is not known.
type move struct{ from, to string }

// maxFollowedMoves bounds the cost of each later effect. Moves past it are kept, but earn no verdict.
const maxFollowedMoves = 64

func (j *judgement) landingOf(at site) string {
	if at.Landing == nil || !at.Landing.Known() {
		return ""
	}
	return fspath.Entry("/", j.absolute(at, at.Landing.Text))
}

func (j *judgement) noteMove(c change) {
	to := j.landingOf(c.site)
	j.moves = append(j.moves, move{c.path, to})
	// No shim will keep it when it is deleted from there.
	if j.call.Inner && to != "" && j.disposable(change{site: site{path: to}}) {
		j.decision.atRisk = true
	}
}

// followMoves judges the deletion of what the call has moved as a deletion at its old place.
func (j *judgement) followMoves(at site) {
	if at.Kind != rules.Move && at.Kind != rules.Delete && at.Kind != rules.DeleteTree {
		return
	}
	for i, m := range j.moves[:min(len(j.moves), maxFollowedMoves)] {
		switch {
		case m.to == "":
		case at.Kind == rules.Move && (fspath.Within(m.to, at.path) || fspath.Within(at.path, m.to)):
			if j.moves[i].to = ""; m.to == at.path {
				j.moves[i].to = j.landingOf(at)
			}
		case m.to == at.path || at.Kind == rules.DeleteTree && fspath.Within(at.path, m.to):
			j.moves[i].to = ""
			earlier := at
			earlier.path = m.from
			j.change(earlier)
		}
	}
}

// insistOnMoved keeps in full what the call moves if it also deletes: the two may meet in ways that were not followed.
func (j *judgement) insistOnMoved() {
	if j.deletes {
		for _, m := range j.moves {
			j.keep(checkpoint.Target{Path: m.from, Destroyed: true})
		}
	}
}
