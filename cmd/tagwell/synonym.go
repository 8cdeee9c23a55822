package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"tagwell/names"
)

func newSynonymCommand() *cobra.Command {
	return group("synonym", "Make one tag stand for another",
		newSynonymAddCommand(), newSynonymRemoveCommand(), newSynonymListCommand(), newSynonymImportCommand())
}

func newSynonymAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add FROM TO",
		Short: "Make FROM stand for TO, and merge its items into TO",
		Long: `Make FROM stand for TO, and merge its items into TO. This is also how a tag is
renamed. Lookups give the merged result at once; counts are exact when the merge ends.`,
		Example: `  tagwell synonym add js javascript
  tagwell synonym add nyc "new york" --no-wait`,
		Args: arguments("FROM", "TO"),
	}
	noWait := addNoWaitFlag(cmd)
	connect(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asProduct(out)
		if err != nil {
			return err
		}
		job, err := api.AddSynonym(out.ctx, args[0], args[1])
		if err != nil {
			return err
		}
		return finishJob(out, api, job, *noWait, "merging", names.Quote(args[0])+" now stands for "+names.Quote(args[1])+".")
	})
	return cmd
}

func newSynonymRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove FROM",
		Short:   "Make FROM a tag of its own again; merged items stay merged",
		Example: `  tagwell synonym remove js`,
		Args:    arguments("FROM"),
	}
	connect(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asProduct(out)
		if err != nil {
			return err
		}
		removed, err := api.RemoveSynonym(out.ctx, args[0])
		if err != nil {
			return err
		}
		if !removed {
			return fmt.Errorf(`%s is not a synonym; "tagwell synonym list" shows them`, names.Quote(args[0]))
		}
		return out.result(map[string]string{"removed": args[0]}, func() { out.printf("%s is a tag of its own again.", names.Quote(args[0])) })
	})
	return cmd
}

func newSynonymListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the synonyms",
		Example: `  tagwell synonym list --json`,
		Args:    arguments(),
	}
	connect(cmd, func(out *console, c *connection, _ []string) error {
		api, err := c.asProduct(out)
		if err != nil {
			return err
		}
		synonyms, err := api.Synonyms(out.ctx)
		if err != nil {
			return err
		}
		return out.result(synonyms, func() {
			var rows [][]string
			for _, synonym := range synonyms {
				rows = append(rows, []string{synonym.From, synonym.To})
			}
			out.table([]string{"FROM", "TO"}, rows)
		})
	})
	return cmd
}
