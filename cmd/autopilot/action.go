package main

import (
	"os"

	"github.com/spf13/cobra"

	"autopilot/action"
	"autopilot/internal/pipeline"
)

func actionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "action", Short: "Handle a GitHub Actions event (the container's entry point)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Waiting and continuing are a healthy run's ordinary ends.
			if status := action.Run(cmd.Context(), os.Getenv, cmd.OutOrStdout(), versionString()); status == pipeline.Blocked || status == pipeline.Failed {
				return exitFor(status)
			}
			return nil
		},
	}
}
