// Package examples holds the files that people copy, so that `autopilot init` writes the same.
package examples

import _ "embed"

// Workflow is the one workflow that a repository needs.
//
//go:embed autopilot.yml
var Workflow string
