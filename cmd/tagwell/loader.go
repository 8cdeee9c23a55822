package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tagwell/client"
	"tagwell/records"
	"tagwell/transfer/wire"
)

// refusalsOnTerminal keeps a file with one fault in every row from flooding the screen.
const refusalsOnTerminal = 30

// loader is what the import commands share.
type loader struct {
	content records.Content
	options records.Options
	columns map[records.Role]*string
	terms   bool
	dryRun  bool
	noWait  bool
}

// loaded is an import's result.
type loaded struct {
	wire.Counts
	Kinds wire.Tally `json:"kinds"`
	// Skipped counts the synonyms that are not approved.
	Skipped int64    `json:"skipped"`
	Jobs    []string `json:"jobs"`
	DryRun  bool     `json:"dryRun"`
}

func newLoader(cmd *cobra.Command, content records.Content, columns map[records.Role]string) *loader {
	l := &loader{content: content, columns: map[records.Role]*string{}}
	flags := cmd.Flags()
	for role, holds := range columns {
		l.columns[role] = flags.String(role.Flag(), "", "the `column` of "+holds)
	}
	flags.BoolVar(&l.options.NoHeader, "no-header", false, "the first row is data")
	flags.StringVar(&l.options.Delimiter, "delimiter", "", "the `character` between cells, or \"tab\"; found unaided if it is , ; | or a tab")
	flags.StringVar(&l.options.Encoding, "encoding", "", "the `name` of the file's encoding if that is not UTF-8, such as windows-1252")
	flags.BoolVar(&l.dryRun, "dry-run", false, "check every row, and write nothing")
	cmd.Args = arguments("FILE")
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	connect(cmd, l.run)
	return l
}

func (l *loader) addTagSeparatorFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.options.TagSeparator, "tag-separator", "", "the `text` between the tags of one cell, or \"array\" for [\"a\",\"b\"] and {a,b}, or \"none\"")
	completeFlag(cmd, "tag-separator", records.Array, records.None)
}

func (l *loader) addTimeFormatFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.options.TimeFormat, "time-format", "", "the `format` of ambiguous times: "+strings.Join(records.TimeFormats, ", "))
	completeFlag(cmd, "time-format", records.TimeFormats...)
}

func (l *loader) run(out *console, c *connection, args []string) error {
	api, err := c.asProduct(out)
	if err != nil {
		return err
	}
	input, err := openInput(out.ctx, args[0], out.in)
	if err != nil {
		return err
	}
	defer input.Close()
	l.options.Columns = map[records.Role]string{}
	for role, column := range l.columns {
		l.options.Columns[role] = *column
	}
	reader, err := records.Open(input, l.content, l.options)
	if err != nil {
		return fmt.Errorf("%s: %w", input.name, err)
	}
	out.notef("Reading %s as %s", input.name, reader.Describe())

	var readErr error
	summary, sendErr := api.Import(out.ctx, l.reporting(out, input), func(batches *client.Batches) error {
		readErr = reader.Read(batches)
		return nil
	})
	for _, warning := range reader.Warnings {
		out.notef("%s: warning: %s", input.name, warning)
	}
	result := loaded{Counts: summary.Counts.Total(), Kinds: summary.Counts, Skipped: reader.Skipped, Jobs: summary.Jobs, DryRun: l.dryRun}
	if sendErr != nil && result.Counts == (wire.Counts{}) {
		return sendErr
	}
	var mergeErr error
	for _, id := range summary.Jobs {
		if sendErr == nil && mergeErr == nil && !l.noWait {
			_, mergeErr = awaitJob(out, api, id, "merging")
		}
	}
	switch err := out.result(result, func() { result.print(out) }); {
	case err != nil:
		return err
	case sendErr != nil:
		return withHint(sendErr, "the import stopped part-way, and is safe to run again")
	case readErr != nil:
		return fmt.Errorf("%s: %w", input.name, readErr)
	case result.Refused > 0:
		return fmt.Errorf("refused %s; put right the causes above, and import the file again", plural(result.Refused, "record"))
	}
	return mergeErr
}

func (l *loader) reporting(out *console, input *input) client.ImportOptions {
	shown, limited := 0, isTerminal(out.notes)
	return client.ImportOptions{
		DryRun: l.dryRun,
		Terms:  l.terms,
		OnRefusal: func(refusal wire.Refusal) {
			if shown++; !limited || shown <= refusalsOnTerminal {
				out.notef("%s", fmt.Sprintf("%s: line %d: %s", input.name, refusal.Line, refusal.Message))
			} else if shown == refusalsOnTerminal+1 {
				out.notef("More rows are refused; to list them all, add: 2> refused.txt")
			}
		},
		OnProgress: func(soFar wire.Tally) {
			total := soFar.Total()
			out.progress(plural(total.Added+total.Existing+total.Refused, "record"), input.read.Load(), input.size)
		},
	}
}

var kindLabels = map[wire.Kind]string{
	wire.Tag: "tag links", wire.User: "user links", wire.Synonym: "synonyms",
	wire.Search: "search rows", wire.History: "searches", wire.Blocked: "blocked suggestions",
}

func (r loaded) print(out *console) {
	for _, kind := range wire.DataKinds {
		counts, found := r.Kinds[kind]
		switch {
		case !found:
		case r.DryRun:
			out.printf("%s: %d valid, %d refused", kindLabels[kind], counts.Added, counts.Refused)
		default:
			out.printf("%s: %d added, %d already there, %d refused", kindLabels[kind], counts.Added, counts.Existing, counts.Refused)
		}
	}
	switch {
	case r.Skipped > 0:
		out.printf("not approved: %d left out (--%s %s loads them too)", r.Skipped, records.Approved.Flag(), records.None)
	case len(r.Kinds) == 0:
		out.printf("Found no records.")
	}
	if r.DryRun {
		out.printf("This was a dry run: nothing was written.")
	}
}
