version: 2
project_name: autopilot

builds:
  - id: linux
    main: ./cmd/autopilot
    targets: [linux_amd64, linux_arm64]
    # Static, because the same binary is the first process in the workbench's containers.
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath]
    ldflags: &ldflags ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: cp "{{ .Path }}" dist/autopilot-linux-{{ .Arch }}
  - id: desktop
    main: ./cmd/autopilot
    targets: [darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: *env
    flags: *flags
    ldflags: *ldflags
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - id: linux
    ids: [linux]
    files: [LICENSE, docs/*.md]
  - id: desktop
    ids: [desktop]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - docs/*.md
      # Containers run Linux there too, so the workbench needs that build beside the binary.
      - src: dist/autopilot-linux-{{ .Arch }}
        strip_parent: true

# A release's commit is on no branch, so git cannot find the one before it.
changelog:
  disable: true

release:
  prerelease: auto
