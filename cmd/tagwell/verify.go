package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tagwell/transfer/wire"
)

// verified is the result of verify. Cursor is set if that stopped early.
type verified struct {
	Links    int64  `json:"links"`
	Problems int64  `json:"problems"`
	Repaired int64  `json:"repaired"`
	Cursor   string `json:"cursor,omitempty"`
}

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that both copies of every link and all counts agree",
		Long: `Check that both copies of every link, the directories and all counts agree, while
the product stays in use. The exit status is 1 if a problem is left.`,
		Example: `  tagwell verify
  tagwell verify --repair`,
		Args: arguments(),
	}
	repair := cmd.Flags().Bool("repair", false, "mend what is wrong, taking the items' copy as the truth")
	resume := cmd.Flags().String("resume", "", "go on from the `cursor` that an interrupted check printed")
	addJSONFlag(cmd)
	connect(cmd, func(out *console, c *connection, _ []string) error {
		api, err := c.asProduct(out)
		if err != nil {
			return err
		}
		result := verified{Cursor: *resume}
		var noted []string
		stopped := api.Verify(out.ctx, *resume, *repair, func(step wire.Verified) {
			result.add(out, step)
			for _, note := range step.Notes {
				if !slices.Contains(noted, note) {
					noted = append(noted, note)
					out.notef("%s", note)
				}
			}
			out.progress("checked "+plural(result.Links, "link"), result.Links, 0)
		})
		if stopped != nil && result.Cursor == *resume {
			return stopped
		}
		switch err := out.result(result, func() {
			out.printf("Checked %s: %s, %d repaired.", plural(result.Links, "link"), plural(result.Problems, "problem"), result.Repaired)
		}); {
		case err != nil:
			return err
		case stopped != nil:
			return withHint(stopped, "the check is not finished; to go on, add --resume '"+result.Cursor+"'")
		case result.Problems > result.Repaired:
			return fmt.Errorf("%s left; run: tagwell verify --repair", plural(result.Problems-result.Repaired, "problem"))
		}
		return nil
	})
	return cmd
}

func (v *verified) add(out *console, step wire.Verified) {
	v.Links += step.Links
	v.Cursor = step.Cursor
	report := out.printf
	if out.asJSON {
		report = out.notef
	}
	for _, found := range step.Problems {
		v.Problems++
		if found.Repaired {
			v.Repaired++
			found.Detail += " (repaired)"
		}
		report("%s: %s", found.Kind, found.Detail)
	}
}
