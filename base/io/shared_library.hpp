#pragma once

#include <stdexcept>
#include <string>

#include <dlfcn.h>

namespace batchite {

/// A library that is loaded at first use, and stays. Linking libcurl and libarchive would load some
/// forty libraries into every emulator, most of which never move a file.
class SharedLibrary {
 public:
  struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  /// This and `operator[]` throw `Error`.
  explicit SharedLibrary(const char* name) : handle_(found(::dlopen(name, RTLD_LAZY))) {}

  Symbol operator[](const char* name) const { return {found(::dlsym(handle_, name))}; }

 private:
  static void* found(void* address) {
    if (address != nullptr) return address;
    throw Error(std::string("Cannot load a library: ") + ::dlerror());
  }

  void* handle_;
};

}  // namespace batchite
