// Package shim stands in for programs that destroy data, when an agent calls them.
package shim

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"omamori/internal/config"
	"omamori/internal/environ"
	"omamori/internal/guard"
	"omamori/internal/policy"
)

// The statuses that a shell gives for a program that it cannot find or start.
const (
	statusNotFound    = 127
	statusNotRunnable = 126
)

// Name returns the program that argv[0] stands in for, or "".
// A case-insensitive volume finds the rm shim for RM too.
func Name(argv0 string) string {
	if name := strings.ToLower(filepath.Base(argv0)); slices.Contains(environ.Shimmed, name) {
		return name
	}
	return ""
}

// call is one run of a shim.
type call struct {
	env            environ.Env
	name, real     string
	argv           []string
	stdout, stderr io.Writer
}

// Run stands in for the program named by argv[0]. Where nothing is at stake
// the real program takes this process over, and Run does not return.
func Run(env environ.Env, argv []string, stdout, stderr io.Writer) int {
	c := call{env: env, name: Name(argv[0]), argv: slices.Clone(argv), stdout: stdout, stderr: stderr}
	var err error
	if c.real, err = env.LookPath(c.name); err != nil {
		fmt.Fprintf(stderr, "%s: command not found\n", c.name)
		return statusNotFound
	}
	if strings.Contains(argv[0], "/") {
		c.argv[0] = c.real
	}
	caller := env.Caller()
	if !caller.IsAgent() {
		return c.become()
	}
	g := guard.New(env, config.Load(env))
	origin := newOrigin(env)
	request := guard.Request{
		Call:   policy.Call{Dir: env.Dir, Argv: append([]string{c.name}, argv[1:]...), Inner: true, Age: origin.age},
		Caller: caller, Door: guard.Shim,
		ID: "shim-" + strconv.Itoa(os.Getpid()) + "-" + strconv.FormatInt(env.Now().UnixNano(), 36),
	}
	answer := g.Before(context.Background(), request)
	switch {
	case !answer.Runs():
		fmt.Fprintf(stderr, "%s: %s\n", c.name, answer.Message)
		return 1
	case !answer.Decision.AtStake() || answer.Sandboxed:
		return c.become()
	}
	var exit Exit
	if c.name == "rm" || c.name == "unlink" {
		exit = c.remove(answer.Decision, origin)
	} else {
		exit = c.runReal(c.argv)
	}
	// The checkpoint is safe. An operation that cannot be closed now closes at the next one.
	_, _ = g.After(request)
	return exit.Mimic()
}

func (c call) become() int {
	err := syscall.Exec(c.real, c.argv, c.env.Vars)
	fmt.Fprintf(c.stderr, "%s: %v\n", c.real, err)
	return statusNotRunnable
}

func (c call) runReal(argv []string) Exit {
	exit, err := RunChild(c.env, c.real, argv, os.Stdin, c.stdout, c.stderr)
	if err != nil {
		fmt.Fprintf(c.stderr, "%s: %v\n", c.name, err)
		return Exit{status: statusNotRunnable}
	}
	return exit
}
