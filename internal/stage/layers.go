package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"autopilot/internal/engine/cli"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
	"autopilot/internal/workbench/auto"
	"autopilot/internal/workbench/folder"
)

func (s *site) workshop(ctx context.Context) (workbench.Workshop, error) {
	return s.shop.get(ctx, s.Runner, func(ctx context.Context) (workbench.Workshop, error) {
		spec, err := s.spec(ctx)
		if err != nil {
			return nil, err
		}
		shop, err := auto.Open(ctx, spec)
		if err != nil && ctx.Err() == nil {
			return nil, &state.Wait{Kind: state.WaitBlocked, Reason: "No workbench could be opened.", Output: err.Error(), Fix: "Check the `workbench` setting."}
		}
		return shop, err
	})
}

func (s *site) spec(ctx context.Context) (workbench.Spec, error) {
	set := s.Settings
	spec := workbench.Spec{
		Kind: set.Workbench, Image: s.project.Image, Scratch: filepath.Join(s.Scratch, "bench-"+state.Short(s.base)),
		InAction: s.InAction, Network: set.Network, Caches: s.project.Caches, Log: s.Log, Hidden: []string{s.Checkout},
		Env: slices.Concat(s.project.Env, pairs(set.Env)),
	}
	if s.Cache != "" {
		spec.Cache = filepath.Join(s.Cache, "packages")
		// The Action is root, and the runner must be able to archive and remove what it keeps.
		if err := cmp.Or(os.MkdirAll(s.Cache, 0o755), folder.Resident(s.Cache).Give(s.Cache)); err != nil {
			return spec, err
		}
	}
	for _, name := range set.PassEnv {
		if value, ok := os.LookupEnv(name); ok {
			spec.Env = append(spec.Env, name+"="+value)
		}
	}
	for _, service := range set.Services {
		spec.Services = append(spec.Services, workbench.Service(service))
	}
	if set.Engine == "claude" || set.Engine == "codex" {
		system := runtime.GOOS
		if set.Workbench == "container" || len(set.Services) > 0 {
			system = "linux"
		}
		engines := filepath.Join(cmp.Or(s.Cache, s.Scratch), "engines")
		var err error
		spec.Tools, err = cli.Install(ctx, set.Engine, engines, system)
		if err := cmp.Or(err, folder.Resident(engines).GiveAll(engines)); err != nil {
			return spec, err
		}
	}
	return spec, os.MkdirAll(spec.Scratch, 0o755)
}

// detected says what kind of project this is and where its commands run.
// Only an image brings the version that the project asks for.
func (s *site) detected(shop workbench.Workshop) string {
	name := cmp.Or(s.project.Name, "No known kind of project")
	if shop.Kind() == "container" {
		return name + ", in the container workbench on " + s.project.Image
	}
	words := slices.DeleteFunc(strings.Fields(name), func(word string) bool { return unicode.IsDigit(rune(word[0])) })
	return fmt.Sprintf("%s, in the %s workbench", strings.Join(words, " "), shop.Kind())
}

func pairs(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// bareLayer is the base's files alone, for steps that only read and need not wait for setup.
func (s *site) bareLayer(ctx context.Context) (workbench.Layer, error) {
	return s.bare.get(ctx, s.Runner, func(ctx context.Context) (workbench.Layer, error) {
		shop, err := s.workshop(ctx)
		if err != nil {
			return nil, err
		}
		layer, _, err := shop.Prepare(ctx, workbench.Recipe{Fill: func(dir string) error { return s.Git.Checkout(ctx, s.base, dir) }})
		return layer, err
	})
}

// readyLayer is the base after setup.
func (s *site) readyLayer(ctx context.Context) (workbench.Layer, error) {
	return s.ready.get(ctx, s.Runner, func(ctx context.Context) (workbench.Layer, error) {
		bare, err := s.bareLayer(ctx)
		if err != nil || s.project.Setup == "" {
			return bare, err
		}
		s.Log("setup: " + cmp.Or(s.Settings.Setup, "installing the project's dependencies"))
		layer, result, err := s.extend(ctx, workbench.Recipe{
			From: bare, Script: s.project.Setup, Secrets: pairs(s.Settings.SetupEnv), Trusted: true,
		})
		if err != nil {
			return nil, err
		}
		if layer == nil {
			return nil, &state.Wait{
				Kind: state.WaitBlocked, Output: "$ " + s.project.Setup + "\n" + workbench.Clip(result.Output, outputLimit),
				Reason: "`setup` " + failed(result.Exit, result.TimedOut) + " on the base commit.",
				Fix:    "Set `setup` to a command that installs the project's dependencies, or `image` to one that has its toolchain.",
			}
		}
		s.Log(fmt.Sprintf("setup: done in %.1f s", result.Took.Seconds()))
		tree, err := s.Git.Attach(ctx, layer.Dir(), s.base)
		if err != nil {
			return nil, err
		}
		litter, err := tree.Untracked(ctx)
		if err != nil {
			return nil, err
		}
		return layer, s.Git.Ignore(litter)
	})
}

func (s *site) extend(ctx context.Context, recipe workbench.Recipe) (workbench.Layer, workbench.Result, error) {
	shop, err := s.workshop(ctx)
	if err != nil {
		return nil, workbench.Result{}, err
	}
	recipe.Timeout = s.commandLimit()
	layer, result, err := shop.Prepare(ctx, recipe)
	result.Output = s.Guard.Redact(result.Output)
	return layer, result, cmp.Or(ctx.Err(), s.blockOnSetting(err))
}

// blockOnSetting puts to a person what another run would only meet again.
func (s *site) blockOnSetting(err error) error {
	misset, ok := errors.AsType[*workbench.SettingError](err)
	if !ok || errors.Is(err, context.Canceled) {
		return err
	}
	return &state.Wait{
		Kind: state.WaitBlocked, Reason: "The workbench could not be prepared.",
		Output: workbench.Clip(s.Guard.Redact(misset.Error()), outputLimit), Fix: "Check the `" + misset.Setting + "` setting.",
	}
}

// outputLimit bounds a command's output where it is stored or posted.
const outputLimit = 8 << 10

func failed(exit int, timedOut bool) string {
	if timedOut {
		return "ran past `command_minutes`"
	}
	return fmt.Sprintf("failed with exit code %d", exit)
}
