#include "emulator/blobs/http_client.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "api/http/message.hpp"
#include "base/io/curl_library.hpp"
#include "emulator/blobs/signatures.hpp"
#include "emulator/blobs/transfer_error.hpp"

namespace batchite::emulator {
namespace {

constexpr int maxHttpAttempts = 3;
constexpr long maxRedirects = 10;
constexpr std::size_t maxAnswerHeadBytes = 256UL * 1024;

/// One attempt: libcurl's handle for it, and what its callbacks share.
class CurlTransfer {
 public:
  CurlTransfer(CURLM* multi, const HttpCall& call) : multi_(multi), call_(call) {}
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer() {
    libcurl().remove(multi_, easy_);
    libcurl().easyCleanup(easy_);
    libcurl().freeList(headers_);
  }

  void set(CURLoption option, auto value) {
    const CURLcode code = libcurl().setOption(easy_, option, value);
    if (code != CURLE_OK) throw HttpError(libcurl().describe(code));
  }

  HttpAnswer run(Duration patience, const std::stop_token& stop) {
    describeRequest();
    setCallbacks();
    libcurl().add(multi_, easy_);
    const std::stop_callback wake(stop, [this] { libcurl().wakeUp(multi_); });
    for (int running = 1;;) {
      throwIfStopped(stop);
      if (libcurl().perform(multi_, &running) != CURLM_OK) throw HttpError("libcurl failed");
      if (running == 0) return finish();
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(
          patience - (std::chrono::steady_clock::now() - lastProgress_));
      if (left.count() <= 0) {
        throw HttpError("The server was silent for " + formatDuration(patience),
                        HttpError::Kind::timedOut);
      }
      libcurl().poll(multi_, nullptr, 0, static_cast<int>(left.count()), nullptr);
    }
  }

 private:
  void describeRequest() {
    set(CURLOPT_URL, call_.url.c_str());
    if (call_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (call_.method == "PUT" || call_.bodyBytes > 0) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(call_.bodyBytes));
    }
    set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    headers_ = libcurl().append(headers_, "Expect:");
    for (const auto& [name, value] : call_.headers) {
      const std::string line = value.empty() ? name + ';' : fmt::format("{}: {}", name, value);
      if (!isSpeltWith(name, "!#$%&'*+-.^_`|~") ||
          value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        throw HttpError(fmt::format("The header {} is not valid in HTTP", name));
      }
      headers_ = libcurl().append(headers_, line.c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_);
  }

  void setCallbacks() {
    set(CURLOPT_ERRORBUFFER, errorText_.data());
    set(CURLOPT_OPENSOCKETFUNCTION, &openSocket);
    set(CURLOPT_HEADERFUNCTION, &callback<&CurlTransfer::takeHeader, 0>);
    set(CURLOPT_WRITEFUNCTION, &callback<&CurlTransfer::takeBody, 0>);
    set(CURLOPT_READFUNCTION, &callback<&CurlTransfer::giveBody, CURL_READFUNC_ABORT>);
    for (const CURLoption data :
         {CURLOPT_OPENSOCKETDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA}) {
      set(data, this);
    }
  }

  /// No exception may pass through libcurl.
  template <auto Step, std::size_t Abort>
  static std::size_t callback(char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    auto& self = *static_cast<CurlTransfer*>(data);
    try {
      const std::size_t done = (self.*Step)(std::span(bytes, size));
      self.lastProgress_ = std::chrono::steady_clock::now();
      return done;
    } catch (...) {
      self.thrown_ = std::current_exception();
      return Abort;
    }
  }

  /// Sees each address that a name or a redirect leads to.
  static curl_socket_t openSocket(void* data, curlsocktype /*purpose*/, curl_sockaddr* peer) {
    if (!isLinkLocal(peer->addr)) {
      return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    }
    static_cast<CurlTransfer*>(data)->refusedAddress_ = true;
    return CURL_SOCKET_BAD;
  }

  std::size_t takeHeader(std::span<char> bytes) {
    headBytes_ += bytes.size();
    if (headBytes_ > maxAnswerHeadBytes) {
      throw HttpError("The answer's headers are over 256 KiB");
    }
    std::string_view line = trimmed({bytes.data(), bytes.size()});
    if (line.starts_with("HTTP/")) {
      takePart(line, " ");
      const int status = parseNumber<int>(takePart(line, " ")).value_or(0);
      answer_ = {status, std::string(line)};
    } else if (const std::string_view name = takePart(line, ":"); !name.empty()) {
      answer_.headers.push_back({std::string(name), std::string(trimmed(line))});
    }
    return bytes.size();
  }

  std::size_t takeBody(std::span<char> bytes) {
    tellHead();
    if (call_.onBody) call_.onBody({bytes.data(), bytes.size()});
    return bytes.size();
  }

