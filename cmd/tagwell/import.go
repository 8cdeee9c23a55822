package main

import (
	"github.com/spf13/cobra"

	"tagwell/records"
)

const aboutFiles = `FILE is CSV, TSV or JSON Lines, gzipped or not; - is standard input. A column
flag takes a header, a position from 1, or "none".

A bad row is reported with its line, the rest is loaded, and the exit status is 1.
An import that was interrupted can simply be run again.`

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Load links from a file, or restore an export",
		Long:  "Load links from a file, or restore an export. The usual headers are found unaided.\n\n" + aboutFiles,
		Example: `  tagwell import links.csv
  tagwell import posts.tsv.gz --item-column slug --tag-column keywords --tag-separator '|'
  tagwell import links.csv --dry-run
  tagwell export --key "$OLD" | tagwell import - --key "$NEW"`,
	}
	l := newLoader(cmd, records.Links, map[records.Role]string{
		records.Item:     "item ids",
		records.Tag:      "tags",
		records.User:     "the items' users, such as owners",
		records.Time:     "tagged times; without one, links get the time of the import",
		records.ItemType: `item types, to make ids such as "Post:7"`,
	})
	l.addTagSeparatorFlag(cmd)
	l.addTimeFormatFlag(cmd)
	addJSONFlag(cmd)
	return cmd
}

func newSynonymImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Load synonyms from a file, and merge their items",
		Long:  "Load synonyms from a file, and merge their items. If the file has a column of\napprovals, only the approved rows are loaded.\n\n" + aboutFiles,
		Example: `  tagwell synonym import synonyms.csv
  tagwell synonym import renames.tsv --from-column before --to-column after`,
	}
	l := newLoader(cmd, records.Synonyms, map[records.Role]string{
		records.From:     "the names that give way",
		records.To:       "the names that they stand for",
		records.Approved: "approvals; a row is left out if that is empty, no, false or 0",
	})
	l.terms = true
	l.addTagSeparatorFlag(cmd)
	cmd.Flags().BoolVar(&l.noWait, "no-wait", false, "do not wait for the merges to end")
	return cmd
}

func newQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Load past searches, to suggest them",
		Long: `Load past searches, to suggest them. A row counts once, or as its count column
says. The rows of one search add up, and replace what an earlier import gave it.

` + aboutFiles,
		Example: `  tagwell query import searches.csv
  tagwell query import report.tsv --query-column phrase --count-column clicks`,
	}
	l := newLoader(cmd, records.Searches, map[records.Role]string{
		records.Query: "search texts",
		records.Count: "how often each was made",
		records.User:  "who made each, as a search is suggested only once five users have",
		records.Time:  "when each was made, within 30 days; never guessed, and else now",
	})
	l.terms = true
	l.addTimeFormatFlag(cmd)
	return group("query", "Work with past searches", cmd)
}
