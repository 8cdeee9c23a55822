package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"tagwell/client"
	"tagwell/gateway"
)

// connection is the flags with which a command finds its server.
type connection struct {
	url, key      string
	token, folder string
	patience      time.Duration
}

// connect gives a command the flags of a client, and runs it with a console.
func connect(cmd *cobra.Command, run func(*console, *connection, []string) error) *connection {
	c := new(connection)
	flags := cmd.Flags()
	flags.StringVar(&c.url, "url", "http://127.0.0.1:8080", "the server's `address`")
	flags.StringVar(&c.key, "key", "", "the product's API key; TAGWELL_KEY keeps this `secret` out of the process list")
	flags.DurationVar(&c.patience, "retry-for", 2*time.Minute, "how long to wait for a server that is busy or failing over")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := newConsole(cmd)
		defer out.clearProgress()
		return cmp.Or(run(out, c, args), out.flush())
	}
	return c
}

// connectOperator is connect for a command that the operator can run.
func connectOperator(cmd *cobra.Command, run func(*console, *connection, []string) error) {
	c := connect(cmd, run)
	cmd.Flags().StringVar(&c.token, "operator-token", "", "the operator's `token`; for a server on this machine it is found in --data")
	cmd.Flags().StringVar(&c.folder, "data", "./tagwell-data", "the data `folder` of an embedded store on this machine")
	_ = cmd.MarkFlagDirname("data") // fails only for an unknown flag
}

func (c *connection) open(out *console, secret string) (*client.Client, error) {
	api, err := client.New(c.url, secret)
	if err != nil {
		return nil, err
	}
	api.Patience = c.patience
	api.OnWait = func(cause error) { out.notef("trying again for up to %s: %v", c.patience, cause) }
	return api, nil
}

func (c *connection) asProduct(out *console) (*client.Client, error) {
	if c.key == "" {
		return nil, errors.New(`this needs a product's key: set TAGWELL_KEY or give --key; "tagwell product create ID" and "tagwell key create" print one`)
	}
	return c.open(out, c.key)
}

// asOperator falls back on --key, which may hold the token.
func (c *connection) asOperator(out *console) (*client.Client, error) {
	token, err := c.operatorToken()
	if err != nil {
		return nil, err
	}
	if token == "" && c.key == "" {
		return nil, errors.New("this needs the operator's token: set TAGWELL_OPERATOR_TOKEN, or, for an embedded store on this machine, give its folder with --data")
	}
	return c.open(out, cmp.Or(token, c.key))
}

// asManager acts as the operator on a product that is named, and else on the key's own.
func (c *connection) asManager(out *console, product string) (*client.Client, error) {
	if product != "" {
		return c.asOperator(out)
	}
	if c.key == "" {
		return nil, errors.New("say which product: set TAGWELL_KEY to one of its ADMIN keys, or, as the operator, give --product")
	}
	return c.open(out, c.key)
}

// operatorToken never sends the embedded store's token to another machine.
func (c *connection) operatorToken() (string, error) {
	base, err := client.ParseURL(c.url)
	if err != nil || c.token != "" || !client.IsLoopback(base) {
		return c.token, err
	}
	stored, err := os.ReadFile(filepath.Join(c.folder, gateway.OperatorTokenFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && c.key == "" {
		return "", fmt.Errorf("%w; run this as the server's user, or set TAGWELL_OPERATOR_TOKEN", err)
	}
	return string(stored), nil
}
