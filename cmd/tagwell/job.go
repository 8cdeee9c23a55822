package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tagwell/client"
	"tagwell/problem"
)

func newJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job ID",
		Short: "Follow a merge or a deletion to its end",
		Example: `  tagwell job "$(tagwell synonym add js javascript --no-wait)"
  tagwell job ID --operator --no-wait --json`,
		Args: arguments("ID"),
	}
	operator := cmd.Flags().Bool("operator", false, "the job is the operator's: the deletion of a product")
	noWait := cmd.Flags().Bool("no-wait", false, "show the job as it stands")
	addJSONFlag(cmd)
	connectOperator(cmd, func(out *console, c *connection, args []string) error {
		open := c.asProduct
		if *operator || c.key == "" {
			open = c.asOperator
		}
		api, err := open(out)
		if err != nil {
			return err
		}
		var job client.Job
		if *noWait {
			job, err = api.Job(out.ctx, args[0])
		} else {
			job, err = awaitJob(out, api, args[0], "working")
		}
		if err != nil {
			return err
		}
		return out.result(job, func() {
			out.table([]string{"ID", "STATE", "DONE", "TOTAL", "ERROR"}, [][]string{{job.ID, job.State, fmt.Sprint(job.Done), fmt.Sprint(job.Total), job.Error}})
		})
	})
	return cmd
}

func addNoWaitFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("no-wait", false, `print the job's id for "tagwell job", and do not wait for its end`)
}

func awaitJob(out *console, api *client.Client, id, doing string) (client.Job, error) {
	job, err := api.Await(out.ctx, id, func(job client.Job) {
		out.progress(english.Sprintf("%s: %d of %d", doing, job.Done, job.Total), job.Done, job.Total)
	})
	if errors.Is(err, context.Canceled) || problem.CodeOf(err) == problem.Unavailable {
		return job, withHint(err, "the job goes on in the server, and can be followed with: tagwell job "+id)
	}
	return job, err
}

// finishJob reports a job that a command has started.
func finishJob(out *console, api *client.Client, job client.Job, noWait bool, doing, done string) error {
	if noWait {
		return out.result(job, func() { out.printf("%s", job.ID) })
	}
	if job.State != "DONE" {
		var err error
		if job, err = awaitJob(out, api, job.ID, doing); err != nil {
			return err
		}
	}
	return out.result(job, func() { out.printf("%s", done) })
}
