# ./dev package
# BATCHITE_KEY=$(openssl rand -base64 32) docker compose --file docker/compose.yaml up --wait
#
# The two services share one network address. So 127.0.0.1:10000 is Azurite both on the host and
# in a task, and a blob's URL means the same to the test that writes it and the task that reads it.
name: batchite

services:
  azurite:
    image: mcr.microsoft.com/azure-storage/azurite:3.35.0
    command:
      - azurite-blob
      - --blobHost=0.0.0.0
      - --location=/data
      - --disableTelemetry
      - --disableProductStyleUrl
      - --skipApiVersionCheck
    # Whoever has the key can run commands, so these stay on loopback.
    ports:
      - 127.0.0.1:10000:10000
      - 127.0.0.1:${BATCHITE_PORT:-10100}:10100
    networks:
      default:
        aliases: [batchite]
    volumes:
      - blobs:/data

  batchite:
    image: batchite
    pull_policy: build
    build:
      context: ../build/dist
      dockerfile: ../../docker/Dockerfile
    command:
      - --allow-host=batchite
      - --data=/var/lib/batchite/data
      - --storage=UseDevelopmentStorage=true
    environment:
      BATCHITE_KEY: ${BATCHITE_KEY:?set it to a base64 key, such as from openssl rand -base64 32}
    network_mode: service:azurite
    volumes:
      - state:/var/lib/batchite

volumes:
  blobs:
  state:
