//go:build unix

package container

import (
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
)

func TestOwnContainers(t *testing.T) {
	ours, other := strings.Repeat("a", 64), strings.Repeat("b", 64)
	onHost := "90 29 0:60 / /var/lib/docker/containers/" + other + "/mounts/shm rw - tmpfs shm rw\n"
	if got := ownContainers(onHost); got != nil {
		t.Errorf("on the host: %q", got)
	}
	inside := onHost + "91 80 8:1 /var/lib/docker/containers/" + ours + "/hostname /etc/hostname rw - ext4 /dev/root rw\n"
	if got := ownContainers(inside); !slices.Equal(got, []string{ours}) {
		t.Errorf("in a container: %q", got)
	}
}

func FuzzOwnContainers(f *testing.F) {
	f.Add("1 2 3 /" + strings.Repeat("a", 64) + "/hosts /etc/hosts")
	f.Fuzz(func(t *testing.T, mountinfo string) {
		for _, id := range ownContainers(mountinfo) {
			if len(id) != 64 || !strings.Contains(mountinfo, id) {
				t.Fatalf("got %q", id)
			}
		}
	})
}

func TestHostPaths(t *testing.T) {
	paths := hostPaths{inContainer: true, mounts: []container.MountPoint{
		{Source: "/runner/_temp/_github_home", Destination: "/github/home"},
		{Source: "/volume", Destination: "/github"},
	}}
	for ours, want := range map[string]string{
		"/github/home/a": "/runner/_temp/_github_home/a",
		"/github/homely": "/volume/homely",
		"/tmp/a":         "",
		"":               "",
	} {
		if got, ok := paths.of(ours); ok != (want != "") || ok && got != want {
			t.Errorf("of(%q) = %q, %v", ours, got, ok)
		}
	}
}
