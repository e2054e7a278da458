# From the checkout's root:
#   docker build -f deploy/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t loopwatch .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=devel
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH make install VERSION="$VERSION" BINDIR=/out

# It has no shell and no Postgres, so the server needs a database URL.
FROM gcr.io/distroless/static-debian13:nonroot
ARG VERSION=devel
ARG REVISION
LABEL org.opencontainers.image.title="loopwatch" \
      org.opencontainers.image.description="Finds conflicts and reconcile loops in Kubernetes operators' logs" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /out/ /usr/local/bin/
COPY LICENSE /usr/share/doc/loopwatch/LICENSE
# A number, which the kubelet can check against runAsNonRoot.
USER 65532:65532
ENV LOOPWATCH_LISTEN=:9470
EXPOSE 9470
ENTRYPOINT ["loopwatch-server"]
