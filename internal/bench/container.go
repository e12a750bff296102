package main

import (
	"context"
	"log"
	"os"
	"time"

	"autopilot/internal/workbench"
	"autopilot/internal/workbench/auto"
)

func (b *bench) container() {
	ctx, image := context.Background(), os.Getenv("AUTOPILOT_TEST_IMAGE")
	shop := must(auto.Open(ctx, workbench.Spec{Kind: "container", Image: image, Scratch: b.folder()}))
	defer func() { check(shop.Close()) }()
	layer, _, err := shop.Prepare(ctx, workbench.Recipe{})
	check(err)
	desk := must(layer.Open(ctx))

	l := b.laptop()
	l.env = append(l.env, "DOCKER_HOST="+os.Getenv("DOCKER_HOST"), "IMAGE="+image)
	id := l.sh(`docker run --detach --stop-signal KILL --network none --pids-limit 2048 "$IMAGE" sleep 600 2>/dev/null`)
	defer l.sh("docker rm --force " + id)
	ours, theirs := sideBySide(21, func() float64 {
		begin := time.Now()
		if r := must(desk.Run(ctx, workbench.Command{Script: "true", Timeout: time.Minute})); r.Exit != 0 {
			log.Panic(r.Output)
		}
		return since(begin)
	}, func() float64 {
		_, took := timed(l.command("docker", "exec", id, "sh", "-c", "true"), 0, nil)
		return took
	})
	header()
	row("A command in the container workbench", "ms", ours, "`docker exec`", theirs, 0.1)
}
