package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"tagwell/names"
	"tagwell/records"
	"tagwell/transfer/wire"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the whole product to standard output",
		Long: `Write the product's links, times, users, synonyms, blocked suggestions and search
counts to standard output, in a form that import restores. Keys and quotas stay behind.

Writes may go on meanwhile, but those may be missed: stop them before a move.`,
		Example: `  tagwell export | gzip > photos.jsonl.gz
  tagwell export --format csv > links.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("export takes no file, and writes to standard output; use: %s > FILE", cmd.CommandPath())
			}
			return nil
		},
	}
	format := cmd.Flags().String("format", "jsonl", "jsonl for everything, or csv for the links, safe to open in a spreadsheet")
	completeFlag(cmd, "format", "jsonl", "csv")
	connect(cmd, func(out *console, c *connection, _ []string) error {
		if *format != "jsonl" && *format != "csv" {
			return fmt.Errorf("--format %s is unknown; use jsonl or csv", names.Quote(*format))
		}
		api, err := c.asProduct(out)
		if err != nil {
			return err
		}
		product, err := api.Product(out.ctx, "")
		if err != nil {
			return err
		}
		var (
			table   *records.LinkWriter
			written int64
			// A bar would be drawn across the data.
			quiet = isTerminal(cmd.OutOrStdout())
		)
		if *format == "csv" {
			table = records.NewLinkWriter(out.results)
		}
		err = api.Export(out.ctx, table != nil, func(line []byte, r *wire.Record) error {
			data := r.Kind != wire.Header && r.Kind != wire.End
			if data {
				if written++; written%1000 == 0 && !quiet {
					out.progress(plural(written, "record"), written, product.LinkCount)
				}
			}
			switch {
			case table == nil:
				_, err := out.results.Write(line)
				return err
			case data:
				return table.Write(r)
			case r.Kind == wire.End:
				return table.Flush()
			}
			return nil
		})
		if err == nil {
			err = out.flush()
		}
		if err != nil {
			if written > 0 {
				return withHint(err, "the output is incomplete")
			}
			return err
		}
		out.notef("Exported %s of %s.", plural(written, "record"), product.ID)
		return nil
	})
	return cmd
}
