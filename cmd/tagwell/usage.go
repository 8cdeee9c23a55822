package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tagwell/names"
)

// group holds commands that each have --json. Unlike cobra's default, it fails
// on a command that it does not have.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                name,
		Short:              short,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	var known, examples []string
	for _, command := range commands {
		example, _, _ := strings.Cut(command.Example, "\n")
		known, examples = append(known, command.Name()), append(examples, example)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("unknown command %s for %q; use %s", names.Quote(args[0]), cmd.CommandPath(), strings.Join(known, ", "))
	}
	addJSONFlag(commands...)
	cmd.AddCommand(commands...)
	return cmd
}

// arguments demands one argument for each name.
func arguments(wanted ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(wanted):
			return fmt.Errorf("missing %s; usage: %s", strings.Join(wanted[len(args):], " and "), cmd.UseLine())
		case len(args) > len(wanted):
			return fmt.Errorf("too many arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// acceptSingulars lets --scope stand for --scopes.
func acceptSingulars(cmd *cobra.Command, plurals ...string) {
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if slices.Contains(plurals, name+"s") {
			name += "s"
		}
		return pflag.NormalizedName(name)
	})
}

func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	// This fails only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
