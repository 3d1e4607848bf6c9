// Package cli turns flags, variables and the config file into settings, runs the commands, and chooses the exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// Invocation is one call of the program.
type Invocation struct {
	Args           []string // with the program's name first
	Stdout, Stderr io.Writer
	Version        string // as set by the linker, if it was
	// BeforeWork, if it is set, runs before a command. Help and completion are spared it.
	BeforeWork func()
}

// SignalError is the cause with which a signal cancels a run.
type SignalError struct{ Signal syscall.Signal }

func (e SignalError) Error() string { return "stopped by a signal: " + e.Signal.String() }

// status ends a command that has already said what there is to say.
type status int

const (
	statusFindings   status = 1
	statusIncomplete status = 2
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs a command and returns its exit status. When it returns, no process or temporary file is left.
func Run(ctx context.Context, invocation Invocation) int {
	a := &app{
		options: &options{}, job: forge.JobOf(os.Getenv), workspace: tempfs.New(""), version: tools.Version(invocation.Version),
		console: &console{ctx: ctx, stdout: invocation.Stdout, stderr: invocation.Stderr},
	}
	a.beforeWork = invocation.BeforeWork
	program := filepath.Base(invocation.Args[0])
	args := invocation.Args[1:]
	if program == kubectlCompleter {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.rootCommand(program)
	root.SetArgs(args)
	working, endWork := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() {
		command, err := root.ExecuteContextC(working)
		if _, ok := errors.AsType[usageError](err); ok {
			err = fmt.Errorf("%w; see \"%s --help\"", err, command.CommandPath())
		}
		done <- err
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(time.Second): // it is computing, or writing to a reader that has stopped
		}
	}
	endWork()
	return a.exitStatus(ctx, errors.Join(err, a.close()))
}

// exitStatus is the one place that maps errors to statuses.
func (a *app) exitStatus(ctx context.Context, err error) int {
	if signalled, ok := errors.AsType[SignalError](context.Cause(ctx)); ok {
		a.console.lastWords(signalled.Error())
		return 128 + int(signalled.Signal)
	}
	if code, ok := errors.AsType[status](err); ok {
		return int(code)
	} else if err != nil {
		a.console.error(err.Error())
		return int(statusIncomplete)
	}
	return 0
}

// displayName is how the user called us, as far as the program's file name tells.
func displayName(program string) string {
	switch program {
	case "kubectl-flux_local", kubectlCompleter:
		return "kubectl flux-local"
	case "flux-local":
		return "flux local"
	}
	return program
}

func (a *app) rootCommand(program string) *cobra.Command {
	a.name = displayName(program)
	root := &cobra.Command{
		Use:   program,
		Short: "Show what Flux will apply, with no cluster",
		Long: "Show what Flux will apply, with no cluster. It finds the Kustomizations in a repository, and runs\n" +
			"the real \"flux build\" and \"helm template\" on private copies of their files.",
		Example: a.examples(
			"What does my branch change?", "diff",
			"Will Flux accept it?", "test",
			"What applies this file?", "trace apps/web/deployment.yaml"),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		Version:       a.version,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.ArbitraryArgs,
		RunE:          showHelp,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if a.beforeWork != nil && command.Name() != cobra.ShellCompRequestCmd {
				a.beforeWork()
			}
			a.command = command
			a.options.pathIsFlag = command.Flags().Changed("path")
			return applyVariables(command.Flags())
		},
	}
	root.SetOut(a.console.stdout)
	root.SetErr(a.console.stderr)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	a.options.addGeneralFlags(root.PersistentFlags())
	root.Flags().Bool("version", false, "print the version") // without cobra's -v, which other tools' scripts use
	root.AddCommand(a.reviewCommand(), a.diffCommand(), a.buildCommand(), a.testCommand(), a.getCommand(), a.treeCommand(), a.traceCommand(), a.whyCommand(),
		a.cacheCommand(), a.toolsCommand(), a.versionCommand())
	a.addCompletion(root)
	return root
}

// showHelp is for a command that only groups others.
func showHelp(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return command.Help()
	}
	command.SuggestionsMinimumDistance = 2
	if suggestions := command.SuggestionsFor(args[0]); len(suggestions) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], suggestions[0])
	}
	return usagef("unknown command %q", args[0])
}

func takes(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > most {
			return usagef("unexpected argument %q", args[most])
		} else if len(args) < least {
			return usagef("an argument is missing")
		}
		return nil
	}
}

// examples formats comments and command lines, given in turn.
func (a *app) examples(pairs ...string) string {
	var blocks []string
	for pair := range slices.Chunk(pairs, 2) {
		blocks = append(blocks, fmt.Sprintf("  # %s\n  %s %s", pair[0], a.name, pair[1]))
	}
	return strings.Join(blocks, "\n\n")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.print([]byte(a.version + "\n")) },
	}
}
