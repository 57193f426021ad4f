# An image of the released static binaries. From the top of the checkout:
#   make dist
#   docker build -f deploy/Dockerfile -t gctools .
# To use a downloaded gctools_VERSION_linux_ARCH.tar.gz, name its folder in the build context by --build-arg RELEASE=DIR.
# For the image to run a mounted SDK, set BASE to a system that the SDK supports.
ARG BASE=scratch

FROM scratch AS release
ARG RELEASE=dist
ARG VERSION=*
ARG TARGETARCH
ADD ${RELEASE}/gctools_${VERSION}_linux_${TARGETARCH:-amd64}.tar.gz /

FROM $BASE
COPY --from=release /gctools_*/bin/gc-card /gctools_*/bin/gc-device-plugin /gctools_*/bin/gc-exporter /gctools_*/bin/gc-info /usr/bin/
COPY --from=release /gctools_*/share/doc/gctools/LICENSE* /usr/share/doc/gctools/
# This user can read health and sensors. Seeing holders needs root and two capabilities: see kubernetes/daemonset.yaml.
USER 65534:65534
EXPOSE 9855
ENTRYPOINT ["/usr/bin/gc-exporter"]
# Nothing outside the container can reach its loopback address. How you publish the port decides who can connect.
CMD ["--web.listen-address=:9855"]
