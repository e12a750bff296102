package gitops

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const readerIdle = 2 * time.Second

var errMissing = errors.New("is not in this repository; fetch it first")

// objectReader reads objects through one long-lived `git cat-file`. Unlike go-git, that sees every
// kind of pack, also those that arrive later, and loads no pack index into memory.
type objectReader struct {
	git cli

	mu   sync.Mutex
	cmd  *exec.Cmd // nil while idle
	in   io.WriteCloser
	out  *bufio.Reader
	idle *time.Timer
}

type rawObject struct {
	kind plumbing.ObjectType
	size int64
	data []byte
}

func (r *objectReader) read(hash plumbing.Hash) (rawObject, error) { return r.ask("contents", hash) }

// stat is read without the data.
func (r *objectReader) stat(hash plumbing.Hash) (rawObject, error) { return r.ask("info", hash) }

func (r *objectReader) ask(verb string, hash plumbing.Hash) (rawObject, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	object, err := r.exchange(verb, hash)
	if err != nil && !isMissing(err) {
		// Ctrl-C at a terminal also ends the reader, just when the caller wants to save its work.
		r.stop()
		object, err = r.exchange(verb, hash)
	}
	if err != nil && !isMissing(err) {
		r.stop()
		return rawObject{}, fmt.Errorf("read object %s: %w", hash, err)
	}
	return object, err
}

func (r *objectReader) exchange(verb string, hash plumbing.Hash) (object rawObject, err error) {
	if r.cmd == nil {
		if err := r.start(); err != nil {
			return object, err
		}
	}
	defer r.idle.Reset(readerIdle)
	if _, err := fmt.Fprintln(r.in, verb, hash); err != nil {
		return object, err
	}
	header, err := r.out.ReadString('\n')
	if err != nil {
		return object, err
	}
	if header == hash.String()+" missing\n" {
		return object, fmt.Errorf("object %s %w", hash, errMissing)
	}
	var name, kind string
	if _, err := fmt.Sscan(header, &name, &kind, &object.size); err != nil {
		return object, err
	}
	if object.kind, err = plumbing.ParseObjectType(kind); err != nil || verb == "info" {
		return object, err
	}
	data := make([]byte, object.size+1) // a line end follows the content
	_, err = io.ReadFull(r.out, data)
	object.data = data[:object.size]
	return object, err
}

func (r *objectReader) start() error {
	cmd := r.git.command(context.Background(), "cat-file", "--batch-command")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd, r.in, r.out, r.idle = cmd, in, bufio.NewReader(out), time.AfterFunc(readerIdle, r.close)
	return nil
}

func (r *objectReader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
}

func (r *objectReader) stop() {
	if r.cmd == nil {
		return
	}
	r.idle.Stop()
	r.in.Close()
	_, _ = io.Copy(io.Discard, r.out)
	_ = r.cmd.Wait() // it only reads, so how it ended does not matter
	r.cmd = nil
}

func isMissing(err error) bool { return errors.Is(err, errMissing) }
