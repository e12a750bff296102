package check

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autopilot/gitops"
)

// cargoWarm builds the dependencies. The project's own crates are cleaned away,
// since Cargo goes by file times and bakes in the folder's path.
const cargoWarm = `cargo test --workspace --no-run || true
cargo tree --workspace --depth 0 --prefix none | awk 'NF { print "-p", $1 }' | xargs cargo clean || rm -rf target`

func detectRust(base fs.FS) Project {
	toolchain := read(base, "rust-toolchain.toml") + read(base, "rust-toolchain")
	version := cmp.Or(capture(`(?m)^\s*(?:channel\s*=\s*['"])?(1\.\d+(?:\.\d+)?)`, toolchain), pinned(base, "rust"), "1")
	return Project{
		Name:   strings.TrimSuffix("Rust "+version, " 1"),
		Image:  "rust:" + version,
		Setup:  script("cargo fetch", cargoWarm),
		Verify: "cargo test --offline --workspace --no-fail-fast",
		Env:    []string{"CARGO_HOME=$HOME/.cargo"},
		Caches: []string{".cargo/registry", ".cargo/git"},
		fetch:  func(f *Fetch, changes []gitops.Change) { fetchRust(f, base, changes) },
	}
}

// fetchRust relies on cargo fetch running no build script or macro.
func fetchRust(f *Fetch, base fs.FS, changes []gitops.Change) {
	var before, after []string
	for _, c := range changes {
		if path.Base(c.Path) != "Cargo.toml" {
			continue
		}
		edits, ok := manifestEdits(c)
		if !ok {
			continue
		}
		f.Inputs = append(f.Inputs, c.Path)
		for _, e := range edits {
			at := slices.IndexFunc(e.keys, func(key string) bool { return matches(`^((dev|build)[-_])?dependencies$`, key) }) + 1
			switch {
			case e.keys[0] == "patch", e.keys[0] == "replace":
				f.depend(e.key(), "", e.after == nil)
				f.unsafe("%s changes %s, which swaps a crate's source", c.Path, e.key())
			case at > 0 && at < len(e.keys):
				name, field := f.tableDependency(c, e, at)
				if e.after != nil && !matches(`^(|version|features|optional|default[-_]features|package|workspace)$`, field) {
					f.unsafe(notFromRegistry, c.Path, name)
				}
			}
		}
		if c.OldMode == 0 {
			// Cargo refuses a crate with no source file, and the real ones are not inputs.
			src := quote("./" + path.Join(path.Dir(c.Path), "src"))
			if !exists(base, path.Join(path.Dir(c.Path), "src")) {
				before = append(before, "mkdir -p "+src, "touch "+src+"/lib.rs")
				after = append(after, "rm -r "+src)
			}
		}
	}
	f.Script = script(slices.Concat(before, []string{"cargo fetch"}, after)...)
	f.Outputs = existing(base, "Cargo.lock")
}
