package cli

import (
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"autopilot/internal/engine/enginetest"
)

func TestInstall(t *testing.T) {
	archive, err := pack(map[string][]byte{"package/bin/claude": []byte("program"), "package/../other": []byte("x")})
	if err != nil {
		t.Fatal(err)
	}
	var tarball bytes.Buffer
	zip := gzip.NewWriter(&tarball)
	_, _ = zip.Write(archive)
	zip.Close()
	var asked []string
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.Path)
		_, _ = w.Write(tarball.Bytes())
	}))
	defer registry.Close()
	cache := t.TempDir()

	t.Setenv("npm_config_registry", registry.URL+"/mirror/")
	_, err = Install(t.Context(), "claude", cache, "linux")
	if left, _ := os.ReadDir(cache); err == nil || len(left) > 0 {
		t.Fatalf("a package that is not the pinned one gave %v and left %v", err, left)
	}
	enginetest.Contains(t, err.Error()+asked[0], "pinned checksum", "/mirror/@anthropic-ai/claude-code-linux-")

	sum := sha512.Sum512(tarball.Bytes())
	b := build{"x/-/x-1.tgz", "sha512-" + base64.StdEncoding.EncodeToString(sum[:]), []string{"claude"}}
	for range 2 {
		dir, err := b.install(t.Context(), registry.URL, cache)
		files, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
		if err != nil || len(files) != 1 || files[0] != filepath.Join(dir, "claude") || len(asked) != 2 {
			t.Fatalf("got %v, %v after %d downloads", files, err, len(asked))
		}
	}

	if dir, err := Install(t.Context(), "command", cache, "linux"); dir != "" || err != nil {
		t.Errorf("command: got %q, %v", dir, err)
	}
	if _, err := Install(t.Context(), "codex", cache, "plan9"); err == nil {
		t.Error("installed for a system with no build")
	}
}
