# From the repository's root: docker build --file docker/Dockerfile --tag batchite .

FROM debian:12-slim AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        cmake g++ ninja-build libarchive-dev libboost1.81-dev libboost-url1.81-dev libcli11-dev \
        libcurl4-openssl-dev libexpat1-dev libfmt-dev libhowardhinnant-date-dev libspdlog-dev \
        libsqlite3-dev libssl-dev nlohmann-json3-dev zlib1g-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN cmake --preset release -DBATCHITE_BUILD_TESTS=OFF
RUN cmake --build build --target batchite && strip build/bin/batchite

FROM debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl libarchive13 libboost-url1.81.0 libcurl4 libexpat1 libfmt9 \
        libspdlog1.10 libsqlite3-0 libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10100 --user-group --create-home --home-dir /var/lib/batchite batchite
COPY --from=build /src/build/bin/batchite /usr/local/bin/batchite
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
