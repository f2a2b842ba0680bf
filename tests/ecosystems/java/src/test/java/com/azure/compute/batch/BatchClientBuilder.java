package com.azure.compute.batch;

import com.azure.core.credential.AzureNamedKeyCredential;

/** A stand-in with the signatures of azure-compute-batch, which the tests' registry lacks. */
public final class BatchClientBuilder {
  private String endpoint;
  private AzureNamedKeyCredential key;

  public BatchClientBuilder endpoint(String endpoint) {
    this.endpoint = endpoint;
    return this;
  }

  public BatchClientBuilder credential(AzureNamedKeyCredential key) {
    this.key = key;
    return this;
  }

  public BatchClient buildClient() {
    return new BatchClient(endpoint, key);
  }

  public BatchAsyncClient buildAsyncClient() {
    return new BatchAsyncClient(endpoint, key);
  }
}
