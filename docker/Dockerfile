# It takes the program from the folder that ./dev package leaves, or from a release's files:
#
#   docker build --file docker/Dockerfile --tag batchite build/dist
FROM debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10100 --user-group --create-home --home-dir /var/lib/batchite batchite
ARG TARGETARCH
COPY LICENSES.txt /usr/local/share/doc/batchite/
COPY --chmod=755 batchite-linux-$TARGETARCH /usr/local/bin/batchite
# A number, so that Kubernetes can tell that it is not root.
USER 10100:10100
ENV HOME=/var/lib/batchite
WORKDIR /var/lib/batchite
EXPOSE 10100
HEALTHCHECK --interval=2s --timeout=5s --retries=15 \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:10100/_batchite/health"]
# The container is what protects your machine. Docker forbids the namespaces that machine nodes
# need, and its kernel may lack Landlock. A later --nodes wins.
ENTRYPOINT ["batchite", "serve", "--host", "0.0.0.0", "--nodes", "host"]
