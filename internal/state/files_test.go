package state

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"testing"
)

var somePatch = NewPatch([]byte("a patch\n"))

func readSome(path string) ([]byte, error) {
	if path == "missing.md" {
		return nil, fs.ErrNotExist
	}
	return somePatch.Data, nil
}

func TestDecodeRefusesDamage(t *testing.T) {
	for _, text := range []string{
		``, `null`, `[]`, `{"stage": "bui`, `{"stage": "think"} {}`, `{"stage": "ship"}`, `{"stage": "plan"}`,
		`{"stage": "think", "version": -1}`, `{"stage": "think", "version": "1"}`, `{"stage": "think", "started_at": "today"}`,
		`{"stage": "plan", "version": 1, "spec_path": "missing.md"}`,
		`{"stage": "plan", "spec_path": "./.state/pipeline.json"}`,
		`{"stage": "build", "spec_path": "a.md", "plan_path": "a.md"}`,
		`{"stage": "think", "work": {"patch": ".state/work-0.patch"}}`,
	} {
		if _, err := Decode([]byte(text), readSome); !errors.As(err, new(*DamagedError)) {
			t.Errorf("%s: error %v", text, err)
		}
	}
	// A later version may change any other field's type.
	if _, err := Decode([]byte(`{"version": 2, "stage": 7}`), readSome); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer version: error %v", err)
	}
}

// FuzzDecode checks that whatever is accepted can be copied, saved and read back the same.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\ufeff{\"stage\": \"Plan\",\r\n\"task\": \"x\", \"spec_path\": \"s.md\", \"plan_path\": \"missing.md\", \"started_at\": \"2027-01-02T07:00:00+09:00\"}"))
	f.Add([]byte(`{"version": 1, "stage": "build", "spec_path": "s.md", "plan_path": "p.md", "slug": "s", "lease": {"run": "1"},
		"wait": {"kind": "stopped", "under": {"kind": "question"}}, "spend": {"stages": {"plan": {"usd": 0.1}}}, "notes": ["n"],
		"work": {"patch": "` + somePatch.Name + `"}, "tasks": [{"text": "t", "after": [1], "draft": "` + somePatch.Name + `"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		st, err := Decode(data, readSome)
		if err != nil {
			if !errors.Is(err, ErrNewer) && !errors.As(err, new(*DamagedError)) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		st.TasksFile("")
		if st, err = st.Clone(); err != nil {
			t.Fatal(err)
		}
		files, err := st.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if st, err = Decode(files[PipelinePath], func(path string) ([]byte, error) { return files[path], nil }); err != nil {
			t.Fatal(err)
		}
		if again, err := st.Encode(); err != nil || !maps.EqualFunc(files, again, bytes.Equal) {
			t.Fatalf("saved %s\nthen %s\nerror %v", files, again, err)
		}
	})
}
