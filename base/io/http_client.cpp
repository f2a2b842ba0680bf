#include "base/io/http_client.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <limits>
#include <utility>

#include <curl/curl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/io/system_trust.hpp"

namespace batchite {
namespace {

constexpr long maxRedirects = 10;
constexpr std::size_t maxAnswerHeadBytes = 256UL * 1024;

/// Starts libcurl at its first use, since most emulators never move a file.
CURLM* newConnections() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw HttpError(curl_easy_strerror(started));
  return curl_multi_init();
}

/// One attempt: libcurl's handle for it, and what its callbacks share.
class CurlTransfer {
 public:
  CurlTransfer(CURLM* multi, const HttpOptions& options, const HttpCall& call)
      : multi_(multi), options_(options), call_(call) {}
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_slist_free_all(headers_);
  }

  HttpAnswer run() {
    applyOptions();
    describeRequest();
    setCallbacks();
    curl_multi_add_handle(multi_, easy_);
    const std::stop_callback wake(options_.stop, [this] { curl_multi_wakeup(multi_); });
    for (int running = 1;;) {
      if (options_.stop.stop_requested()) throw std::runtime_error("The transfer was cancelled");
      if (curl_multi_perform(multi_, &running) != CURLM_OK) throw HttpError("libcurl failed");
      if (running == 0) return finish();
      curl_multi_poll(multi_, nullptr, 0, millisecondsToWait(), nullptr);
    }
  }

 private:
  void set(CURLoption option, auto value) {
    const CURLcode code = curl_easy_setopt(easy_, option, value);
    if (code != CURLE_OK) throw HttpError(curl_easy_strerror(code));
  }

  /// Throws once the server has been silent for too long.
  [[nodiscard]] int millisecondsToWait() const {
    const Duration patience = options_.longestSilence;
    if (patience == Duration::zero()) return std::numeric_limits<int>::max();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(
        patience - (std::chrono::steady_clock::now() - lastProgress_));
    if (left.count() > 0) return static_cast<int>(left.count());
    throw HttpError("The server was silent for " + formatDuration(patience),
                    HttpError::Kind::timedOut);
  }

  void applyOptions() {
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_DEFAULT_PROTOCOL, "https");
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_MAXREDIRS, maxRedirects);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(options_.longestCall / std::chrono::milliseconds(1)));
    const char* trusted = options_.trustFile.empty() ? systemBundle() : options_.trustFile.c_str();
    if (trusted != nullptr) set(CURLOPT_CAINFO, trusted);
    if (!options_.userAgent.empty()) set(CURLOPT_USERAGENT, options_.userAgent.c_str());
    if (!options_.useProxy) set(CURLOPT_PROXY, "");
  }

  void describeRequest() {
    set(CURLOPT_URL, call_.url.c_str());
    set(CURLOPT_FOLLOWLOCATION, call_.followRedirects ? 1L : 0L);
    if (call_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (call_.method == "PUT" || call_.method == "POST" || call_.bodyBytes > 0) {
      set(CURLOPT_UPLOAD, 1L);
      if (call_.bodyBytes != HttpCall::unknownBytes)
        set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(call_.bodyBytes));
    }
    set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    headers_ = curl_slist_append(headers_, "Expect:");
    for (const auto& [name, value] : call_.headers) {
      const std::string line = value.empty() ? name + ';' : fmt::format("{}: {}", name, value);
      if (!isSpeltWith(name, "!#$%&'*+-.^_`|~") ||
          value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        throw HttpError(fmt::format("The header {} is not valid in HTTP", name));
      }
      headers_ = curl_slist_append(headers_, line.c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_);
  }

  void setCallbacks() {
    set(CURLOPT_ERRORBUFFER, errorText_.data());
    set(CURLOPT_OPENSOCKETFUNCTION, &openSocket);
    set(CURLOPT_HEADERFUNCTION, &callback<&CurlTransfer::takeHeader, 0>);
    set(CURLOPT_WRITEFUNCTION, &callback<&CurlTransfer::takeBody, 0>);
    set(CURLOPT_READFUNCTION, &callback<&CurlTransfer::giveBody, CURL_READFUNC_ABORT>);
    if (call_.rewindable) set(CURLOPT_SEEKFUNCTION, &seekInBody);
    for (const CURLoption data : {CURLOPT_OPENSOCKETDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA,
                                  CURLOPT_READDATA, CURLOPT_SEEKDATA}) {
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

  static int seekInBody(void* data, curl_off_t offset, int /*fromStart*/) {
    static_cast<CurlTransfer*>(data)->sent_ = static_cast<std::uint64_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  static curl_socket_t openSocket(void* data, curlsocktype /*purpose*/, curl_sockaddr* peer) {
    auto& self = *static_cast<CurlTransfer*>(data);
    if (self.options_.refuseLinkLocal && isLinkLocal(peer->addr)) {
      self.refusedAddress_ = true;
      return CURL_SOCKET_BAD;
    }
    return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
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
    if (count == 0 && call_.bodyBytes != HttpCall::unknownBytes)
      throw HttpError("The data ended before all of it was sent");
    sent_ += count;
    return count;
  }

  void tellHead() {
    if (!std::exchange(toldHead_, true) && call_.onHead) call_.onHead(answer_);
  }

  HttpAnswer finish() {
    if (thrown_) std::rethrow_exception(thrown_);
    int more = 0;
    const CURLcode code = curl_multi_info_read(multi_, &more)->data.result;
    if (code == CURLE_OK) {
      tellHead();
      return std::move(answer_);
    }
    if (refusedAddress_) throw HttpError("The URL leads to a link-local address, which is refused");
    if (code == CURLE_UNSUPPORTED_PROTOCOL) throw HttpError("Only HTTP and HTTPS are allowed");
    throw errorFor(code);
  }

  [[nodiscard]] HttpError errorFor(CURLcode code) const {
    HttpError error(errorText_.front() != '\0' ? errorText_.data() : curl_easy_strerror(code));
    error.brief = curl_easy_strerror(code);
    if (code == CURLE_OPERATION_TIMEDOUT) error.kind = HttpError::Kind::timedOut;
    if (code == CURLE_COULDNT_RESOLVE_HOST) error.kind = HttpError::Kind::unresolved;
    if (code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR ||
        code == CURLE_RECV_ERROR || code == CURLE_SEND_FAIL_REWIND) {
      error.kind = HttpError::Kind::brokenOff;
    }
    long number = 0;
    curl_easy_getinfo(easy_, CURLINFO_OS_ERRNO, &number);
    error.cause.assign(static_cast<int>(number), std::generic_category());
    return error;
  }

  CURLM* multi_;
  const HttpOptions& options_;
  const HttpCall& call_;
  CURL* easy_ = curl_easy_init();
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

void HttpCall::setBody(std::string_view text) {
  bodyBytes = text.size();
  rewindable = true;
  readBody = [text](std::span<char> buffer, std::uint64_t offset) {
    return text.copy(buffer.data(), buffer.size(), offset);
  };
}

void HttpCall::collectInto(std::string& text) {
  onBody = [&text](std::string_view piece) { text += piece; };
}

HttpAnswer HttpClient::send(const HttpCall& call) {
  if (!connections_) connections_.reset(newConnections(), curl_multi_cleanup);
  return CurlTransfer(static_cast<CURLM*>(connections_.get()), options_, call).run();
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

}  // namespace batchite
