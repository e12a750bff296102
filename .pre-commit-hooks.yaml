- id: autopilot
  name: autopilot
  description: Refuses a push that holds a secret or unapproved autopilot work. Needs autopilot on PATH.
  entry: sh -c 'autopilot hook pre-push "$@" "$PRE_COMMIT_REMOTE_NAME" "$PRE_COMMIT_REMOTE_URL"' --
  language: system
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
