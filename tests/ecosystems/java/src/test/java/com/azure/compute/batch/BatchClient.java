package com.azure.compute.batch;

import com.azure.core.credential.AzureNamedKeyCredential;

/** A stand-in that shows what its builder was given. */
public record BatchClient(String endpoint, AzureNamedKeyCredential key) {}
