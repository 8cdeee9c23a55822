package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"tagwell/loadtest/process"
)

const stateFile = "cluster.json"

type savedState struct {
	Primaries, Replicas int
	Nodes               []*Node
}

// Save records the cluster in its folder, for Load.
func (c *Cluster) Save() error {
	text, err := json.MarshalIndent(savedState{c.options.Primaries, c.options.Replicas, c.Nodes}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.options.Dir, stateFile), text, 0o644)
}

// Load returns the cluster that was saved in dir, whether it runs or not.
func Load(dir string) (*Cluster, error) {
	text, err := os.ReadFile(filepath.Join(dir, stateFile))
	if err != nil {
		return nil, err
	}
	var state savedState
	err = json.Unmarshal(text, &state)
	return &Cluster{Nodes: state.Nodes, options: Options{Dir: dir, Primaries: state.Primaries, Replicas: state.Replicas}}, err
}

// Resume starts the nodes that are not running.
func (c *Cluster) Resume(ctx context.Context) error {
	for _, node := range c.Nodes {
		if node.running(ctx) {
			continue
		}
		if err := node.Restart(ctx); err != nil {
			return err
		}
	}
	return c.AwaitHealthy(ctx)
}

// Shutdown ends the running nodes, whichever process started them.
func (c *Cluster) Shutdown(ctx context.Context) error {
	for _, node := range c.Nodes {
		err := process.Poll(ctx, func() error {
			if !node.running(ctx) {
				return nil
			}
			return fmt.Errorf("%s still runs: %w", node.Addr, node.Do(ctx, "SHUTDOWN", "NOW").Error())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
