package policy

import (
	"strconv"
	"strings"

	"omamori/internal/checkpoint"
	"omamori/internal/config"
	"omamori/internal/display"
	"omamori/internal/environ"
	"omamori/internal/redact"
	"omamori/internal/regenerable"
	"omamori/internal/shell"
	"omamori/rules"
)

// judgement is the state of one decision.
type judgement struct {
	*Policy
	env      environ.Env   // in the call's folder
	cfg      config.Config // with the project's additions
	call     Call
	script   shell.Script
	decision Decision

	findings    map[findingKey]int // index in decision.Findings
	targets     map[checkpoint.Target]bool
	tops        map[string]string
	ages        map[string]Age
	regenerable *regenerable.Judge
	protected   []string
	mounts      []string
	sweeps      []sweep
	text        string // the call as shell text, once needed
	moves       []move
	deletes     bool
}

// site is an effect together with where in the call it arises.
type site struct {
	rules.Effect
	command *shell.Command // nil for a file tool
	rewrite func(old string) string
	path    string // canonical, once known
	// ifEmpty marks a path that is only reached if an unknown value is empty.
	ifEmpty bool
}

type findingKey struct {
	command *shell.Command
	rule    *rules.Rule
	ifEmpty bool
}

const (
	partWidth  = 160
	pathsShown = 3
)

func show(text string) string { return display.Line(redact.Text(text)) }

// raise records a finding of one of the policy's own rules.
func (j *judgement) raise(at site, id, detail string) {
	rule := rules.PolicyRule(id)
	j.record(at, rule, rule.Verdict, detail)
}

// record adds a finding, or another path to the same finding about the same command.
func (j *judgement) record(at site, rule *rules.Rule, verdict rules.Verdict, detail string) {
	if verdict = j.cfg.Verdict(rule, verdict); verdict == rules.Allow {
		return
	}
	key := findingKey{at.command, rule, at.ifEmpty}
	index, seen := j.findings[key]
	if !seen {
		finding := Finding{Rule: rule.ID, Reason: show(rule.Reason), Safer: rule.Safer, Command: at.command}
		if at.command != nil {
			finding.Part = display.Brief(redact.Text(at.command.Source), partWidth)
			finding.Safer = rule.SaferFor(at.command.Program)
		}
		if detail != "" {
			finding.Reason += ": " + show(detail)
		}
		if at.ifEmpty {
			finding.Reason = "has a value that may be empty, and then " + finding.Reason
			finding.Safer = `rm -r "${FOLDER:?}/the-one-file"`
		}
		if j.findings == nil {
			j.findings = map[findingKey]int{}
		}
		index = len(j.decision.Findings)
		j.findings[key] = index
		j.decision.Findings = append(j.decision.Findings, finding)
	}
	finding := &j.decision.Findings[index]
	finding.Verdict = max(finding.Verdict, verdict)
	if at.path != "" && (len(finding.Paths) == 0 || finding.Paths[len(finding.Paths)-1] != at.path) {
		finding.Paths = append(finding.Paths, at.path)
	}
}

// nameStakes ends each reason with the first few paths that it is about.
func (j *judgement) nameStakes() {
	for i := range j.decision.Findings {
		finding := &j.decision.Findings[i]
		if len(finding.Paths) == 0 {
			continue
		}
		var names []string
		for _, path := range finding.Paths[:min(len(finding.Paths), pathsShown)] {
			names = append(names, display.Path(j.places.home(), redact.Text(strings.ReplaceAll(path, shell.Hole, "…"))))
		}
		if more := len(finding.Paths) - len(names); more > 0 {
			names = append(names, "and "+strconv.Itoa(more)+" more")
		}
		finding.Reason += " (" + strings.Join(names, ", ") + ")"
	}
}
