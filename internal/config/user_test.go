package config

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestUserFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", "relative")
	equal(t, "home", UserFile(), filepath.Join(home, ".config", "autopilot", "config.yml"))
	t.Setenv("XDG_CONFIG_HOME", home)
	equal(t, "XDG", UserFile(), filepath.Join(home, "autopilot", "config.yml"))
}

func TestSaveUser(t *testing.T) {
	values := env{"model": "null", "max_cost": "2", "base_url": ""}
	for old, want := range map[string]string{
		"":         "max_cost: 2\nmodel: \"null\"\n",
		"# mine\n": "# mine\nmax_cost: 2\nmodel: \"null\"\n",
		"\ufeff# mine\r\nModel: old # why\r\nbase_url: http://x.test\r\n# paths\r\nprotect:\r\n  - a\r\n": "# mine\nModel: \"null\" # why\n# paths\nprotect:\n  - a\nmax_cost: 2\n",
		"# mine\nbase_url: http://x.test\nlabel: a\n":                                                     "# mine\nlabel: a\nmax_cost: 2\nmodel: \"null\"\n",
	} {
		path := filepath.Join(t.TempDir(), "config.yml")
		if err := os.WriteFile(path, []byte(old), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := SaveUser(path, values); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		equal(t, old, string(got), want)
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("mode: %v, %v", info, err)
		}
	}
}

func TestSaveUserChangesNothingOnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.yml")
	equal(t, "first save", SaveUser(path, env{"label": "a"}), nil)
	wantError(t, "key", SaveUser(path, env{"label": "b", "modl": "m"}), "nearest valid key is model")
	wantError(t, "value", SaveUser(path, env{"label": "b", "max_cost": "0"}), "out of range")
	s, err := Load(Sources{UserFile: path})
	equal(t, "after", []any{s.Label, err}, []any{"a", nil})

	equal(t, "damage", os.WriteFile(path, []byte("label: [\n"), 0o600), nil)
	wantError(t, "damaged", SaveUser(path, env{"label": "b"}), path)
	got, _ := os.ReadFile(path)
	equal(t, "damaged file", string(got), "label: [\n")
}

func TestSaveUserKeepsALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "config.yml"), filepath.Join(dir, "dotfiles.yml")
	equal(t, "target", SaveUser(target, env{"label": "a"}), nil)
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	equal(t, "save", SaveUser(link, env{"label": "b"}), nil)
	got, _ := os.ReadFile(target)
	equal(t, "target", string(got), "label: b\n")
}
