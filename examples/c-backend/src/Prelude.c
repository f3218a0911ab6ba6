#include <math.h>
#include <stdlib.h>

/* A memref. Offsets and strides count elements. */
typedef struct {
  void *base;
  uint64_t offset, sizes[GRAFT_RANK], strides[GRAFT_RANK];
} GRAFT_buffer;

/* What lies before each temporary: its place in the list of its call. */
typedef struct GRAFT_block {
  struct GRAFT_block *next, **link;
} GRAFT_block;

/* The size of a dense buffer; UINT64_MAX if no machine could hold it. */
static inline uint64_t GRAFT_measure(GRAFT_buffer buffer, int rank,
                                     uint64_t bytes) {
  bool isEmpty = false;
  for (int i = 0; i < rank; ++i) {
    if (buffer.sizes[i] > SIZE_MAX / 2 / bytes)
      return UINT64_MAX;
    isEmpty |= buffer.sizes[i] == 0;
    bytes *= buffer.sizes[i] ? buffer.sizes[i] : 1;
  }
  return isEmpty ? 0 : bytes;
}

/* The status that a buffer from the caller deserves. */
static inline int GRAFT_check(GRAFT_buffer buffer, int rank, uint64_t element) {
  uint64_t bytes = GRAFT_measure(buffer, rank, element);
  if (bytes == UINT64_MAX)
    return GRAFT_ERROR_EXTENTS;
  if ((bytes != 0 && !buffer.base) || (uintptr_t)buffer.base % element != 0)
    return GRAFT_ERROR_POINTER;
  return GRAFT_SUCCESS;
}

static inline void *GRAFT_allocate(GRAFT_block **list, uint64_t bytes) {
  GRAFT_block *block =
      bytes == UINT64_MAX ? NULL : malloc(sizeof(GRAFT_block) + bytes);
  if (!block)
    return NULL;
  *block = (GRAFT_block){*list, list};
  if (*list)
    (*list)->link = &block->next;
  *list = block;
  return block + 1;
}

static inline void GRAFT_release(void *base) {
  GRAFT_block *block = (GRAFT_block *)base - 1;
  *block->link = block->next;
  if (block->next)
    block->next->link = block->link;
  free(block);
}

/* Every return goes through here, so that a call leaves no temporary. */
static inline int GRAFT_finish(GRAFT_block *list, int status) {
  for (GRAFT_block *next; list; list = next) {
    next = list->next;
    free(list);
  }
  return status;
}

/* C99 has no floats of 16 bits. These convert the bits of one whose fraction
 * has so many digits: 10 for f16, and 7 for bf16. */
static inline double GRAFT_widen(uint16_t bits, int digits) {
  int top = 0x7fff >> digits, exponent = bits >> digits & top;
  int one = 1 << digits, fraction = bits & (one - 1);
  double size = fraction ? NAN : INFINITY;
  if (exponent != top)
    size = ldexp(exponent ? one + fraction : 2 * fraction,
                 exponent - top / 2 - digits);
  return bits >> 15 ? -size : size;
}

static inline uint16_t GRAFT_narrow(double x, int digits) {
  int top = 0x7fff >> digits, least = 1 - top / 2;
  double bits = isnan(x) ? 0x7fff : top << digits;
  if (isfinite(x)) {
    int exponent = fabs(x) < ldexp(1, least) ? least : ilogb(x);
    bits = fmin(bits, ldexp(exponent - least, digits) +
                          nearbyint(ldexp(fabs(x), digits - exponent)));
  }
  return (uint16_t)bits | (signbit(x) ? 0x8000 : 0);
}
