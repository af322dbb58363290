#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/capture/runtime.hpp"

namespace {

CUpti_CallbackFunc subscriber_function = nullptr;
void* subscriber_data = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;

std::mutex records_mutex;

std::vector<CUpti_ActivityKernel4>& records() {
    static auto* const all = new std::vector<CUpti_ActivityKernel4>;
    return *all;
}

void call_subscriber(CUpti_CallbackDomain domain, const void* data) {
    if (subscriber_function) subscriber_function(subscriber_data, domain, 0, data);
}

}  // namespace

void warptune::testing::announce_module(std::string_view image) {
    CUpti_ModuleResourceData module{.cubinSize = image.size(), .pCubin = image.data()};
    const CUpti_ResourceData resource{.resourceDescriptor = &module};
    call_subscriber(CUPTI_CB_DOMAIN_RESOURCE, &resource);
}

CUresult warptune::testing::watched_launch(const char* symbol, const cuLaunchKernel_params& call) {
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                            .functionName = "cuLaunchKernel",
                            .functionParams = &call,
                            .functionReturnValue = &result,
                            .symbolName = symbol};
    call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, &data);
    CUevent start = nullptr, stop = nullptr;
    cuEventCreate(&start, 0);
    cuEventCreate(&stop, 0);
    cuEventRecord(start, nullptr);
    result =
        cuLaunchKernel(call.f, call.gridDimX, call.gridDimY, call.gridDimZ, call.blockDimX, call.blockDimY,
                       call.blockDimZ, call.sharedMemBytes, nullptr, call.kernelParams, nullptr);
    cuEventRecord(stop, nullptr);
    data.callbackSite = CUPTI_API_EXIT;
    call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, &data);
    float simulated_ms = 0;
    cuCtxSynchronize();
    cuEventElapsedTime(&simulated_ms, start, stop);
    const std::lock_guard lock(records_mutex);
    records().push_back({.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                         .end = static_cast<std::uint64_t>(simulated_ms * 1e6),
                         .name = symbol});
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
    *text = "a test error";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc function, void* data) {
    subscriber_function = function;
    subscriber_data = data;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
    std::uint8_t* next =
        *record ? reinterpret_cast<std::uint8_t*>(*record) + sizeof(CUpti_ActivityKernel4) : buffer;
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return next < buffer + valid_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
    const std::lock_guard lock(records_mutex);
    for (const CUpti_ActivityKernel4& record : std::exchange(records(), {})) {
        std::uint8_t* buffer = nullptr;
        std::size_t size_bytes = 0, most_records = 0;
        request_buffer(&buffer, &size_bytes, &most_records);
        std::memcpy(buffer, &record, sizeof record);
        complete_buffer(nullptr, 0, buffer, size_bytes, sizeof record);
    }
    return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
