package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// proveChecksCanFail does harm on purpose, and fails unless it is noticed.
func (r *rig) proveChecksCanFail(ctx context.Context) error {
	if err := r.damageALink(ctx); err != nil {
		return fmt.Errorf("a link damaged by hand: %w", err)
	}
	if err := r.turnOffReplicaWait(ctx); err != nil {
		return fmt.Errorf("the replica wait turned off: %w", err)
	}
	return nil
}

func (r *rig) damageALink(ctx context.Context) error {
	name := hotNames[0]
	if err := r.solo.change(ctx, r.gateways[0].URL, "addTags", name, []string{name}); err != nil {
		return err
	}
	r.standing[link{r.solo.id, name, name}] = true

	list := "{" + r.solo.id + "}lt:" + name
	shard, err := r.redis.ShardOf(ctx, r.redis.Nodes[0], list)
	if err != nil {
		return err
	}
	if removed, err := shard.Primary.Do(ctx, "ZREM", list, name).AsInt64(); removed != 1 {
		return errors.Join(fmt.Errorf("%s does not hold the link", list), err)
	}
	caught := r.compare(ctx, newHistory(r.standing))
	if !errors.Is(caught, errAnomaly) {
		return errors.Join(errors.New("the comparison missed it"), caught)
	}
	if err := r.verify(ctx); !errors.Is(err, errUnclean) {
		return errors.Join(errors.New("verify missed it"), err)
	}
	if err := errors.Join(r.verify(ctx, "--repair"), r.verify(ctx), r.compare(ctx, newHistory(r.standing))); err != nil {
		return fmt.Errorf("--repair did not mend it: %w", err)
	}
	fmt.Printf("A link damaged by hand is caught (%s); verify finds it too, and --repair mends it.\n", firstLine(caught))
	return nil
}

// turnOffReplicaWait plays an ordinary round, while the proxies answer every WAIT themselves.
func (r *rig) turnOffReplicaWait(ctx context.Context) error {
	for _, node := range r.redis.Nodes {
		node.Proxy.FakeWait(true)
	}
	_, _, caught := r.playRound(ctx, fault{inject: (*rig).killPrimary})
	if !errors.Is(caught, errAnomaly) {
		return errors.Join(errors.New("the comparison missed it"), caught)
	}
	if err := errors.Join(r.verify(ctx, "--repair"), r.verify(ctx)); err != nil {
		return fmt.Errorf("--repair did not bring the two copies together again: %w", err)
	}
	fmt.Printf("With the replica wait turned off, a killed primary is caught (%s).\n", firstLine(caught))
	return nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
