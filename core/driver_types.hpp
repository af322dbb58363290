// The few types and numbers of the CUDA driver's ABI that the lookup library needs, so that it builds with
// no toolkit. Handles have the very types that cuda.h gives them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUkern_st;
struct CUmemPoolHandle_st;
struct CUmemPoolProps_st;
struct CUmod_st;
struct CUstream_st;
struct CUuuid_st;
struct CUDA_MEMCPY2D_st;
struct CUarray_st;
struct CUDA_ARRAY3D_DESCRIPTOR_st;
struct CUDA_MEMCPY3D_st;
struct CUDA_RESOURCE_DESC_st;
struct CUDA_RESOURCE_VIEW_DESC_st;
struct CUDA_TEXTURE_DESC_st;

namespace warptune::cu {

using Context = CUctx_st*;
using Event = CUevent_st*;
using Function = CUfunc_st*;
using Kernel = CUkern_st*;
using Module = CUmod_st*;
using Pool = CUmemPoolHandle_st*;
using Stream = CUstream_st*;
using Address = unsigned long long;
using Texture = unsigned long long;

enum Result { success = 0, invalid_context = 201, not_found = 500, context_is_destroyed = 709 };
enum DeviceAttribute {
    texture_alignment = 14,
    multiprocessors = 16,
    linear_texture_texels = 69,
    capability_major = 75,
    capability_minor = 76,
    memory_pools = 115
};
enum FunctionAttribute { most_threads = 0, most_dynamic_shared_bytes = 8, carveout_percent = 9 };
enum PointerAttribute { range_start = 11, range_bytes = 12 };
enum PoolAttribute { kept_bytes = 4 };
enum CaptureMode { relaxed = 2 };
enum Format { u8 = 1, u16 = 2, u32 = 3 };

// CUDA_RESOURCE_DESC, for linear memory.
struct LinearResource {
    std::int32_t type = 2;
    Address data = 0;
    std::int32_t format = u32;
    std::uint32_t channels = 1;
    std::size_t size_bytes = 0;
    std::array<std::int32_t, 28> unused{};
};

// CUDA_TEXTURE_DESC, for reading integers as they are.
struct IntegerSampling {
    std::array<std::int32_t, 4> modes{};
    std::uint32_t flags = 1;
    std::array<std::int32_t, 21> unused{};
};

// CUmemPoolProps, for plain memory on one device.
struct PoolProperties {
    std::int32_t allocation_type = 1;
    std::int32_t handle_types = 0;
    std::int32_t location_type = 1;
    std::int32_t device = 0;
    std::array<std::uint64_t, 9> unused{};
};

}  // namespace warptune::cu
