# A tag such as v0.1.0 makes the packages and the images, tries them on both architectures, and
# attaches them to a GitHub release. docs/install.md says how to turn publishing on.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# Only when it is named does a failure inside a pipe fail the step.
defaults:
  run:
    shell: bash

jobs:
  packages:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      # npm refuses a package from a workflow unless it names that workflow's repository.
      - run: npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
        working-directory: fixtures/node
      - run: PATH=$RUNNER_TEMP/bin:$PATH ./dev package x86_64 aarch64
      - run: test "$(build/dist/batchite --version)" = "batchite ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          # The same program is there under its architecture's name.
          path: |
            build/dist
            !build/dist/batchite

  try:
    needs: packages
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    env:
      ARCH: ${{ matrix.arch }}
      BATCHITE_KEY: b25seS1mb3ItdGhpcy1ydW4=
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: build/dist
      - name: The .deb, the npm package and the wheel
        run: |
          sudo apt-get install --yes ./build/dist/*_"$ARCH".deb
          batchite exec -- batchite quota
          npm install --prefix build/node ./build/dist/*.tgz
          build/node/node_modules/.bin/batchite --version
          python3 -m venv build/venv
          build/venv/bin/pip install --no-index --find-links build/dist batchite
          cd fixtures/examples/cmake
          ../../../build/venv/bin/python -I ../../../tests/install/programs/hello.py | grep Hello
      - name: The image
        run: |
          docker compose --file docker/compose.yaml up --wait
          build/venv/bin/pip install --constraint tests/requirements.txt azure-storage-blob
          PYTHONPATH=tests build/venv/bin/python tests/packages/programs/beside_compose.py submit |
            grep "from a blob"
          docker save batchite | gzip >"batchite-image-$ARCH.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: batchite-image-*.tar.gz

  release:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_REPO: ${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          rm SHA256SUMS
          sha256sum -- * >"$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- \
            * "$RUNNER_TEMP/SHA256SUMS"

  publish-wheels:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: mkdir dist && mv -- *.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  publish-npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm publish ./batchite-*.tgz

  publish-image:
    if: vars.PUBLISH_TO_GHCR == 'true'
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: image-*
          merge-multiple: true
      - run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker load --input "batchite-image-$arch.tar.gz"
            docker tag batchite "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
