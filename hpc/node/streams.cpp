#include "hpc/node/streams.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "hpc/process.hpp"

namespace batchite::hpc {
namespace {

using Chunk = std::array<char, 65'536>;

/// How far the quickest task's input may run ahead of the slowest's.
constexpr std::size_t mostPendingInput = 64UL << 20;

/// The end to read, and the end to write.
std::pair<Descriptor, Descriptor> makePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwSystemError("make", "a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Empty at the end, or after a failure.
std::string_view readChunk(int descriptor, Chunk& chunk) {
  const ssize_t size = read(descriptor, chunk.data(), chunk.size());
  return {chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// Calls `bind` or `connect` on a new socket. It is empty if that fails.
Descriptor socketAt(const std::string& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const bool done = call(made.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  return done ? std::move(made) : Descriptor();
}

void copyInputToFirstComer(Descriptor listener) {
  // A job in a shell's background may not read the terminal, and would be stopped for trying.
  blockSignals({SIGTTIN, SIGPIPE});
  const Descriptor job(accept(listener.get(), nullptr, nullptr));
  close(listener.release());
  Chunk chunk{};
  for (bool more = true; more;) {
    const std::string_view bytes = readChunk(STDIN_FILENO, chunk);
    more = !bytes.empty() && writeAll(job, bytes);
  }
}

}  // namespace

Descriptor InputBroadcast::addTask() {
  auto [reading, writing] = makePipe();
  fcntl(writing.get(), F_SETFL, O_NONBLOCK);
  readers_.push_back({std::move(writing)});
  return std::move(reading);
}

void InputBroadcast::watch(std::vector<pollfd>& list) {
  first_ = list.size();
  bool wanted = false;
  for (const Reader& reader : readers_) {
    const bool behind = reader.sent < pending_.size();
    list.push_back({.fd = behind ? reader.pipe.get() : -1, .events = POLLOUT});
    wanted = wanted || !behind;
  }
  wanted = wanted && !ended_ && pending_.size() < mostPendingInput;
  list.push_back({.fd = wanted ? STDIN_FILENO : -1, .events = POLLIN});
}

void InputBroadcast::advance(const std::vector<pollfd>& list) {
  std::size_t entry = first_;
  for (Reader& reader : readers_) {
    if (list[entry++].revents == 0) continue;
    const ssize_t size =
        write(reader.pipe.get(), pending_.data() + reader.sent, pending_.size() - reader.sent);
    if (size >= 0) reader.sent += static_cast<std::size_t>(size);
    if (size < 0 && errno != EAGAIN) reader.pipe = Descriptor();
  }
  if (list[entry].revents != 0) readMore();
  std::erase_if(readers_, [&](const Reader& reader) {
    return !reader.pipe || (ended_ && reader.sent == pending_.size());
  });
  dropWhatAllHave();
}

void InputBroadcast::dropWhatAllHave() {
  std::size_t done = pending_.size();
  for (const Reader& reader : readers_) done = std::min(done, reader.sent);
  // Erase only once half has been sent, so that moving the rest costs no more than the sending did.
  if (done < pending_.size() / 2) return;
  pending_.erase(0, done);
  for (Reader& reader : readers_) reader.sent -= done;
}

void InputBroadcast::readMore() {
  Chunk chunk{};
  const std::string_view bytes = readChunk(STDIN_FILENO, chunk);
  pending_ += bytes;
  ended_ = bytes.empty();
}

Descriptor LabelledOutput::addStream(Descriptor destination, std::string label) {
  auto [reading, writing] = makePipe();
  streams_.push_back({std::move(reading), std::move(destination), std::move(label)});
  return std::move(writing);
}

void LabelledOutput::watch(std::vector<pollfd>& list) {
  first_ = list.size();
  for (const Stream& stream : streams_) list.push_back({.fd = stream.pipe.get(), .events = POLLIN});
}

void LabelledOutput::advance(const std::vector<pollfd>& list) {
  std::size_t entry = first_;
  for (Stream& stream : streams_) {
    if (list[entry++].revents != 0) relay(stream);
  }
}

void LabelledOutput::finish() {
  for (Stream& stream : streams_) {
    if (stream.pipe) fcntl(stream.pipe.get(), F_SETFL, O_NONBLOCK);
    while (stream.pipe) relay(stream);
  }
}

void LabelledOutput::relay(Stream& stream) {
  Chunk chunk{};
  const std::string_view bytes = readChunk(stream.pipe.get(), chunk);
  std::string lines;
  const auto endLine = [&] { lines += stream.label + std::exchange(stream.line, {}); };
  for (const char letter : bytes) {
    stream.line += letter;
    if (letter == '\n' || stream.line.size() == chunk.size()) endLine();
  }
  if (bytes.empty() && !stream.line.empty()) endLine();
  // A task whose output nobody reads any more learns so from its own pipe.
  if (!writeAll(stream.destination, lines) || bytes.empty()) stream.pipe = Descriptor();
}

// Not under `TMPDIR`, since a socket's path has only 107 characters.
InputOffer::InputOffer() : folder_("/tmp/batchite-srun-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throwSystemError("make", folder_);
  Descriptor listener = socketAt(path(), bind);
  if (!listener || listen(listener.get(), 1) != 0) throwSystemError("listen at", path());
  // The thread may wait for input for ever, so it is never joined.
  std::thread(copyInputToFirstComer, std::move(listener)).detach();
}

InputOffer::~InputOffer() {
  unlink(path().c_str());
  rmdir(folder_.c_str());
}

void takeOfferedInput(const std::string& path) {
  if (const Descriptor offer = socketAt(path, connect)) dup2(offer.get(), STDIN_FILENO);
}

}  // namespace batchite::hpc
