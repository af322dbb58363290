// Holds the table of entry points, which is written without CUDA's headers, to those headers.
#include "core/driver.hpp"

#include <cuda.h>

#include <type_traits>

namespace warptune {
namespace {

// A type of cuda.h's, as the table spells it.
template <class Type>
struct Plain : std::conditional<std::is_enum_v<Type>, int, Type> {};
template <class Type>
struct Plain<Type*> : std::add_pointer<typename Plain<Type>::type> {};
template <class Result, class... Parameters>
struct Plain<Result(Parameters...)>
    : std::type_identity<typename Plain<Result>::type(typename Plain<Parameters>::type...)> {};

// NOLINTBEGIN(bugprone-macro-parentheses): this is a type
#define WARPTUNE_ENTRY_POINT(member, symbol, parameters) \
    static_assert(std::is_same_v<Plain<decltype(symbol)>::type, int parameters>);
// NOLINTEND(bugprone-macro-parentheses)
#if CUDA_VERSION >= 12000
#define WARPTUNE_NEWER_ENTRY_POINT WARPTUNE_ENTRY_POINT
#else
#define WARPTUNE_NEWER_ENTRY_POINT(member, symbol, parameters)
#endif
#include "core/driver_entry_points.inc"
#undef WARPTUNE_ENTRY_POINT
#undef WARPTUNE_NEWER_ENTRY_POINT

static_assert(sizeof(cu::LinearResource) == sizeof(CUDA_RESOURCE_DESC) &&
              offsetof(cu::LinearResource, size_bytes) ==
                  offsetof(CUDA_RESOURCE_DESC, res.linear.sizeInBytes));
static_assert(sizeof(cu::IntegerSampling) == sizeof(CUDA_TEXTURE_DESC) &&
              offsetof(cu::IntegerSampling, flags) == offsetof(CUDA_TEXTURE_DESC, flags));
#if CUDA_VERSION >= 11020
static_assert(sizeof(cu::PoolProperties) == sizeof(CUmemPoolProps) &&
              offsetof(cu::PoolProperties, device) == offsetof(CUmemPoolProps, location.id) &&
              cu::PoolProperties().allocation_type == CU_MEM_ALLOCATION_TYPE_PINNED &&
              cu::PoolProperties().location_type == CU_MEM_LOCATION_TYPE_DEVICE &&
              int{cu::kept_bytes} == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD &&
              int{cu::memory_pools} == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
#endif

}  // namespace
}  // namespace warptune
