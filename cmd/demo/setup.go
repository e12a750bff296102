package main

import (
	"context"
	"encoding/json"
	"fmt"

	"autopilot/internal/config"
	"autopilot/internal/workbench"
	"autopilot/internal/workbench/process"
)

// introduce chooses the model and the workbench, and says what is real and what is not.
func (d *demo) introduce(ctx context.Context, dir string) error {
	model := "The model's replies are recorded: a model wrote them, and they are replayed.\n" +
		"Nothing is spent. `make demo ARGS=--live` uses your own model instead."
	if d.live {
		set, err := config.Load(config.Sources{Getenv: d.getenv, UserFile: config.UserFile()})
		if err != nil {
			return err
		}
		if err := set.CheckModel(); err != nil {
			return err
		}
		d.env = append(d.env, d.modelInputs(set)...)
		model = fmt.Sprintf("The model is your own, and is paid for: the run stops at $%g.", set.MaxCost)
	}
	fmt.Fprintf(d.out, "This is the real autopilot and a real Go project, on a fake GitHub on this machine.\n%s\n", model)

	switch err := d.confine(ctx, dir); {
	case err == nil:
	case d.live:
		d.env = append(d.env, "INPUT_WORKBENCH=container")
		fmt.Fprintf(d.out, "Processes cannot be confined here (%v).\nA live model never runs unconfined, so this needs Docker.\n", err)
	default:
		d.env = append(d.env, "INPUT_WORKBENCH=none")
		fmt.Fprintf(d.out, "Processes cannot be confined here (%v).\nThe recorded commands, in cmd/demo/replies.txt, run UNCONFINED.\n", err)
	}
	return nil
}

// modelInputs hands the Action the user's model and the way to reach it, and none of their other secrets.
func (d *demo) modelInputs(set config.Settings) []string {
	env := []string{
		"INPUT_API_KEY=" + set.APIKey, "INPUT_PROVIDER=" + set.Provider, "INPUT_BASE_URL=" + set.BaseURL, "INPUT_MODEL=" + set.Model,
		"INPUT_ENGINE=" + set.Engine, "INPUT_ENGINE_COMMAND=" + set.EngineCommand, fmt.Sprint("INPUT_MAX_COST=", set.MaxCost),
	}
	if len(set.Models) > 0 {
		models, _ := json.Marshal(set.Models) // Strings always encode.
		env = append(env, "INPUT_MODELS="+string(models))
	}
	if p := set.Price; p != (config.Price{}) {
		env = append(env, fmt.Sprintf("INPUT_PRICE=input=%g,output=%g,cache_read=%g,cache_write=%g", p.Input, p.Output, p.CacheRead, p.CacheWrite))
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NPM_CONFIG_REGISTRY", "DOCKER_HOST"} {
		if value := d.getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func probe(ctx context.Context, dir string) error {
	shop, err := process.Open(ctx, workbench.Spec{Scratch: dir})
	if err != nil {
		return err
	}
	return shop.Close()
}
