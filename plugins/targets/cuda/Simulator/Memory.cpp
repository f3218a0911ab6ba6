// Global memory, and the checks of every access.

#include "Simulator/Machine.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Space;

Expected<sys::OwningMemoryBlock> graft::sim::mapZeros(uint64_t size) {
  std::error_code error;
  sys::MemoryBlock mapping = sys::Memory::allocateMappedMemory(
      std::max<uint64_t>(size, 1), nullptr,
      sys::Memory::MF_READ | sys::Memory::MF_WRITE, error);
  if (error)
    return createStringError("the simulator cannot allocate " + Twine(size) +
                             " bytes: " + error.message());
  return sys::OwningMemoryBlock(mapping);
}

Expected<std::unique_ptr<GlobalMemory>> GlobalMemory::create() {
  auto memory = std::make_unique<GlobalMemory>();
  if (Error error =
          mapZeros(maxGlobalRegions * sizeof(Region)).moveInto(memory->table))
    return error;
  if (Error error = memory->allocate("the parameters", maxParameterBytes, true)
                        .takeError())
    return error;
  return memory;
}

Expected<Region &> GlobalMemory::allocate(const Twine &name, uint64_t size,
                                          bool isReadOnly) {
  uint64_t number = parameterRegion + mappings.size();
  if (number == maxGlobalRegions || size >> (globalShift - 1) != 0)
    return createStringError("the simulator cannot allocate " + Twine(size) +
                             " bytes: it has no more addresses");
  Expected<sys::OwningMemoryBlock> mapping = mapZeros(alignTo(size, 16));
  if (!mapping)
    return mapping.takeError();
  auto *data = static_cast<char *>(mapping->base());
  mappings.push_back(std::move(*mapping));
  std::memset(data, poisonByte, alignTo(size, 16));
  return getRegions()[number] = {getRegionStart(number, globalShift), size,
                                 isReadOnly ? 0 : size, data,
                                 names.emplace_back(name.str()).c_str()};
}

[[noreturn]] static void failAccess(Thread &thread, const Access &access,
                                    const Region &region) {
  StringRef verb = access.isWrite ? "write" : "read";
  if (!region.name)
    thread.fail(formatv("{0} out of bounds: {1} bytes at the address {2:x}, "
                        "which is near no buffer",
                        verb, access.length, access.address));
  uint64_t offset = access.address - region.start;
  std::string what = formatv("{0} bytes at offset {1} of {2}", access.length,
                             int64_t(offset), region.name);
  if (offset > region.size || access.length > region.size - offset)
    thread.fail(formatv("{0} out of bounds: {1}, which has {2} bytes", verb,
                        what, region.size));
  if (access.isWrite && region.writableSize == 0)
    thread.fail("write to read-only memory: " + what);
  thread.fail(formatv("misaligned {0}: {1}; expected an address that is a "
                      "multiple of {2}",
                      verb, what, access.alignment));
}

Block &Thread::findOwner(Space space, uint64_t address) {
  uint32_t number = uint32_t(address) >> blockShift;
  if (number == 0 || number == block->rank + 1)
    return *block;
  std::deque<Block> &blocks = block->cluster->blocks;
  if (space == Space::Shared || number > blocks.size())
    fail(formatv("the address {0:x} is not in the shared memory of this {1}",
                 uint32_t(address),
                 space == Space::Shared ? "block" : "cluster"));
  Block &owner = blocks[number - 1];
  if (owner.liveThreads == 0)
    fail(formatv("this {0} reaches the shared memory of block {1}, which has "
                 "exited",
                 site->name, toString(owner.id)));
  return owner;
}

char *Thread::access(Access access) {
  static constexpr Region none = {};
  uint64_t &address = access.address;
  if (access.space == Space::Generic)
    access.space = address >> 32 == sharedWindow >> 32  ? Space::Cluster
                   : address >> 32 == localWindow >> 32 ? Space::Local
                                                        : Space::Global;
  const Region *region = &none;
  Block *owner = nullptr;
  if (access.space == Space::Global) {
    region = &block->cluster->grid.memory->find(address);
  } else if (access.space == Space::Local) {
    address = uint32_t(address);
    if (address >> localShift < localCount)
      region = &locals[address >> localShift].region;
  } else {
    owner = &findOwner(access.space, address);
    address %= 1 << blockShift;
    region = &owner->regions[address >> sharedShift];
  }
  uint64_t offset = address - region->start;
  uint64_t size = access.isWrite ? region->writableSize : region->size;
  // The last word of a load may be partly what LLVM has added to fill it.
  bool isLoad =
      access.space == Space::Global && !access.isWrite && !site->handler;
  uint64_t length = access.length - (isLoad && access.length >= 4 ? 3 : 0);
  if (offset > size || length > size - offset ||
      (address & (access.alignment - 1)) != 0)
    failAccess(*this, access, *region);
  return region->data + offset;
}

void Thread::noteWrite(const char *data, uint64_t length) {
  uint64_t offset = data - block->getShared();
  if (offset / 16 >= block->writes.size())
    return;
  for (uint64_t i = offset / 16; i <= (offset + length - 1) / 16; ++i)
    block->writes[i] = {this, site, ++block->clock};
}

void Thread::checkProxyFence(const char *data, uint64_t length) {
  uint64_t offset = data - block->getShared();
  for (uint64_t i = offset / 16; i < (offset + length) / 16; ++i) {
    auto [writer, where, time] = block->writes[i];
    if (writer && std::max(writer->lastProxyFence, lastProxyFence) < time)
      fail(formatv("this {0} reads shared memory that thread {1} wrote on line "
                   "{2}, with no fence.proxy.async between",
                   site->name, toString(writer->id), where->place.line));
  }
}

uint64_t Thread::pushLocal(uint64_t size) {
  // CUDA gives a thread at most this much.
  constexpr uint64_t limit = 512 << 10;
  if (size > limit || localCount >> (32 - localShift) != 0)
    fail(formatv("the thread's stack overflows with a local buffer of {0} "
                 "bytes; it may have {1}",
                 size, limit));
  if (localCount == locals.size())
    locals.emplace_back();
  Local &local = locals[localCount];
  local.bytes.assign(size, char(poisonByte));
  local.region = {getRegionStart(localCount++, localShift), size, size,
                  local.bytes.data(), "a local buffer"};
  return local.region.start;
}
