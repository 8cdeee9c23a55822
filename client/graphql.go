package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"tagwell/problem"
)

// Variables are those of one GraphQL operation.
type Variables map[string]any

type graphQLError struct {
	Message    string `json:"message"`
	Extensions struct {
		Code problem.Code `json:"code"`
	} `json:"extensions"`
}

func (e graphQLError) problem() *problem.Error {
	return &problem.Error{Code: e.Extensions.Code, Message: e.Message}
}

// GraphQL runs one operation and returns its data, or its first error. It tries
// again only for the quota, since a mutation that timed out may have happened.
func GraphQL[Data any](ctx context.Context, c *Client, operation string, variables Variables) (Data, error) {
	return run[Data](ctx, c, operation, variables, never)
}

func run[Data any](ctx context.Context, c *Client, operation string, variables Variables, repeatable func() bool) (Data, error) {
	var data Data
	body, err := json.Marshal(map[string]any{"query": operation, "variables": variables})
	if err != nil {
		return data, errors.New("an argument is not UTF-8 text; check your terminal's encoding")
	}
	err = c.retry(ctx, repeatable, func() error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return c.send(ctx, request{method: http.MethodPost, path: "/graphql", contentType: "application/json", body: body}, func(body io.Reader) error {
			var reply struct {
				Data   *Data          `json:"data"`
				Errors []graphQLError `json:"errors"`
			}
			switch err := c.decode(body, &reply); {
			case err != nil:
				return err
			case len(reply.Errors) > 0:
				return reply.Errors[0].problem()
			case reply.Data == nil:
				return c.notTagwell("no data")
			}
			data = *reply.Data
			return nil
		})
	})
	return data, err
}

// result is the data of an operation whose one field has the alias "result".
type result[T any] struct {
	Result T `json:"result"`
}

func call[T any](ctx context.Context, c *Client, operation string, variables Variables) (T, error) {
	data, err := GraphQL[result[T]](ctx, c, operation, variables)
	return data.Result, err
}
