package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"autopilot/internal/config"
	"autopilot/internal/host/local"
)

// addSettings gives a command a flag for each setting.
func addSettings(cmd *cobra.Command) {
	config.AddFlags(cmd.Flags())
	for _, f := range config.All() {
		if !f.Secret {
			_ = cmd.RegisterFlagCompletionFunc(f.Flag(), cobra.FixedCompletions(f.OneOf, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}

// givenNow returns the settings among this command's flags and variables. The variables
// that choose a service or lower a guard are left out: they go with the key beside them.
func givenNow(cmd *cobra.Command) (map[string][]string, error) {
	values, settings := map[string][]string{}, map[string]bool{}
	for _, f := range config.All() {
		settings[f.Flag()] = true
		if value := os.Getenv(f.Variable()); value != "" && !f.Owner {
			values[f.Variable()] = []string{value}
		}
	}
	return values, cmd.Flags().ParseAll(os.Args[1:], func(flag *pflag.Flag, value string) error {
		if settings[flag.Name] {
			values["--"+flag.Name] = append(values["--"+flag.Name], value)
		}
		return nil
	})
}

// recall adds to this command the settings that the task's earlier commands were given, if it
// resumes one. People do not repeat them, and the task must not go on under other rules for that.
func (w *workspace) recall(cmd *cobra.Command, resuming bool) (local.Given, error) {
	now, err := givenNow(cmd)
	if err != nil || !resuming {
		return local.Given{Values: now}, err
	}
	earlier, err := local.LoadGiven(w.repo, w.issue)
	if err != nil {
		return earlier, err
	}
	// What is given again replaces the earlier value. As ever, a flag beats a variable.
	again := map[string]bool{}
	for _, f := range config.All() {
		flag, variable := "--"+f.Flag(), f.Variable()
		again[variable] = now[flag] != nil || now[variable] != nil
		again[flag] = now[flag] != nil
	}
	for _, name := range earlier.Withheld {
		if !again[name] {
			return earlier, usagef("this task was given %s, which was not stored because it holds a secret: give it again", name)
		}
	}
	var recalled []string
	for _, name := range slices.Sorted(maps.Keys(earlier.Values)) {
		if again[name] {
			continue
		}
		now[name] = earlier.Values[name]
		for _, value := range now[name] {
			if flag, ok := strings.CutPrefix(name, "--"); ok {
				if err := cmd.Flags().Set(flag, value); err != nil {
					return earlier, fmt.Errorf("use the earlier %s: %w", name, err)
				}
			}
			if strings.ContainsAny(value, " \t\n") {
				value = fmt.Sprintf("%q", value)
			}
			if value != "" {
				recalled = append(recalled, name+"="+value)
			}
		}
	}
	w.getenv = func(name string) string {
		if values := now[name]; len(values) > 0 {
			return values[0]
		}
		return os.Getenv(name)
	}
	if len(recalled) > 0 {
		w.console.Say("As given earlier: " + strings.Join(recalled, " "))
	}
	return local.Given{Values: now}, nil
}

// remember stores the settings for the task's later commands, but none that holds a secret.
func (w *workspace) remember(given local.Given) error {
	safe := local.Given{Values: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(given.Values)) {
		if text := strings.Join(given.Values[name], "\n"); w.guard.Redact(text) != text {
			safe.Withheld = append(safe.Withheld, name)
		} else {
			safe.Values[name] = given.Values[name]
		}
	}
	return safe.Save(w.repo, w.issue)
}
