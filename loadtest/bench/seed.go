package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/rig"
)

func seedCommand() *cobra.Command {
	var url, id string
	var links, partitions, noisyQuota int
	cmd, _ := scenario("seed", "Create the products for the k6 scripts on a running gateway, and print their settings", func(ctx context.Context, b *bench) error {
		token := os.Getenv("TAGWELL_OPERATOR_TOKEN")
		if token == "" {
			return errors.New("set TAGWELL_OPERATOR_TOKEN to the operator's token")
		}
		operator, err := b.Connect(url, token)
		if err != nil {
			return err
		}
		product, err := operator.NewProduct(ctx, id, partitions, rig.NoThrottling)
		if err != nil {
			return err
		}
		noisy, err := operator.NewProduct(ctx, id+"-noisy", 1, noisyQuota)
		if err != nil {
			return err
		}
		d := &deployment{product: product}
		if err := d.load(ctx, dataset.New(dataset.Standard(links))); err != nil {
			return err
		}
		fmt.Printf("export TAGWELL_URL=%s\nexport TAGWELL_KEY=%s\nexport NOISY_KEY=%s\nexport NOISY_QUOTA=%d\n", url, product.Key, noisy.Key, noisyQuota)
		return d.awaitSuggestions(ctx)
	})
	cmd.Flags().StringVar(&url, "url", cmp.Or(os.Getenv("TAGWELL_URL"), "http://127.0.0.1:8080"), "the gateway; also TAGWELL_URL")
	cmd.Flags().StringVar(&id, "product", "k6", "the product to create, beside ID-noisy")
	cmd.Flags().IntVar(&links, "links", 100_000, "the size of the data set")
	cmd.Flags().IntVar(&partitions, "partitions", 1, "the product's partitions")
	cmd.Flags().IntVar(&noisyQuota, "noisy-quota", 100, "the noisy product's requests a second")
	return cmd
}
