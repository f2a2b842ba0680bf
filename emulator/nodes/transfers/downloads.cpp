#include "emulator/nodes/transfers/downloads.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "emulator/blobs/blob_listing.hpp"
#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/transfers/local_files.hpp"

namespace batchite::emulator {
namespace {

/// One entry of `resourceFiles`.
class ResourceDownload {
 public:
  ResourceDownload(TransferContext& context, const scheduler::ResourceFile& file)
      : context_(context),
        file_(file),
        root_(context.run.directory.path + (file.inTaskRoot ? "" : "/wd")),
        filePath_(context.withNodeRoot(context.withSlashes(file.filePath))),
        // A bare slash stands for the working directory.
        isAbsolute_(filePath_.size() > 1 && filePath_.starts_with('/')) {}

  void run() {
    describingFailure(TransferFault::downloadFailed, detailsOf(file_.address, filePath_), [&] {
      if (file_.source == scheduler::ResourceFile::Source::url) {
        fetchBlob(context_.resolve(file_.address, file_.identity, TransferFault::blobDenied),
                  file_.address, filePath_);
      } else {
        fetchContainer();
      }
    });
  }

 private:
  [[nodiscard]] NameValues detailsOf(const std::string& source, const std::string& path) const {
    return {{"BlobSource", source},
            {"FilePath", isAbsolute_ ? path : context_.rootPath + '/' + root_ + '/' + path}};
  }

  [[nodiscard]] std::string containerUrl() const {
    const StorageOptions& options = context_.options;
    if (file_.source == scheduler::ResourceFile::Source::container) {
      return context_.resolve(file_.address, file_.identity, TransferFault::containerDenied);
    }
    if (!options.account) {
      throw TransferError(TransferFault::containerNotFound,
                          "No storage account is linked; use --storage or --azurite");
    }
    return urlWithOwnAccess(*options.account, '/' + percentEncode(file_.address));
  }

  void fetchContainer() {
    const std::string url = containerUrl();
    const std::string folder = filePath_.empty() ? "" : filePath_ + '/';
    const auto list = [&](HttpCall call) {
      get(std::move(call), TransferFault::containerNotFound, TransferFault::containerDenied);
    };
    NameValues query;
    if (!file_.blobPrefix.empty()) query.push_back({"prefix", file_.blobPrefix});
    forEachBlob(list, url, query, [&](const ListedBlob& blob) {
      const std::string& name = blob.name;
      if (name.ends_with('/')) {
        place(folder + name + "any");
      } else {
        fetchBlob(withBlobName(url, name), withBlobName(file_.address, name), folder + name);
      }
    });
  }

  void fetchBlob(const std::string& url, const std::string& shownUrl, const std::string& path) {
    describingFailure(TransferFault::downloadFailed, detailsOf(shownUrl, path), [&] {
      const DiskEntry entry = place(path);
      Descriptor file;
      bool created = false;
      const auto create = [&](const HttpAnswer& answer) {
        describingFailure(TransferFault::fileNotCreated, {}, [&] {
          file = answer.succeeded() ? createFile(entry, file_.mode) : Descriptor();
        });
        if (file) created = true;
      };
      const auto append = [&](std::string_view piece) {
        describingFailure(TransferFault::fileNotWritten, {}, [&] {
          if (file) appendToFile(file, path, piece);
        });
      };
      try {
        get({.url = url, .onHead = create, .onBody = append}, TransferFault::blobNotFound,
            TransferFault::blobDenied);
      } catch (const std::exception&) {
        // Delete a partial file. It is useless, and may be what filled the disk that all nodes
        // share.
        if (created) ::unlinkat(entry.folder.get(), entry.name.c_str(), 0);
        throw;
      }
    });
  }

  DiskEntry place(const std::string& path) {
    PathNames names;
    DiskEntry entry;
    describingFailure(TransferFault::fileNotCreated, {}, [&] { names = confinedPath(path); });
    describingFailure(TransferFault::folderNotCreated, {}, [&] {
      entry = isAbsolute_
                  ? placeAnywhere(context_, path)
                  : placeEntry(openConfined(context_.diskPath, root_, context_.stop), names);
    });
    return entry;
  }

  void get(HttpCall call, TransferFault ifMissing, TransferFault ifDenied) {
    try {
      const HttpAnswer answer = context_.http.send(std::move(call));
      if (answer.status == 404) throw TransferError(ifMissing, summaryOf(answer));
      if (isDenial(answer)) throw TransferError(ifDenied, summaryOf(answer));
      if (!answer.succeeded()) throw std::runtime_error(summaryOf(answer));
    } catch (const HttpError& error) {
      if (error.kind != HttpError::Kind::timedOut) throw;
      throw TransferError(TransferFault::downloadTimedOut, error.what());
    }
  }

  TransferContext& context_;
  const scheduler::ResourceFile& file_;
  const std::string root_;  ///< Relative to the node's root.
  const std::string filePath_;
  const bool isAbsolute_;
};

}  // namespace

void downloadResourceFiles(TransferContext& context) {
  for (const auto& file : context.run.resourceFiles) ResourceDownload(context, file).run();
}

}  // namespace batchite::emulator
