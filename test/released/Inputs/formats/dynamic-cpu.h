/* Written by Graft. Buffers are dense and row-major, and one that is
 * written overlaps no other. Each function returns a status. */

#include <stdbool.h>
#include <stdint.h>

#define GRAFT_SUCCESS 0 /* success */
#define GRAFT_ERROR_POINTER 1 /* a pointer is null or misaligned */
#define GRAFT_ERROR_EXTENTS 2 /* an extent is negative, or does not fit the others */
#define GRAFT_ERROR_MEMORY 3 /* there is no memory for a temporary */
#define GRAFT_ERROR_ASSERTION 4 /* an assertion of the payload failed */
#define GRAFT_ERROR_NO_DRIVER 5 /* there is no driver for the device */
#define GRAFT_ERROR_DEVICE 6 /* the device or its driver reported an error */

#ifdef __cplusplus
extern "C" {
#endif

/* dynamic
 *   arg0: f32[arg0_dim0][4], read
 *   arg1: f32[arg1_dim0][4], read
 *   arg2: f32
 *   result0: f32[result0_dim0], written
 */
int dynamic(const float *arg0, int64_t arg0_dim0, const float *arg1, int64_t arg1_dim0, float arg2, float *result0, int64_t result0_dim0);

#ifdef __cplusplus
}
#endif
