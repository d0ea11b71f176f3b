// Package guard carries a verdict out: it keeps, asks and records. Every door goes through it.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"omamori/internal/audit"
	"omamori/internal/checkpoint"
	"omamori/internal/config"
	"omamori/internal/environ"
	"omamori/internal/journal"
	"omamori/internal/policy"
	"omamori/rules"
)

// Guard acts for one user.
type Guard struct {
	env     environ.Env
	cfg     config.Config
	policy  *policy.Policy
	journal *journal.Journal
}

// New prepares a Guard without touching the file system.
func New(env environ.Env, cfg config.Config) *Guard {
	return &Guard{env: env, cfg: cfg, policy: policy.New(env, cfg), journal: journal.Open(env, cfg)}
}

// Before decides, keeps what is at stake, asks if it must, and writes the audit log.
// A fault or a panic ends in a refusal that names the cause.
func (g *Guard) Before(ctx context.Context, request Request) (answer Answer) {
	defer func() {
		if fault := recover(); fault != nil {
			answer = Answer{Action: Refuse, Message: faultMessage(fmt.Errorf("%v", fault))}
		}
	}()
	answer.Decision = g.policy.Decide(request.Call)
	if request.Door == Shim && !answer.Decision.AtStake() {
		answer.Action = Proceed
		return answer
	}
	if request.Door == Hook && request.Files == nil {
		g.revokePass(request.Caller)
	}
	g.carryOut(ctx, request, &answer)
	g.record(request, answer)
	return answer
}

func (g *Guard) carryOut(ctx context.Context, request Request, answer *Answer) {
	decision := &answer.Decision
	if decision.Verdict == rules.Block {
		answer.Action, answer.Message = Refuse, refusalMessage(*decision)
		return
	}
	needsPerson := decision.Verdict == rules.Confirm ||
		(decision.Verdict == rules.Recover && request.ConfirmRecoverable && request.Files == nil)
	if !needsPerson {
		err := g.keep(request, answer)
		// An unknown program runs even so: log and doctor name what is not covered.
		if err == nil || len(destroyed(decision.Scope)) == 0 {
			if answer.Action = Proceed; decision.Approved {
				answer.Action = Approve
			}
			return
		}
		decision.Verdict, decision.Approved = rules.Confirm, false
		decision.Findings = slices.Insert(decision.Findings, 0, notKept(*decision, err))
		defer func() {
			if answer.Action < Ask {
				_, _ = g.After(request) // no after event will come to close what was begun
			}
		}()
	}
	g.confirm(ctx, request, answer)
}

// keep saves the scope before anything runs.
func (g *Guard) keep(request Request, answer *Answer) error {
	scope := answer.Decision.Scope
	if scope.Empty() {
		return nil
	}
	if g.env.UnderSudo() {
		return errors.New("nothing is kept under sudo")
	}
	call := request.journalCall(answer.Decision)
	if request.Door != Shim {
		return g.journal.Begin(call, scope)
	}
	_, err := g.journal.Join(call, scope)
	if (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) && g.journal.Covers(call, scope) {
		answer.Sandboxed = true
		return nil
	}
	return err
}

func destroyed(scope checkpoint.Scope) []string {
	var paths []string
	for _, target := range scope.Targets {
		if target.Destroyed {
			paths = append(paths, target.Path)
		}
	}
	return paths
}

// After records what the call changed and returns the operation's ID, or "" if there is none.
func (g *Guard) After(request Request) (string, error) {
	if g.env.UnderSudo() {
		return "", nil
	}
	if request.Door != Shim && request.Files == nil && !request.Detached {
		g.revokePass(request.Caller)
	}
	if request.Repeats {
		g.forgetApproval(request)
	}
	return g.journal.End(request.journalCall(policy.Decision{}))
}

// record writes the audit log. A failure to do so stops nothing.
func (g *Guard) record(request Request, answer Answer) {
	env := g.env
	if env.UnderSudo() {
		// Files made from here on must belong to the user, not to root.
		if syscall.Seteuid(env.Owner()) != nil {
			return
		}
		defer func() { _ = syscall.Seteuid(0) }()
		env.UID, env.EUID = env.Owner(), env.Owner()
	}
	_ = audit.Append(env, audit.Record{
		Door: string(request.Door), Agent: request.Agent, Conversation: request.Conversation, CallID: request.ID,
		Tool: cmp.Or(request.Tool, "shell"), Dir: request.Dir, Command: request.summary(),
		Verdict: answer.Decision.Verdict.String(), Rules: answer.Decision.Rules(), Outcome: answer.Action.String(),
	})
}
