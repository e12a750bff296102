# The Action's own container is only the controller: our binary, git and CA
# certificates. A project's commands run in a sibling container.
ARG BUILDER=docker.io/library/golang:1.26-bookworm
ARG RUNTIME=docker.io/library/debian:bookworm-slim

FROM ${BUILDER} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unreleased
# Static, because the same binary is the helper inside any toolchain image.
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=${VERSION}" -o /autopilot ./cmd/autopilot

FROM ${RUNTIME}
# Debian's git needs Perl only for commands that autopilot never runs, and it
# would be a quarter of the image.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git ca-certificates \
    && dpkg --purge --force-depends perl 'libperl5.36' 'perl-modules-5.36' liberror-perl \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old /var/log/* /usr/share/locale/* /usr/share/man/*
COPY --from=build /autopilot /usr/local/bin/autopilot
ENTRYPOINT ["autopilot"]
CMD ["action"]
