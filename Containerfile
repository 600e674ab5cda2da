# The one image: the hub, the agent and every command.
#
#   podman build --build-arg VERSION=v1.2.3 -t registry.example/atoll:v1.2.3 .
#   docker build --build-arg VERSION=v1.2.3 -t registry.example/atoll:v1.2.3 -f Containerfile .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY api api
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -o /atoll \
    -ldflags="-s -w -X atoll.dev/atoll/internal/version.release=$VERSION" ./cmd/atoll \
    && mkdir /data

FROM scratch
# For members and proxies whose certificates come from a public authority.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /var/lib/atoll
COPY --from=build /atoll /atoll
USER 65532:65532
ENTRYPOINT ["/atoll"]
