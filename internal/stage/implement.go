package stage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"autopilot/gitops"
	"autopilot/internal/artifact"
	"autopilot/internal/engine"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

const summaryLimit = 2000

// Implement has the model do task i. Half-done edits go to save as they are made, and when the step is cut short.
func (r *Runner) Implement(ctx context.Context, st *state.State, i int, save func(state.Update) error) (state.Update, error) {
	s, err := r.site(st.Work.Base)
	if err != nil {
		return nil, err
	}
	from := st.Work.Tree
	start, err := s.resumeDraft(ctx, from, &st.Tasks[i])
	if err != nil {
		return nil, err
	}
	q, err := s.taskQuestion(ctx, st, i, start)
	if err != nil {
		return nil, err
	}
	defer q.loan.giveBack()
	q.loan.desk.start(r, q.loan.open) // It opens while the model writes its first reply.
	drafts := &drafter{site: s, loan: q.loan, from: from, task: i, save: save, saved: start}
	q.handoff = func(note string) { drafts.note(ctx, note) }
	r.Log(q.label + ": " + st.Tasks[i].Text)

	stop := drafts.keep(ctx)
	tree, answer, err := s.edit(ctx, q, from)
	stop()
	if err != nil {
		return nil, errors.Join(err, drafts.last(ctx))
	}
	if tree, err = s.withoutRewrites(st, from, tree); err != nil {
		return nil, err
	}
	return s.finished(context.WithoutCancel(ctx), i, from, tree, artifact.ParseSummary(answer)), nil
}

func (s *site) taskQuestion(ctx context.Context, st *state.State, i int, start string) (question, error) {
	task := st.Tasks[i]
	q := question{
		role: engine.Implement, template: "implement", label: fmt.Sprintf("task %d", i+1),
		prompt:   prompt{State: st, Number: i + 1, Job: task},
		pictured: st.Task, loan: s.lend(start, s.workLayer(st)),
	}
	var err error
	if task.Kind == state.Planned {
		q.prompt.Files, err = s.excerpts(start, task.Text+"\n"+st.Plan+"\n"+st.Spec, task.Files)
		return q, err
	}
	q.role, q.template, q.label, q.pictured = engine.Fix, "fix", "fix "+string(task.Kind), task.Detail
	q.prompt.Diff, err = s.diff(ctx, st)
	return q, err
}

// edit runs the conversation and returns its tree. A change that the guards refuse goes back once.
func (s *site) edit(ctx context.Context, q question, from string) (tree, answer string, err error) {
	for try := 1; ; try++ {
		if answer, err = s.ask(ctx, q); err != nil {
			return "", "", err
		}
		d, err := q.loan.get(ctx)
		if err != nil {
			return "", "", err
		}
		var causes string
		tree, err = d.tree.Snapshot(ctx)
		if bad, ok := errors.AsType[*gitops.PathError](err); ok {
			causes = "- " + bad.Error()
		} else if err != nil {
			return "", "", err
		} else {
			violations, err := s.refused(from, tree)
			if err != nil || len(violations) == 0 {
				return tree, answer, err
			}
			causes = describe(violations)
		}
		causes = workbench.Clip(causes, outputLimit)
		if try == 2 {
			return "", "", refusal(causes)
		}
		s.Log(q.label + ": change sent back: " + strings.ReplaceAll(causes, "\n", " "))
		q.role, q.template = engine.Fix, "refused"
		q.prompt.Rejected, q.prompt.Problem = workbench.Clip(answer, summaryLimit), causes
	}
}

// finished joins a task's tree to whatever the tasks beside it have finished meanwhile.
func (s *site) finished(ctx context.Context, i int, from, tree string, summary artifact.Summary) state.Update {
	return func(st *state.State) error {
		task := &st.Tasks[i]
		task.Draft, task.Handoff = state.Patch{}, ""
		if st.Work.Tree != from {
			merged, conflicts, err := s.Git.Merge(ctx, from, st.Work.Tree, tree)
			if err != nil {
				return err
			}
			if len(conflicts) > 0 {
				s.Log(fmt.Sprintf("task %d: clashes with another task in %s, and will be redone after it", i+1, strings.Join(conflicts, ", ")))
				task.Alone = true
				return nil
			}
			tree = merged
		}
		st.Work.Tree = tree
		task.Done, task.Detail, task.Summary = true, "", workbench.Clip(summary.Text, summaryLimit)
		for n := range task.Threads {
			task.Threads[n].Reply = workbench.Clip(summary.Replies[n+1], summaryLimit)
		}
		claims := &st.Evidence.Claims
		if claims.Covers == nil {
			claims.Covers = map[int][]string{}
		}
		if task.Kind == state.Planned {
			for n, tests := range summary.Covers {
				claims.Covers[n] = append(claims.Covers[n], tests...)
			}
		} else {
			maps.Copy(claims.Covers, summary.Covers)
		}
		if summary.NoTest != "" {
			claims.NoTest = workbench.Clip(summary.NoTest, summaryLimit)
		}
		if summary.Outcome != "" {
			claims.Outcome = summary.Outcome
		}
		st.Evidence.Examined = "" // The claims have changed, even if the tree has not.
		return nil
	}
}
