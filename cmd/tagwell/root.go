package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tagwell",
		Short: "Tag items, find them both ways, and suggest while people type",
		Long: `Tagwell is a tagging service with a GraphQL and a REST API.

"serve" runs it. Every other command is a client of a running server.
Every flag is also an environment variable: --item-column is TAGWELL_ITEM_COLUMN.`,
		Example: `  tagwell serve
  export TAGWELL_KEY=$(tagwell product create photos)
  tagwell import links.csv
  tagwell export > photos.jsonl`,
		Version:           buildVersion(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.AddCommand(newServeCommand(), newProductCommand(), newKeyCommand(), newImportCommand(), newExportCommand(),
		newSynonymCommand(), newQueryCommand(), newJobCommand(), newVerifyCommand(), newVersionCommand())
	return root
}

// readEnvironment gives each flag that the command line left out the value of
// its TAGWELL_ variable. An empty variable counts as unset.
func readEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TAGWELL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if value == "" || flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	})
	return errors.Join(errs...)
}
