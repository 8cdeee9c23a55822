// Command localcluster is behind `make cluster` and `make cluster-stop`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"tagwell/loadtest/cluster"
)

func main() {
	options := cluster.Options{Detached: true}
	flag.StringVar(&options.Dir, "dir", ".cluster", "folder for the nodes' data and logs; remove it to start afresh")
	flag.StringVar(&options.Server, "server", "redis-server", "the server program, such as valkey-server")
	flag.IntVar(&options.Primaries, "primaries", 3, "number of shards; 0 runs a single node outside cluster mode")
	flag.IntVar(&options.Replicas, "replicas", 1, "replicas for each primary")
	flag.IntVar(&options.FirstPort, "port", 7001, "the first node's port; 0 takes free ports")
	flag.Func("set", "a further redis.conf `line`; may be repeated", func(line string) error {
		options.Settings = append(options.Settings, line)
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: localcluster [flags] start|stop\n\nstart prints the cluster's URL, and keeps it in <dir>/url.")
		flag.PrintDefaults()
	}
	flag.Parse()

	run := map[string]func(context.Context, cluster.Options) error{"start": start, "stop": stop}[flag.Arg(0)]
	if run == nil || flag.NArg() != 1 || options.Primaries < 0 || options.Replicas < 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, options)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "localcluster:", err)
		os.Exit(1)
	}
}

func start(ctx context.Context, options cluster.Options) error {
	c, err := cluster.Load(options.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if c, err = cluster.Start(ctx, options); err == nil {
			err = c.Save()
		}
	case err == nil:
		fmt.Fprintf(os.Stderr, "Using the %s cluster in %s. For a new one, stop it and remove that folder.\n", c.Nodes[0].Server, options.Dir)
		err = c.Resume(ctx)
	}
	if err != nil {
		return err
	}
	fmt.Println(c.URL())
	return os.WriteFile(filepath.Join(options.Dir, "url"), []byte(c.URL()+"\n"), 0o644)
}

func stop(ctx context.Context, options cluster.Options) error {
	c, err := cluster.Load(options.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(os.Stderr, "There is no cluster in %s.\n", options.Dir)
		return nil
	} else if err != nil {
		return err
	}
	return c.Shutdown(ctx)
}
