package guard_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"omamori/internal/config"
	"omamori/internal/confirm"
	"omamori/internal/environ"
	"omamori/internal/fspath"
	"omamori/internal/guard"
	"omamori/internal/policy"
)

// Nothing in these tests runs the commands that they put to the guard.
const forcePush = "git push --force origin main"

func newEnv(t *testing.T) environ.Env {
	t.Helper()
	t.Parallel()
	home := fspath.Resolve("/", t.TempDir())
	env := environ.In(home, home+"/project", "OMAMORI_NO_DIALOG=1")
	if err := os.MkdirAll(env.Dir+"/src", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(env.Dir+"/notes.md", []byte("notes"), 0o644); err != nil {
		t.Fatal(err)
	}
	return env
}

func request(env environ.Env, command string) guard.Request {
	return guard.Request{
		Call: policy.Call{Dir: env.Dir, Command: command}, Door: guard.Hook,
		Caller: environ.Caller{Agent: "claude", Conversation: "one"},
	}
}

func expect(t *testing.T, env environ.Env, request guard.Request, want guard.Action) guard.Answer {
	t.Helper()
	answer := guard.New(env, config.Default()).Before(t.Context(), request)
	if answer.Action != want {
		t.Fatalf("%q: got %s, want %s: %s", request.Text(), answer.Action, want, answer.Message)
	}
	return answer
}

// settle puts the request to a person, who answers it.
func settle(t *testing.T, env environ.Env, request guard.Request, approve bool) {
	t.Helper()
	answer := expect(t, env, request, guard.Waiting)
	waiting, err := confirm.List(env)
	if err != nil {
		t.Fatal(err)
	}
	for _, pending := range waiting {
		if pending.ID() == answer.ApprovalID && strings.Contains(answer.Message, "omamori approve "+pending.ID()) {
			if err := pending.Settle(env, approve); err != nil {
				t.Fatal(err)
			}
			return
		}
	}
	t.Fatalf("no waiting question is named by %q", answer.Message)
}

func TestApprovalIsGoodOnceForOneCommandAndFolder(t *testing.T) {
	env := newEnv(t)
	push := request(env, forcePush)
	settle(t, env, push, true)
	elsewhere := push
	elsewhere.Dir += "/src"
	expect(t, env, elsewhere, guard.Waiting)
	expect(t, env, request(env, forcePush+" dev"), guard.Waiting)
	expect(t, env, push, guard.Proceed)
	expect(t, env, push, guard.Waiting)
}

func TestDenialTellsTheAgentThatNothingRan(t *testing.T) {
	env := newEnv(t)
	settle(t, env, request(env, forcePush), false)
	if got := expect(t, env, request(env, forcePush), guard.Denied).Message; !strings.Contains(got, "did not run") || !strings.Contains(got, "said no") {
		t.Errorf("got %q", got)
	}
}

func TestApprovalOfAnEditIsForThatText(t *testing.T) {
	env := newEnv(t)
	if err := os.WriteFile(env.Dir+"/.omamori.toml", []byte("paths.protected = ['notes.md']"), 0o644); err != nil {
		t.Fatal(err)
	}
	write := func(text string) guard.Request {
		edit := request(env, "")
		edit.Tool, edit.Files = "Write", []policy.File{{Path: "notes.md", Access: policy.Write, Rewrite: func(string) string { return text }}}
		return edit
	}
	settle(t, env, write("shown"), true)
	expect(t, env, write("other"), guard.Waiting)
	expect(t, env, write("shown"), guard.Proceed)
}

func TestCallDeliveredTwiceIsAskedOnce(t *testing.T) {
	env := newEnv(t)
	push := request(env, forcePush)
	push.Repeats = true
	settle(t, env, push, true)
	expect(t, env, push, guard.Proceed)
	expect(t, env, push, guard.Proceed)

	later := env
	later.Now = func() time.Time { return time.Now().Add(time.Minute) }
	expect(t, later, push, guard.Waiting)

	if _, err := guard.New(env, config.Default()).After(push); err != nil {
		t.Fatal(err)
	}
	expect(t, env, push, guard.Waiting)
}

func TestHostPromptIsNeverOfferedForABlock(t *testing.T) {
	env := newEnv(t)
	for command, want := range map[string]guard.Action{forcePush: guard.Ask, "rm -rf ~": guard.Refuse, "rm notes.md": guard.Proceed} {
		call := request(env, command)
		call.HostAsks = true
		expect(t, env, call, want)
	}
}

func TestRecoverableCommandCanBeSentToAPerson(t *testing.T) {
	env := newEnv(t)
	for command, want := range map[string]guard.Action{"rm notes.md": guard.Waiting, "make": guard.Proceed} {
		call := request(env, command)
		call.ConfirmRecoverable = true
		expect(t, env, call, want)
	}
}

func TestPanicEndsInARefusal(t *testing.T) {
	env := newEnv(t)
	judging := request(env, "rm notes.md")
	judging.Age = func(string) policy.Age { panic("while judging") }
	keeping := env
	keeping.Now = func() time.Time { panic("while keeping") }
	for cause, answer := range map[string]guard.Answer{
		"while judging": expect(t, env, judging, guard.Refuse),
		"while keeping": expect(t, keeping, request(env, "rm notes.md"), guard.Refuse),
	} {
		if !strings.Contains(answer.Message, cause) {
			t.Errorf("%q does not name %q", answer.Message, cause)
		}
	}
}
