package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tagwell/client"
	"tagwell/names"
	"tagwell/tenancy"
)

func newKeyCommand() *cobra.Command {
	return group("key", "Create, list and revoke a product's API keys", newKeyCreateCommand(), newKeyListCommand(), newKeyRevokeCommand())
}

// connectManager is connect for a command that an ADMIN key runs on its own
// product, and the operator on any.
func connectManager(cmd *cobra.Command, run func(out *console, api *client.Client, product string, args []string) error) {
	product := cmd.Flags().String("product", "", "act as the operator on the product with this `id`, and not on that of --key")
	connectOperator(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asManager(out, *product)
		if err != nil {
			return err
		}
		return run(out, api, *product, args)
	})
}

func newKeyCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create --scopes SCOPE,...",
		Short: "Create a key, and print its secret",
		Example: `  tagwell key create --scopes read,write
  tagwell key create --product photos --scopes suggest,record --origins https://photos.example.com`,
		Args: arguments(),
	}
	var known []string
	for _, scope := range tenancy.AllScopes {
		known = append(known, strings.ToLower(string(scope)))
	}
	scopes := cmd.Flags().StringSlice("scopes", nil, "what the key may do: a `list` of "+strings.Join(known, ", "))
	origins := cmd.Flags().StringSlice("origins", nil, "a `list` of the sites whose pages may use the key")
	acceptSingulars(cmd, "scopes", "origins")
	completeFlag(cmd, "scopes", known...)
	connectManager(cmd, func(out *console, api *client.Client, product string, _ []string) error {
		if len(*scopes) == 0 {
			return fmt.Errorf("say what the key may do with --scopes: any of %s", strings.Join(known, ", "))
		}
		for i, scope := range *scopes {
			if (*scopes)[i] = strings.ToUpper(strings.TrimSpace(scope)); !slices.Contains(tenancy.AllScopes, tenancy.Scope((*scopes)[i])) {
				return fmt.Errorf("%s is not a scope; use any of %s", names.Quote(scope), strings.Join(known, ", "))
			}
		}
		created, err := api.CreateKey(out.ctx, product, *scopes, *origins)
		if err != nil {
			return err
		}
		return out.result(created, func() {
			out.notef("Created the key %s. Keep its secret, which is shown only once.", created.Key.ID)
			out.printf("%s", created.Secret)
		})
	})
	return cmd
}

func newKeyListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the keys, without their secrets",
		Example: `  tagwell key list --product photos`,
		Args:    arguments(),
	}
	connectManager(cmd, func(out *console, api *client.Client, product string, _ []string) error {
		keys, err := api.Keys(out.ctx, product)
		if err != nil {
			return err
		}
		return out.result(keys, func() {
			var rows [][]string
			for _, key := range keys {
				rows = append(rows, []string{key.ID, key.CreatedAt.Format(time.RFC3339), strings.Join(key.Scopes, ","), cmp.Or(strings.Join(key.Origins, ","), "-")})
			}
			out.table([]string{"ID", "CREATED", "SCOPES", "ORIGINS"}, rows)
		})
	})
	return cmd
}

func newKeyRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "Revoke a key; it stops working within 2 seconds",
		Example: `  tagwell key list
  tagwell key revoke ID`,
		Args: arguments("ID"),
	}
	connectManager(cmd, func(out *console, api *client.Client, product string, args []string) error {
		revoked, err := api.RevokeKey(out.ctx, product, args[0])
		if err != nil {
			return err
		}
		if !revoked { // the argument is not shown, as it may be a secret
			return fmt.Errorf(`the product has no key with that id; "tagwell key list" shows the ids`)
		}
		return out.result(map[string]string{"revoked": args[0]}, func() { out.printf("Revoked the key %s.", args[0]) })
	})
	return cmd
}
