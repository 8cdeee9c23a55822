package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/redis/rueidis"

	"tagwell/loadtest/process"
)

// Node is one Redis process.
type Node struct {
	*process.Process `json:"-"` // nil in a cluster that Load returned

	Proxy *Proxy `json:"-"` // nil unless the cluster is Proxied

	Dir     string
	Server  string // the program
	Port    int
	BusPort int
	// Addr is what the node announces: its own port, or a proxy's.
	Addr     string
	Detached bool
}

func (n *Node) configFile() string { return filepath.Join(n.Dir, "redis.conf") }

// Restart runs the node from its folder, and waits until it has loaded its data.
func (n *Node) Restart(ctx context.Context) error {
	cmd := exec.Command(n.Server, n.configFile())
	cmd.Dir = n.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: n.Detached}
	started, err := process.Start(cmd, filepath.Join(n.Dir, "redis.log"))
	if err != nil {
		return fmt.Errorf("starting Redis (install Debian's redis-server, or name another server): %w", err)
	}
	n.Process = started
	if n.Proxy != nil {
		if err := n.Proxy.open(); err != nil {
			return err
		}
	}
	return n.Await(ctx, func() error {
		if !n.running(ctx) || n.Info(ctx, "loading") != "0" {
			return fmt.Errorf("%s is not up", n.Addr)
		}
		return nil
	})
}

// Kill is kill -9. The node's proxy goes with it, and what that was holding.
func (n *Node) Kill() {
	n.Process.Kill()
	if n.Proxy != nil {
		n.Proxy.close()
	}
}

// running reports whether this node, and no other server, is on its port.
func (n *Node) running(ctx context.Context) bool { return n.Info(ctx, "config_file") == n.configFile() }

// Do sends one command on a connection of its own, past any proxy.
func (n *Node) Do(ctx context.Context, words ...string) rueidis.RedisResult {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{process.Loopback(n.Port)},
		DialCtxFn: func(_ context.Context, addr string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", addr)
		},
		ClientSetInfo: rueidis.DisableClientSetInfo, ForceSingleClient: true, DisableCache: true, DisableRetry: true,
		PipelineMultiplex: -1, RingScaleEachConn: 1, ReadBufferEachConn: 4096, WriteBufferEachConn: 4096,
	})
	if client != nil {
		defer client.Close()
	}
	if err != nil {
		return rueidis.NewErrorResult(err)
	}
	return client.Do(ctx, client.B().Arbitrary(words...).Build())
}

// Info returns one field of INFO or, for cluster_*, of CLUSTER INFO. It is ""
// if the node does not answer.
func (n *Node) Info(ctx context.Context, field string) string {
	words := []string{"INFO"}
	if strings.HasPrefix(field, "cluster_") {
		words = []string{"CLUSTER", "INFO"}
	}
	text, _ := n.Do(ctx, words...).ToString()
	_, rest, _ := strings.Cut("\n"+strings.TrimPrefix(text, "txt:"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// ID returns the node's name in its cluster.
func (n *Node) ID(ctx context.Context) string {
	id, _ := n.Do(ctx, "CLUSTER", "MYID").ToString()
	return id
}
