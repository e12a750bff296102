package cli

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	maxDownload     = 1 << 30 // bytes, packed or of one program
	downloadTimeout = 15 * time.Minute
)

// Install fetches the pinned build of "claude" or "codex" for the system goos into
// cacheDir, unless it is there, and returns the folder to use as the workbench's
// Tools. Other engines need nothing and get "". It needs no node or npm, and
// takes the registry from npm_config_registry.
func Install(ctx context.Context, name, cacheDir, goos string) (toolsDir string, err error) {
	if name != "claude" && name != "codex" {
		return "", nil
	}
	b, ok := pinned(name, goos, runtime.GOARCH)
	if !ok {
		return "", fmt.Errorf("install %s: there is no build for %s/%s: set engine to builtin", name, goos, runtime.GOARCH)
	}
	registry := cmp.Or(os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), "https://registry.npmjs.org")
	if toolsDir, err = b.install(ctx, registry, cacheDir); err != nil {
		return "", fmt.Errorf("install %s: %w: try again, or set npm_config_registry to a mirror that has it", name, err)
	}
	return toolsDir, nil
}

// build is one platform's npm package.
type build struct {
	tarball   string   // its path in a registry
	integrity string   // as npm gives it
	programs  []string // the files that we keep, by base name
}

func (b build) install(ctx context.Context, registry, cacheDir string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(cacheDir, strings.TrimSuffix(path.Base(b.tarball), ".tgz")))
	if err != nil || b.complete(dir) {
		return dir, err
	}
	if err := os.MkdirAll(cacheDir, 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(cacheDir, ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := b.download(ctx, strings.TrimSuffix(registry, "/")+"/"+b.tarball, partial); err != nil {
		return "", err
	}
	// The workbench's user is not ours, whatever the umask.
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return "", err
	}
	// Each file appears whole and checked, so a rival or killed install does no harm.
	for _, name := range b.programs {
		if err := os.Rename(filepath.Join(partial, name), filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func (b build) complete(dir string) bool {
	return !slices.ContainsFunc(b.programs, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err != nil
	})
}

// download unpacks the programs into dir. They must not be used if it fails.
func (b build) download(ctx context.Context, url, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return errors.New("the registry's address is not a URL") // it may hold a password
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s", req.URL.Redacted(), resp.Status)
	}
	hash := sha512.New()
	body := io.TeeReader(io.LimitReader(resp.Body, maxDownload), hash)
	if err := b.extract(body, dir); err != nil {
		return fmt.Errorf("unpack %s: %w", b.tarball, err)
	}
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	if "sha512-"+base64.StdEncoding.EncodeToString(hash.Sum(nil)) != b.integrity {
		return fmt.Errorf("%s does not match its pinned checksum", b.tarball)
	}
	return nil
}

func (b build) extract(packed io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || !slices.Contains(b.programs, name) {
			continue
		}
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, io.LimitReader(archive, maxDownload))
		if err := errors.Join(err, file.Chmod(0o755), file.Close()); err != nil {
			return err
		}
	}
}
