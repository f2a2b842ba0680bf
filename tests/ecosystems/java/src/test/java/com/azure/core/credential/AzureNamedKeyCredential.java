package com.azure.core.credential;

/** A stand-in, for the stand-in builder. */
public record AzureNamedKeyCredential(String name, String key) {}
