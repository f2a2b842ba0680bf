name: Packages

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel-and-deb:
    runs-on: ubuntu-latest
    # Both use the system's libraries, so they are built on the release that they are for.
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - name: Build
        shell: bash
        run: |
          source scripts/install.sh
          install_packages "${build_packages[@]}" dpkg-dev file python3-venv
          cmake --preset release -DBATCHITE_BUILD_TESTS=OFF
          cmake --build build
          test "$(build/bin/batchite --version)" = "batchite ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          cpack --config build/CPackConfig.cmake -B dist
          cmake --install build --strip --prefix build/prefix
          python3 -m venv build/venv
          build/venv/bin/pip wheel . --no-deps --wheel-dir dist \
            --config-settings "cmake.define.BATCHITE_PREFIX=$PWD/build/prefix"
      - name: Try both
        run: |
          apt-get install --yes ./dist/*.deb
          batchite exec -- batchite quota
          build/venv/bin/pip install dist/*.whl
          build/venv/bin/python -I -c 'import batchite; batchite.Emulator().close()'
      - uses: actions/upload-artifact@v4
        with:
          name: debian-12
          path: |
            dist/*.deb
            dist/*.whl

  image:
    runs-on: ubuntu-latest
    env:
      BATCHITE_KEY: b25seS1mb3ItdGhpcy1ydW4=
    steps:
      - uses: actions/checkout@v4
      - name: Build and try it
        run: |
          docker compose --file docker/compose.yaml up --wait
          docker compose --file docker/compose.yaml exec -T batchite batchite quota
      - name: Save it
        run: |
          docker tag batchite "batchite:${GITHUB_REF_NAME#v}"
          docker save --output batchite-image.tar "batchite:${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: batchite-image.tar
