#include "graft/LargeFiles.h"

#include "llvm/Support/Process.h"

#include <mutex>
#include <sys/mman.h>

using namespace llvm;
using namespace graft;

static std::mutex mutex;
static std::vector<std::weak_ptr<const MemoryBuffer>> mappings;

ErrorOr<MappedFile> graft::mapFile(const Twine &path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer)
    return buffer.getError();
  MappedFile file = std::move(*buffer);
  // LLVM reads a small file or a pipe into the heap.
  if (file->getBufferKind() == MemoryBuffer::MemoryBuffer_MMap) {
    std::scoped_lock lock(mutex);
    mappings.push_back(file);
  }
  return file;
}

static bool isMapped(StringRef bytes) {
  std::scoped_lock lock(mutex);
  return any_of(mappings, [&](const std::weak_ptr<const MemoryBuffer> &weak) {
    MappedFile file = weak.lock();
    return file && std::less_equal()(file->getBufferStart(), bytes.begin()) &&
           std::less_equal()(bytes.end(), file->getBufferEnd());
  });
}

void graft::forEachPiece(StringRef bytes,
                         function_ref<void(StringRef)> consume) {
  constexpr size_t pieceBytes = 3 << 18;
  bool canReload = isMapped(bytes);
  size_t page = sys::Process::getPageSizeEstimate();
  for (; !bytes.empty(); bytes = bytes.substr(pieceBytes)) {
    StringRef piece = bytes.take_front(pieceBytes);
    consume(piece);
    if (!canReload)
      continue;
    size_t excess = reinterpret_cast<uintptr_t>(piece.data()) % page;
    madvise(const_cast<char *>(piece.data()) - excess, piece.size() + excess,
            MADV_DONTNEED);
  }
}
