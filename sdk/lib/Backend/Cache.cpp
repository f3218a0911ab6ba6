// An entry of the cache is a file that is named for its key. It holds a line
// with the format's version, a hash of the key and the contents, and those.

#include "graft/Backend/Cache.h"

#include "graft/Report.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ThreadPool.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;
using namespace graft;

constexpr StringLiteral entryHeader = "graft-cache 1\n";

static unsigned maxThreads = 0;

/// Empty if there is no cache.
static std::string &getCacheFolder() {
  static std::string folder;
  return folder;
}

LogicalResult graft::setCacheFolder(StringRef folder) {
  SmallString<128> path;
  std::error_code error = sys::fs::create_directories(folder);
  if (!error)
    error = sys::fs::real_path(folder, path);
  if (!error && !sys::fs::is_directory(path))
    error = std::make_error_code(std::errc::not_a_directory);
  if (error)
    return reportError("cannot keep a cache in '" + folder +
                       "': " + error.message());
  getCacheFolder() = std::string(path);
  return success();
}

void graft::setCompileThreads(unsigned threads) { maxThreads = threads; }

std::string graft::identifyFile(StringRef path) {
  sys::fs::file_status status;
  if (sys::fs::status(path, status))
    return path.str();
  return formatv("{0} bytes of {1}", status.getSize(),
                 status.getLastModificationTime().time_since_epoch().count());
}

std::string graft::identifyLibrary(const void *address) {
  Dl_info library;
  return dladdr(address, &library) ? identifyFile(library.dli_fname) : "";
}

static const void *getLlvmAddress() {
  return reinterpret_cast<const void *>(&pruneCache);
}

/// Whether the command line sets a flag of LLVM's own, such as
/// --unroll-threshold. Those shape the code, and their values cannot be read.
static bool hasLlvmFlags() {
  Dl_info llvm, owner;
  return dladdr(getLlvmAddress(), &llvm) &&
         any_of(make_second_range(cl::getRegisteredOptions()),
                [&](cl::Option *flag) {
                  return flag->getNumOccurrences() != 0 &&
                         dladdr(flag, &owner) &&
                         owner.dli_fbase == llvm.dli_fbase;
                });
}

static std::string hashParts(ArrayRef<StringRef> parts) {
  BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(utostr(part.size()) + ":");
    hash.update(part);
  }
  return toHex(hash.final(), /*LowerCase=*/true);
}

/// LLVM's pruning touches only files with this prefix.
static std::string getEntryPath(StringRef key) {
  return getCacheFolder() + "/llvmcache-" + key.str();
}

/// Nothing if the entry is missing, cut or corrupt.
static std::optional<std::string> readEntry(StringRef key) {
  std::string path = getEntryPath(key);
  if (!sys::fs::is_regular_file(path))
    return std::nullopt;
  ErrorOr<std::unique_ptr<MemoryBuffer>> file =
      MemoryBuffer::getFile(path, /*IsText=*/false,
                            /*RequiresNullTerminator=*/false,
                            /*IsVolatile=*/true);
  StringRef bytes = file ? (*file)->getBuffer() : "";
  if (!bytes.consume_front(entryHeader))
    return std::nullopt;
  auto [hash, contents] = bytes.split('\n');
  if (hash != hashParts({key, contents}))
    return std::nullopt;
  return contents.str();
}

/// Other processes see the whole entry, or none.
static std::error_code writeEntry(StringRef key, StringRef contents) {
  std::string path = getEntryPath(key);
  std::string draft = formatv("{0}.{1}.{2}", path, getpid(), get_threadid());
  std::error_code error;
  raw_fd_ostream os(draft, error);
  if (error)
    return error;
  os << entryHeader << hashParts({key, contents}) << '\n' << contents;
  os.close();
  error = os.has_error() ? os.error() : sys::fs::rename(draft, path);
  os.clear_error();
  if (error)
    std::ignore = sys::fs::remove(draft);
  return error;
}

static void store(StringRef key, StringRef contents) {
  static std::atomic_flag hasWarned;
  if (std::error_code error = writeEntry(key, contents);
      error && !hasWarned.test_and_set())
    WithColor::warning() << "cannot write to the cache in '" << getCacheFolder()
                         << "': " << error.message() << "\n";
}

FailureOr<std::vector<std::string>>
graft::compileCached(ArrayRef<std::string> inputs,
                     ArrayRef<std::string> settings,
                     function_ref<FailureOr<std::string>(size_t)> compile) {
  bool hasCache = !getCacheFolder().empty() && !hasLlvmFlags();
  std::vector<std::string> results(inputs.size()), keys(inputs.size());
  std::vector<size_t> missing;
  std::string common;
  if (hasCache)
    common = hashParts({identifyLibrary(&maxThreads),
                        identifyLibrary(getLlvmAddress()),
                        hashParts(to_vector_of<StringRef>(settings))});
  for (size_t index : seq(inputs.size())) {
    std::optional<std::string> found;
    if (hasCache) {
      keys[index] = hashParts({common, inputs[index]});
      found = readEntry(keys[index]);
    }
    if (found)
      results[index] = std::move(*found);
    else
      missing.push_back(index);
  }

  // All before it still run, so the first error is the same on any threads.
  std::atomic_size_t firstFailure = SIZE_MAX;
  auto make = [&](size_t index) {
    if (index > firstFailure)
      return;
    FailureOr<std::string> made = compile(index);
    if (failed(made)) {
      for (size_t seen = firstFailure;
           index < seen && !firstFailure.compare_exchange_weak(seen, index);)
        ;
      return;
    }
    if (hasCache)
      store(keys[index], *made);
    results[index] = std::move(*made);
  };
  ThreadPoolStrategy strategy = hardware_concurrency(maxThreads);
  if (missing.size() < 2 || strategy.compute_thread_count() == 1) {
    for_each(missing, make);
  } else {
    // The largest go first, so that none is left to run alone at the end.
    llvm::sort(missing, [&](size_t a, size_t b) {
      return inputs[a].size() > inputs[b].size();
    });
    DefaultThreadPool pool(strategy);
    for (size_t index : missing)
      pool.async(make, index);
    pool.wait();
  }
  if (hasCache && !missing.empty())
    pruneCache(getCacheFolder(), CachePruningPolicy());
  if (firstFailure != SIZE_MAX)
    return failure();
  return results;
}
