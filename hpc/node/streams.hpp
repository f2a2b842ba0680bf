#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <poll.h>

#include "base/io/descriptor.hpp"

// What `srun` copies between itself and its tasks. Each class adds what it waits for to a list for
// `poll`, and is then shown the outcome.

namespace batchite::hpc {

/// Gives each task all of this process's standard input.
class InputBroadcast {
 public:
  /// Returns the end for the task to read.
  Descriptor addTask();

  void watch(std::vector<pollfd>& list);
  void advance(const std::vector<pollfd>& list);

 private:
  struct Reader {
    Descriptor pipe;
    std::size_t sent = 0;  ///< How much of `pending_` it has been sent.
  };

  void readMore();
  void dropWhatAllHave();

  std::vector<Reader> readers_;
  std::string pending_;
  bool ended_ = false;
  std::size_t first_ = 0;  ///< Where its entries start in the list for `poll`.
};

/// Copies tasks' output a line at a time, each after a label.
class LabelledOutput {
 public:
  /// Returns the end for the task to write to.
  Descriptor addStream(Descriptor destination, std::string label);

  void watch(std::vector<pollfd>& list);
  void advance(const std::vector<pollfd>& list);
  /// Copies the rest, once nothing can write any more.
  void finish();

 private:
  struct Stream {
    Descriptor pipe;
    Descriptor destination;
    std::string label;
    std::string line;
  };

  static void relay(Stream& stream);

  std::vector<Stream> streams_;
  std::size_t first_ = 0;
};

/// Offers this process's standard input to a job on this machine, at a socket that only this user
/// can reach. A thread copies it to the first that connects.
class InputOffer {
 public:
  InputOffer();
  InputOffer(const InputOffer&) = delete;
  InputOffer& operator=(const InputOffer&) = delete;
  ~InputOffer();

  [[nodiscard]] std::string path() const { return folder_ + "/input"; }

 private:
  std::string folder_;
};

/// Makes what is offered there this process's standard input, if the offer still stands.
void takeOfferedInput(const std::string& path);

}  // namespace batchite::hpc