  std::size_t giveBody(std::span<char> buffer) {
    buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), call_.bodyBytes - sent_));
    if (buffer.empty()) return 0;
    const std::size_t count = call_.readBody(buffer, sent_);
    if (count == 0) throw HttpError("The data ended before all of it was sent");
    sent_ += count;
    return count;
  }

  void tellHead() {
    if (!std::exchange(toldHead_, true) && call_.onHead) call_.onHead(answer_);
  }

  HttpAnswer finish() {
    if (thrown_) std::rethrow_exception(thrown_);
    int more = 0;
    const CURLcode code = libcurl().readResult(multi_, &more)->data.result;
    if (code == CURLE_OK) {
      tellHead();
      return std::move(answer_);
    }
    if (refusedAddress_) throw HttpError("The URL leads to a link-local address, which is refused");
    if (code == CURLE_UNSUPPORTED_PROTOCOL) throw HttpError("Only HTTP and HTTPS are allowed");
    const bool brokenOff = code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING ||
                           code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR ||
                           code == CURLE_SEND_FAIL_REWIND;
    auto kind = brokenOff ? HttpError::Kind::brokenOff : HttpError::Kind::failed;
    if (code == CURLE_OPERATION_TIMEDOUT) kind = HttpError::Kind::timedOut;
    throw HttpError(errorText_.front() != '\0' ? errorText_.data() : libcurl().describe(code),
                    kind);
  }

  CURLM* multi_;
  const HttpCall& call_;
  CURL* easy_ = libcurl().easyInit();
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> errorText_{};

  HttpAnswer answer_;
  std::size_t headBytes_ = 0;
  std::uint64_t sent_ = 0;
  bool toldHead_ = false;
  bool refusedAddress_ = false;
  std::exception_ptr thrown_;
  std::chrono::steady_clock::time_point lastProgress_ = std::chrono::steady_clock::now();
};

}  // namespace

std::string HttpAnswer::summary() const {
  return fmt::format("The server answered {} {}", status,
                     api::findNoCase(headers, "x-ms-error-code").value_or(reason));
}

void HttpCall::setBody(std::string_view text) {
  bodyBytes = text.size();
  readBody = [text](std::span<char> buffer, std::uint64_t offset) {
    return text.copy(buffer.data(), buffer.size(), offset);
  };
}

struct HttpClient::Handles {
  ~Handles() { libcurl().multiCleanup(multi); }

  CURLM* multi = libcurl().multiInit();
};

HttpClient::HttpClient(const StorageOptions& options, std::stop_token stop)
    : options_(options), stop_(std::move(stop)) {}

HttpClient::~HttpClient() = default;

HttpAnswer HttpClient::relay(const HttpCall& call) {
  return attempt(call, /*followRedirects=*/false);
}

HttpAnswer HttpClient::send(HttpCall call) {
  if (!api::findNoCase(call.headers, "x-ms-version")) {
    call.headers.push_back({"x-ms-version", storageVersion});
  }
  for (int attempts = 1;; ++attempts) {
    try {
      HttpAnswer answer = attempt(call, call.method == "GET");
      if (answer.status < 500 || attempts == maxHttpAttempts) return answer;
    } catch (const HttpError& error) {
      if (error.kind != HttpError::Kind::brokenOff || attempts == maxHttpAttempts) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50) * attempts * attempts);
  }
}

HttpAnswer HttpClient::attempt(const HttpCall& call, bool followRedirects) {
  if (!startsWithNoCase(call.url, "http://") && !startsWithNoCase(call.url, "https://")) {
    throw HttpError("Only HTTP and HTTPS are allowed");
  }
  if (!handles_) handles_ = std::make_unique<Handles>();
  CurlTransfer transfer(handles_->multi, call);
  transfer.set(CURLOPT_NOSIGNAL, 1L);
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  transfer.set(CURLOPT_PATH_AS_IS, 1L);
  transfer.set(CURLOPT_FOLLOWLOCATION, followRedirects ? 1L : 0L);
  transfer.set(CURLOPT_MAXREDIRS, maxRedirects);
  transfer.set(CURLOPT_USERAGENT, "batchite/" BATCHITE_VERSION);
  // A proxy would hide the address that is really reached.
  transfer.set(CURLOPT_PROXY, "");
  if (!options_.trustFile.empty()) transfer.set(CURLOPT_CAINFO, options_.trustFile.c_str());
  return transfer.run(options_.transferTimeout, stop_);
}

bool isLinkLocal(const sockaddr& address) {
  const auto isLinkLocalV4 = [](const void* bytes) {
    const auto* octets = static_cast<const unsigned char*>(bytes);
    return octets[0] == 169 && octets[1] == 254;
  };
  const void* any = &address;
  if (address.sa_family == AF_INET) {
    return isLinkLocalV4(&static_cast<const sockaddr_in*>(any)->sin_addr);
  }
  if (address.sa_family != AF_INET6) return false;
  const in6_addr& v6 = static_cast<const sockaddr_in6*>(any)->sin6_addr;
  const bool holdsV4 = IN6_IS_ADDR_V4MAPPED(&v6) || IN6_IS_ADDR_V4COMPAT(&v6);
  return IN6_IS_ADDR_LINKLOCAL(&v6) || (holdsV4 && isLinkLocalV4(&v6.s6_addr[12]));
}

}  // namespace batchite::emulator
