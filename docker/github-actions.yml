# A workflow for your own repository. Push the image to your registry, and name it in the
# repository variable BATCHITE_IMAGE.
name: Test

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    services:
      # The steps start once its health check passes.
      batchite:
        image: ${{ vars.BATCHITE_IMAGE }}
        env:
          BATCHITE_KEY: b25seS1mb3ItdGhpcy1ydW4=
        ports:
          - 127.0.0.1:10100:10100
    env:
      AZURE_BATCH_ENDPOINT: http://127.0.0.1:10100
      AZURE_BATCH_ACCOUNT: batchite
      AZURE_BATCH_ACCESS_KEY: b25seS1mb3ItdGhpcy1ydW4=
    steps:
      - uses: actions/checkout@v4
      - run: make test
