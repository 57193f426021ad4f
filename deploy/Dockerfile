# From the top of the checkout:
#   docker build -f deploy/Dockerfile -t gc-exporter .
# The image holds gc-exporter alone. For it to run a mounted SDK, set BASE to a system that the SDK supports.
ARG BASE=scratch

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
    -ldflags "-s -w -X example.com/gctools/internal/cli.version=$VERSION" -o out/gc-exporter ./cmd/gc-exporter

FROM $BASE
COPY --from=build /src/out/gc-exporter /usr/bin/gc-exporter
# This user can read health and sensors. Seeing holders needs root and two capabilities: see kubernetes/daemonset.yaml.
USER 65534:65534
EXPOSE 9855
ENTRYPOINT ["/usr/bin/gc-exporter"]
# Nothing outside the container can reach its loopback address. How you publish the port decides who can connect.
CMD ["--web.listen-address=:9855"]
