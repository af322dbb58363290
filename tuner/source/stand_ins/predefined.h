// What conditionals see defined, besides versions, where there is no nvcc to ask. No compiler reads this
// file.
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_RUNTIME_H__
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __GNUC__ 7
#define __GNUC_MINOR__ 5
#define __LP64__ 1
#define _LP64 1
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_LONG__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __has_include
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __forceinline__
#define __launch_bounds__(...)
#define __align__(bytes)
#define NULL 0
#define assert(condition)
