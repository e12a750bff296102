// Package check finds out how a project is tested, runs its checks, and turns
// their output and a change's diff into evidence.
package check

// Project says how a repository is set up and tested.
type Project struct {
	Name   string // such as "Go 1.24"; "" if unknown
	Image  string // never empty
	Setup  string // shell script; runs once, with a network
	Verify string // shell script; runs without a network; "" if no check was found

	Env    []string // K=V, where $HOME in a value is the bench's home
	Caches []string // folders under $HOME that hold package downloads

	fetch fetcher // nil if the project has no known package manager
}

// Fetch says how to download and lock the dependencies that a change asks for.
type Fetch struct {
	Script       string   // runs with a network, in the set-up base plus Inputs
	Inputs       []string // changed paths that the script may see, laid over the base
	Outputs      []string // manifests and lockfiles to commit, and Go's vendor folder
	Dependencies []string // added, changed or removed
	Unsafe       string   // why a person must agree first; "" if no code that the change chose can run
}

// Run is the result of running a check.
type Run struct {
	Command  string  `json:"command"`
	Exit     int     `json:"exit"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output,omitempty"` // head and tail, 8 KB at most

	Ran     int      `json:"ran,omitempty"` // tests that passed or failed; 0 if the runner does not say
	Passed  int      `json:"passed,omitempty"`
	Failed  []string `json:"failed,omitempty"`  // names, sorted, 100 at most
	Unnamed int      `json:"unnamed,omitempty"` // failures beyond those in Failed
	Broken  []string `json:"broken,omitempty"`  // packages or files that did not compile, load or finish

	Flaky      bool     `json:"flaky,omitempty"`
	FlakyTests []string `json:"flaky_tests,omitempty"`
}

// Verdict is what a change's run means, given the base's.
type Verdict string

// The verdicts of Compare.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"          // the change brought failures
	SameFailures Verdict = "same-failures" // the base is red, and by name nothing is new
	Unknown      Verdict = "unknown"       // the base is red, and the runs cannot be compared
)

// Test is a test function or case in a source file.
type Test struct {
	File string `json:"file"`
	Name string `json:"name"`
}

// Warning is something in a change that makes its tests weaker evidence.
type Warning struct {
	Path  string `json:"path"`
	Text  string `json:"text"`
	Voids bool   `json:"voids,omitempty"` // it changes what verify runs, so the result is not "verified"
}
