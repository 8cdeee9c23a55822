// Package cluster runs a Redis cluster or a single node on loopback, from an
// installed redis-server or valkey-server, with the recommended settings.
package cluster

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"tagwell/loadtest/process"
)

const slotCount = 16384

//go:embed redis.conf
var recommended string

// Options describes what to start.
type Options struct {
	Dir    string // gets one folder for each node
	Server string // the program; redis-server by default
	// Primaries is the number of shards. With 0, one primary runs outside cluster mode.
	Primaries int
	Replicas  int      // for each primary
	Settings  []string // redis.conf lines, which override the recommended ones
	FirstPort int      // 0 takes free ports
	Detached  bool     // the nodes outlive this process and its terminal
	Proxied   bool     // each node announces a Proxy, which clients and replicas then use
}

// Cluster is a set of running nodes. It starts with the primaries first.
type Cluster struct {
	Nodes   []*Node
	options Options
}

// Start returns once every replica is in step and every node knows the others.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{options: options}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	shards := max(1, c.options.Primaries)
	for range shards * (1 + c.options.Replicas) {
		if _, err := c.startNode(ctx); err != nil {
			return err
		}
	}
	if c.options.Primaries == 0 {
		for _, replica := range c.Nodes[1:] {
			host, port, _ := strings.Cut(c.Nodes[0].Addr, ":")
			if err := replica.Do(ctx, "REPLICAOF", host, port).Error(); err != nil {
				return err
			}
		}
		return c.AwaitHealthy(ctx)
	}
	for i, node := range c.Nodes[:shards] {
		first, last := i*slotCount/shards, (i+1)*slotCount/shards-1
		if err := cmp.Or(
			node.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1)).Error(),
			node.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(first), strconv.Itoa(last)).Error(),
		); err != nil {
			return err
		}
	}
	for i, node := range c.Nodes {
		if err := meet(ctx, node, c.Nodes[:i]); err != nil {
			return err
		}
	}
	for i, replica := range c.Nodes[shards:] {
		if err := follow(ctx, replica, c.Nodes[i%shards]); err != nil {
			return err
		}
	}
	return c.announce(ctx, c.Nodes[shards:])
}

// announce spreads the news of replicas faster than gossip would. The cluster
// lists a replica only once it has been sent something.
func (c *Cluster) announce(ctx context.Context, replicas []*Node) error {
	for _, replica := range replicas {
		err := process.Poll(ctx, func() error {
			if replica.Info(ctx, "master_link_status") != "up" || replica.Info(ctx, "slave_repl_offset") == "0" {
				return fmt.Errorf("%s has not synced", replica.Addr)
			}
			return meet(ctx, replica, c.Nodes)
		})
		if err != nil {
			return err
		}
	}
	return c.AwaitHealthy(ctx)
}

func (c *Cluster) startNode(ctx context.Context) (*Node, error) {
	o := c.options
	node := &Node{Server: cmp.Or(o.Server, "redis-server"), Detached: o.Detached}
	var err error
	if o.FirstPort != 0 {
		node.Port = o.FirstPort + len(c.Nodes)
	} else if node.Port, err = process.FreePort(); err != nil {
		return nil, err
	}
	if node.BusPort, err = process.FreePort(); err != nil {
		return nil, err
	}
	announced := node.Port
	if o.Proxied {
		if announced, err = process.FreePort(); err != nil {
			return nil, err
		}
		node.Proxy = &Proxy{addr: process.Loopback(announced), target: process.Loopback(node.Port)}
	}
	node.Addr = process.Loopback(announced)
	if node.Dir, err = filepath.Abs(filepath.Join(o.Dir, strconv.Itoa(node.Port))); err != nil {
		return nil, err
	}

	config := recommended + fmt.Sprintf("bind 127.0.0.1\nport %d\n", node.Port)
	if o.Primaries > 0 {
		config += fmt.Sprintf("cluster-enabled yes\ncluster-port %d\ncluster-announce-ip 127.0.0.1\n", node.BusPort)
	}
	if o.Proxied {
		config += fmt.Sprintf("cluster-announce-port %d\n", announced)
	}
	config += strings.Join(o.Settings, "\n") + "\n"
	if err := cmp.Or(os.MkdirAll(node.Dir, 0o755), os.WriteFile(node.configFile(), []byte(config), 0o644)); err != nil {
		return nil, err
	}
	c.Nodes = append(c.Nodes, node)
	return node, node.Restart(ctx)
}

func meet(ctx context.Context, node *Node, others []*Node) error {
	for _, other := range others {
		if other == node {
			continue
		}
		host, port, _ := strings.Cut(other.Addr, ":")
		if err := node.Do(ctx, "CLUSTER", "MEET", host, port, strconv.Itoa(other.BusPort)).Error(); err != nil {
			return err
		}
	}
	return nil
}

func follow(ctx context.Context, replica, primary *Node) error {
	id := primary.ID(ctx)
	return process.Poll(ctx, func() error { return replica.Do(ctx, "CLUSTER", "REPLICATE", id).Error() })
}

// AddShard starts one more primary, with its replicas and no slots.
func (c *Cluster) AddShard(ctx context.Context) (*Node, error) {
	first := len(c.Nodes)
	for i := range 1 + c.options.Replicas {
		node, err := c.startNode(ctx)
		if err == nil {
			err = meet(ctx, node, c.Nodes[:first+i])
		}
		if err == nil && i > 0 {
			err = follow(ctx, node, c.Nodes[first])
		}
		if err != nil {
			return nil, err
		}
	}
	return c.Nodes[first], c.announce(ctx, c.Nodes[first+1:])
}

// URL returns the value for --redis.
func (c *Cluster) URL() string { return "redis://" + c.Nodes[0].Addr }

// Stop kills every node. What they acknowledged is in their files.
func (c *Cluster) Stop() {
	for _, node := range c.Nodes {
		if node.Process != nil {
			node.Kill()
		}
	}
}
