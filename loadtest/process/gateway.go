package process

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Gateway is a running `tagwell serve`.
type Gateway struct {
	*Process
	URL        string
	MetricsURL string
	DataDir    string

	binary, dir string
	args        []string
}

// StartGateway runs binary's serve command with flags on free ports, with its
// data and log in dir, and waits until it is ready.
func StartGateway(ctx context.Context, binary, dir string, flags ...string) (*Gateway, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	metricsPort, err := FreePort()
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		URL: "http://" + Loopback(port), MetricsURL: "http://" + Loopback(metricsPort) + "/metrics",
		DataDir: filepath.Join(dir, "data"), binary: binary, dir: dir,
	}
	g.args = append([]string{"serve", "--listen", Loopback(port), "--metrics-listen", Loopback(metricsPort), "--data", g.DataDir}, flags...)
	if err := g.Restart(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

// Restart runs a gateway that has ended again, on the same ports and data.
func (g *Gateway) Restart(ctx context.Context) error {
	started, err := Start(Tagwell(g.binary, g.args...), filepath.Join(g.dir, "gateway.log"))
	if err != nil {
		return err
	}
	g.Process = started
	client := http.Client{Timeout: 5 * time.Second}
	err = g.Await(ctx, func() error {
		reply, err := client.Get(g.URL + "/readyz")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz gives %s", reply.Status)
		}
		return nil
	})
	if err != nil {
		g.Kill()
	}
	return err
}

// Tagwell returns a command that no TAGWELL_* or OTEL_* variable of the
// caller's can point at another store, server or collector.
func Tagwell(binary string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "TAGWELL_") || strings.HasPrefix(setting, "OTEL_")
	})
	return cmd
}
