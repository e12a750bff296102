package forgetest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"autopilot/internal/forge"
	"autopilot/internal/forge/forgetest"
	"autopilot/internal/forge/schematest"
)

func TestHookSeesEachWriteBeforeAndAfter(t *testing.T) {
	s, dir := schematest.NewServer(t, forgetest.Options{}), t.TempDir()
	_, err := s.OpenIssue("alice", "Title", "")
	if err := errors.Join(err, s.Checkout(dir, "")); err != nil {
		t.Fatal(err)
	}
	var seen []string
	s.SetHook(func(e forgetest.Effect) error {
		seen = append(seen, fmt.Sprint(e.Name, " ", e.After, len(s.Comments(1)), len(s.Branches())))
		if e.Name == "push never" {
			return errors.New("killed")
		}
		return nil
	})

	client, clientErr := forge.New(forge.Options{APIURL: s.APIURL, Repo: s.Repo, Token: s.Token})
	repo, repoErr := git.PlainOpen(dir)
	if err := errors.Join(clientErr, repoErr); err != nil {
		t.Fatal(err)
	}
	push := func(branch config.RefSpec) error {
		return repo.Push(&git.PushOptions{
			RefSpecs: []config.RefSpec{"refs/heads/main:refs/heads/" + branch}, Auth: &githttp.BasicAuth{Username: "x-access-token", Password: s.Token},
		})
	}
	_, _, readErr := client.LastEdit(t.Context(), 1)
	_, err = client.AddComment(t.Context(), 1, "Text")
	if err := errors.Join(readErr, err, push("work")); err != nil {
		t.Fatal(err)
	}
	if push("never") == nil || s.Branches()["never"] != "" {
		t.Error("a push went through that the hook had cut")
	}
	want := []string{
		"POST /issues/1/comments false 0 1", "POST /issues/1/comments true 1 1",
		"push work false 1 1", "push work true 1 2", "push never false 1 2",
	}
	if !reflect.DeepEqual(seen, want) {
		t.Errorf("got  %q\nwant %q", seen, want)
	}
}

func FuzzOutputs(f *testing.F) {
	f.Add("done", "two\nlines=<<")
	f.Add("a<<b", "")
	f.Fuzz(func(t *testing.T, plain, long string) {
		if strings.Contains(plain, "\n") || strings.Contains(long, "END") {
			t.Skip()
		}
		job := forgetest.Job{OutputFile: filepath.Join(t.TempDir(), "output")}
		if err := os.WriteFile(job.OutputFile, []byte("long<<END\n"+long+"\nEND\nplain="+plain+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := job.Outputs(); err != nil || !reflect.DeepEqual(got, map[string]string{"plain": plain, "long": long}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
