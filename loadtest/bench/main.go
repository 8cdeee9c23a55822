// Command bench measures the built bin/tagwell on loopback. Each scenario starts
// its own servers, checks every reply, and prints Markdown tables. A wrong reply
// fails it; a missed speed target is marked in its table.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tagwell/loadtest/rig"
)

// bench is one run of a scenario: its processes, and the settings that all share.
type bench struct {
	*rig.Rig
	only        *regexp.Regexp
	duration    time.Duration
	rounds      int
	connections int
}

func main() {
	log.SetFlags(log.Ltime)
	root := &cobra.Command{
		Use:          "bench",
		Short:        "Measure Tagwell on loopback; run it from the repository's root",
		SilenceUsage: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(compareCommand(), wideCommand(), importCommand(), linksCommand(),
		mergeCommand(), neighbourCommand(), searchesCommand(), soakCommand(), seedCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// scenario makes a command that runs on a rig of its own, and clears it away.
func scenario(name, summary string, run func(context.Context, *bench) error) (*cobra.Command, *bench) {
	b := &bench{}
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs}
	tagwell := cmd.Flags().String("tagwell", "bin/tagwell", "the program to measure")
	server := cmd.Flags().String("server", "redis-server", "the Redis program, such as valkey-server")
	timeout := cmd.Flags().Duration("timeout", time.Hour, "give up after this long")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if b.Rig, err = rig.New(*tagwell, *server); err != nil {
			return err
		}
		defer b.Close()
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if err := run(ctx, b); err != nil {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("not finished after %s; raise --timeout, or ask for less: %w", *timeout, err)
			}
			return fmt.Errorf("%w\n%s", err, b.LogTails())
		}
		return nil
	}
	return cmd, b
}

// addCaseFlag lets a scenario run only some of its cases.
func (b *bench) addCaseFlag(cmd *cobra.Command, examples string) {
	b.only = regexp.MustCompile("")
	cmd.Flags().Func("only", "run the cases that match this `regexp`, such as "+examples, func(text string) (err error) {
		b.only, err = regexp.Compile(text)
		return err
	})
}

// addRunFlags adds the settings of interleaved runs.
func (b *bench) addRunFlags(cmd *cobra.Command, duration time.Duration, rounds int) {
	cmd.Flags().DurationVar(&b.duration, "duration", duration, "the length of one run")
	cmd.Flags().IntVar(&b.rounds, "rounds", rounds, "runs of each case, taking turns with the others")
	cmd.Flags().IntVar(&b.connections, "connections", 64, "connections that send requests")
}
