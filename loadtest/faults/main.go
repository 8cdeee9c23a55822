// Command faults breaks real gateways and a real Redis cluster on loopback
// while writers record what was acknowledged, and holds Tagwell to that record.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type settings struct {
	binary, server, cli string
	rounds              int
	seed                uint64
	only                string
	restores, proofs    bool
	nodeTimeout         time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.binary, "tagwell", "bin/tagwell", "the program under test")
	flag.StringVar(&s.server, "server", "redis-server", "the Redis program; with Valkey 9, slots also move atomically")
	flag.StringVar(&s.cli, "cli", "redis-cli", "the Redis client that takes the backup")
	flag.IntVar(&s.rounds, "rounds", 50, "number of rounds; 0 runs each fault once")
	flag.Uint64Var(&s.seed, "seed", 1, "seed for the order of faults, their victims and the writes")
	flag.StringVar(&s.only, "only", "", "the faults to run, with commas: "+strings.Join(faultNames(), ", "))
	flag.BoolVar(&s.restores, "restore", true, "after the rounds, back up under load and restore")
	flag.BoolVar(&s.proofs, "proofs", true, "end by showing that the checks can fail")
	flag.DurationVar(&s.nodeTimeout, "node-timeout", 1500*time.Millisecond, "cluster-node-timeout; raise it on a busy machine")
	flag.Parse()
	if flag.NArg() > 0 || s.rounds < 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	chosen := slices.Clone(faults)
	if s.only != "" {
		chosen = nil
		for name := range strings.SplitSeq(s.only, ",") {
			at := slices.Index(faultNames(), name)
			if at < 0 {
				return fmt.Errorf("-only: there is no fault %q; choose from %s", name, strings.Join(faultNames(), ", "))
			}
			chosen = append(chosen, faults[at])
		}
	}
	dir, err := os.MkdirTemp("", "tagwell-faults-")
	if err != nil {
		return err
	}
	r := &rig{settings: s, dir: dir, random: rand.New(rand.NewPCG(s.seed, 0))}
	err = r.start(ctx)
	if err == nil {
		err = r.playRounds(ctx, chosen)
	}
	if err == nil && s.restores {
		if err = r.backUpAndRestore(ctx); err != nil {
			err = fmt.Errorf("backup and restore: %w", err)
		}
	}
	if err == nil && s.proofs {
		err = r.proveChecksCanFail(ctx)
	}
	r.stop()
	if err != nil {
		return fmt.Errorf("%w\nThe seed was %d. Logs and data are in %s", err, s.seed, dir)
	}
	return os.RemoveAll(dir)
}

// playRounds goes through the faults again and again, each time in a new order.
func (r *rig) playRounds(ctx context.Context, chosen []fault) error {
	server := r.redis.Nodes[0]
	version := "Redis " + server.Info(ctx, "redis_version")
	if valkey := server.Info(ctx, "valkey_version"); valkey != "" {
		version = "Valkey " + valkey
	}
	if r.only == "" && server.Do(ctx, "CLUSTER", "GETSLOTMIGRATIONS").Error() != nil {
		chosen = slices.DeleteFunc(chosen, func(f fault) bool { return f.name == atomicMove })
		version += " (" + atomicMove + " needs Valkey 9, and is left out)"
	}
	if r.rounds == 0 {
		r.rounds = len(chosen)
	}
	fmt.Printf("%d rounds on %s, seed %d\n", r.rounds, version, r.seed)

	var total tally
	for round := range r.rounds {
		if round%len(chosen) == 0 {
			r.random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		}
		f, began := chosen[round%len(chosen)], time.Now()
		counts, note, err := r.playRound(ctx, f)
		if err != nil {
			return fmt.Errorf("round %d, %s: %w", round+1, f.name, err)
		}
		total.add(counts)
		fmt.Printf("%3d %-14s %4.1fs  %s; %s\n", round+1, f.name, time.Since(began).Seconds(), counts, note)
	}
	fmt.Printf("In all: %s.\nNo acknowledged write was lost, no removed link returned, and verify was clean.\n", total)
	fmt.Printf("Every write was acknowledged or failed within %d ms.\n", total.slowestWrite.Milliseconds())
	if r.slowestResume > 0 {
		fmt.Printf("Writes resumed at most %d ms after the cluster's own failover.\n", r.slowestResume.Milliseconds())
	}
	return nil
}
