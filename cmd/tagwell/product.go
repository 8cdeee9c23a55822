package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tagwell/client"
	"tagwell/names"
)

func newProductCommand() *cobra.Command {
	return group("product", "Create, list, limit and delete products (operator)",
		newProductCreateCommand(), newProductListCommand(), newProductQuotaCommand(), newProductDeleteCommand())
}

// addQuotaFlags returns a function that gives the limits that were set.
func addQuotaFlags(flags *pflag.FlagSet) func() client.QuotaChange {
	limit := func(name, usage string) func() *int64 {
		value := flags.Int64(name, 0, usage)
		return func() *int64 {
			if flags.Changed(name) {
				return value
			}
			return nil
		}
	}
	requests := limit("requests-per-second", "the request quota over all gateways (10,000 for a new product)")
	links := limit("max-links", "the most links; 0 is no limit, as for a new product")
	tags := limit("max-tags-per-item", "the most tags on one item (1,000 for a new product)")
	return func() client.QuotaChange {
		return client.QuotaChange{RequestsPerSecond: requests(), MaxLinks: links(), MaxTagsPerItem: tags()}
	}
}

func newProductCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create ID",
		Short: "Create a product, and print the secret of its first key",
		Example: `  export TAGWELL_KEY=$(tagwell product create photos)
  tagwell product create archive --partitions 48 --requests-per-second 50000`,
		Args: arguments("ID"),
	}
	partitions := cmd.Flags().Int("partitions", 1, "more than 1 for a product that outgrows a Redis node; fixed for good")
	quota := addQuotaFlags(cmd.Flags())
	connectOperator(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asOperator(out)
		if err != nil {
			return err
		}
		created, err := api.CreateProduct(out.ctx, args[0], *partitions, quota())
		if err != nil {
			return err
		}
		return out.result(created, func() {
			out.notef("Created the product %s. Its first key has every scope; keep the secret, which is shown only once.", created.Product.ID)
			out.printf("%s", created.Secret)
		})
	})
	return cmd
}

func newProductListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the products, with their sizes and quotas",
		Example: `  tagwell product list --json`,
		Args:    arguments(),
	}
	connectOperator(cmd, func(out *console, c *connection, _ []string) error {
		api, err := c.asOperator(out)
		if err != nil {
			return err
		}
		products, err := api.Products(out.ctx)
		if err != nil {
			return err
		}
		return out.result(products, func() { printProducts(out, products...) })
	})
	return cmd
}

func printProducts(out *console, products ...client.Product) {
	var rows [][]string
	for _, p := range products {
		maxLinks := "none"
		if p.Quota.MaxLinks != nil {
			maxLinks = fmt.Sprint(*p.Quota.MaxLinks)
		}
		rows = append(rows, []string{p.ID, fmt.Sprint(p.Partitions), fmt.Sprint(p.LinkCount), maxLinks,
			fmt.Sprint(p.Quota.MaxTagsPerItem), fmt.Sprint(p.Quota.RequestsPerSecond)})
	}
	out.table([]string{"ID", "PARTITIONS", "LINKS", "MAX LINKS", "MAX TAGS/ITEM", "REQUESTS/S"}, rows)
}

func newProductQuotaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quota ID",
		Short: "Show a product's quota, or change the limits that are given",
		Example: `  tagwell product quota photos
  tagwell product quota photos --requests-per-second 20000 --max-links 0`,
		Args: arguments("ID"),
	}
	quota := addQuotaFlags(cmd.Flags())
	connectOperator(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asOperator(out)
		if err != nil {
			return err
		}
		var product client.Product
		if change := quota(); change == (client.QuotaChange{}) {
			product, err = api.Product(out.ctx, args[0])
		} else {
			product, err = api.SetQuota(out.ctx, args[0], change)
		}
		if err != nil {
			return err
		}
		return out.result(product, func() { printProducts(out, product) })
	})
	return cmd
}

func newProductDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete ID",
		Short:   "Delete a product with all its links, searches and keys",
		Example: `  tagwell product delete photos --yes`,
		Args:    arguments("ID"),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first (nothing is asked unless the input is a terminal)")
	noWait := addNoWaitFlag(cmd)
	connectOperator(cmd, func(out *console, c *connection, args []string) error {
		api, err := c.asOperator(out)
		if err != nil {
			return err
		}
		if !*yes && isTerminal(out.in) {
			if err := confirmDeletion(out, api, args[0]); err != nil {
				return err
			}
		}
		job, err := api.DeleteProduct(out.ctx, args[0])
		if err != nil {
			return err
		}
		return finishJob(out, api, job, *noWait, "deleting", "Deleted the product "+args[0]+".")
	})
	return cmd
}

func confirmDeletion(out *console, api *client.Client, id string) error {
	product, err := api.Product(out.ctx, id)
	if err != nil {
		return err
	}
	out.notef("This deletes %s and its %s for good. Type its id to go on:", names.Quote(id), plural(product.LinkCount, "link"))
	answer := make(chan string, 1)
	go func() {
		typed, _ := bufio.NewReader(out.in).ReadString('\n') // no answer is a no
		answer <- strings.TrimSpace(typed)
	}()
	select {
	case typed := <-answer:
		if typed == id {
			return nil
		}
	case <-out.ctx.Done():
	}
	return errors.New("nothing was deleted")
}
