#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <openssl/bio.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

// Ownership and errors for OpenSSL's C interface.

namespace batchite::emulator::tls {

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};
template <class Object, auto Free>
using Owned = std::unique_ptr<Object, Freer<Free>>;

using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

/// Passes on the result of a call that fails by returning 0 or null.
template <class Result>
Result checked(Result result) {
  if (result) return result;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw std::runtime_error(std::string("OpenSSL: ") + (reason != nullptr ? reason : "failure"));
}

inline const unsigned char* bytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
inline unsigned char* roomOf(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

/// `bytes` must outlive it.
inline Bio readerOf(std::string_view bytes) {
  return Bio(checked(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size()))));
}

/// What `write` puts in the `BIO*` that it is given.
std::string writtenBy(auto write) {
  const Bio bio(checked(BIO_new(BIO_s_mem())));
  write(bio.get());
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

}  // namespace batchite::emulator::tls
