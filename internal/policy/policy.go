package policy

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"omamori/internal/allowlist"
	"omamori/internal/config"
	"omamori/internal/environ"
	"omamori/internal/fspath"
	"omamori/internal/gitrepo"
	"omamori/internal/shell"
	"omamori/rules"
)

// ConfigInvalid is the rule of a refusal for a broken configuration. No setting can override it.
const ConfigInvalid = "config.invalid"

// Policy decides for one user.
type Policy struct {
	env    environ.Env
	cfg    config.Config
	places *places
	allow  func() *allowlist.List
}

// New prepares a Policy without touching the file system.
func New(env environ.Env, cfg config.Config) *Policy {
	return &Policy{
		env: env, cfg: cfg, places: newPlaces(env),
		allow: sync.OnceValue(func() *allowlist.List { return allowlist.Compile(cfg.Allow) }),
	}
}

// Decide judges a call. It is safe for concurrent use.
func (p *Policy) Decide(call Call) (decision Decision) {
	defer func() {
		if fault := recover(); fault != nil {
			finding := Finding{Rule: "call.fault", Verdict: rules.Block, Reason: show(fmt.Sprint("could not be judged, because omamori failed: ", fault))}
			decision = Decision{Verdict: rules.Block, Findings: []Finding{finding}}
		}
	}()
	j := p.begin(call)
	if call.Files != nil {
		j.fileTool()
	} else {
		j.commands()
	}
	return j.conclude()
}

func (p *Policy) begin(call Call) *judgement {
	j := &judgement{Policy: p, call: call, env: p.env}
	j.env.Dir = fspath.Resolve(cmp.Or(p.env.Dir, "/"), call.Dir)
	j.decision = Decision{Project: gitrepo.Project(p.env, j.env.Dir), ReadOnly: true}
	j.cfg = p.cfg.ForProject(j.decision.Project)
	return j
}

func (j *judgement) commands() {
	if j.call.Argv != nil {
		j.script = shell.ReadArgv(j.env, j.call.Argv)
	} else {
		j.script = shell.Read(j.env, j.call.Command, j.call.Dialect)
	}
	if j.script.Err != nil {
		j.raise(site{}, rules.CallUnreadable, j.script.Err.Error())
		j.changesProject(j.env.Dir)
	}
	for _, command := range j.script.Commands {
		outcome := rules.Examine(j.env, command, j.cfg.Compiled)
		for _, effect := range outcome.Effects {
			j.effect(site{command: command, Effect: effect})
		}
		if !outcome.Complete {
			j.opaque(command)
		}
		j.decision.Background = j.decision.Background || command.Background
	}
	if j.call.Inner {
		return
	}
	j.decision.Approved = len(j.cfg.Allow) > 0 && j.allow().Approves(j.script)
	if j.cfg.ConfirmUnlisted && !j.decision.Approved {
		j.raise(site{}, rules.CallUnlisted, "")
	}
}

func (j *judgement) fileTool() {
	for _, file := range j.call.Files {
		kind := [...]rules.Kind{Read: rules.Read, Write: rules.Overwrite, Remove: rules.DeleteTree}[file.Access]
		effect := rules.Effect{Kind: kind, Rule: rules.PolicyRule(rules.CallFileTool), Path: shell.Word{Text: j.env.ExpandHome(file.Path)}}
		j.effect(site{Effect: effect, rewrite: file.Rewrite})
	}
}

func (j *judgement) conclude() Decision {
	j.raiseSweeps()
	j.insistOnMoved()
	d := &j.decision
	if j.cfg.Invalid != nil && (!d.ReadOnly || len(d.Findings) > 0) {
		reason := "is refused until the user repairs omamori's configuration: " + show(j.cfg.Invalid.Error())
		d.Findings = append(d.Findings, Finding{Rule: ConfigInvalid, Verdict: rules.Block, Reason: reason})
	}
	j.nameStakes()
	slices.SortStableFunc(d.Findings, func(a, b Finding) int { return cmp.Compare(b.Verdict, a.Verdict) })
	if len(d.Findings) > 0 {
		d.Verdict = d.Findings[0].Verdict
	}
	d.Approved = d.Approved && d.Verdict < rules.Confirm && j.cfg.Invalid == nil
	return *d
}
