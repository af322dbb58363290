#include "tools/preload/record/parameters.hpp"

#include "tools/preload/record/driver_calls.hpp"

namespace warptune::record {

std::optional<ParameterPlaces> places_from_driver(const hooks::Kernel& kernel) {
    constexpr int past_the_last = 1;  // CUDA_ERROR_INVALID_VALUE
    cu::Function function = nullptr;
    if (!hooks::quietly([&] { function = kernel.function(); })) return std::nullopt;
    for (ParameterPlaces places;;) {
        ParameterPlace place;
        const int result =
            call::parameter_info(function, places.size(), &place.offset_bytes, &place.size_bytes);
        if (result == past_the_last) return places;
        if (result != cu::success) return std::nullopt;
        places.push_back(place);
    }
}

ParameterPlaces places_from_source(const capture::WantedKernel& wanted) {
    ParameterPlaces places;
    std::size_t end_bytes = 0;
    for (std::size_t k = 0; k < wanted.parameter_bytes.size(); k++) {
        const std::size_t align_bytes = wanted.parameter_aligns[k];
        places.push_back(
            {(end_bytes + align_bytes - 1) / align_bytes * align_bytes, wanted.parameter_bytes[k]});
        end_bytes = places.back().offset_bytes + places.back().size_bytes;
    }
    return places;
}

bool read_arguments(const hooks::KernelLaunch& launch, const ParameterPlaces& places,
                    capture::ArgumentBytes& arguments) {
    constexpr std::uintptr_t buffer_pointer = 1;  // CU_LAUNCH_PARAM_BUFFER_POINTER
    const std::uint8_t* packed = nullptr;
    for (void** entry = launch.extra; entry && *entry; entry += 2)
        if (reinterpret_cast<std::uintptr_t>(*entry) == buffer_pointer)
            packed = static_cast<const std::uint8_t*>(entry[1]);
    arguments.resize(places.size());
    for (std::size_t k = 0; k < places.size(); k++) {
        if (!packed && !launch.arguments) return false;
        const auto* bytes =
            packed ? packed + places[k].offset_bytes : static_cast<const std::uint8_t*>(launch.arguments[k]);
        arguments[k].assign(bytes, bytes + places[k].size_bytes);
    }
    return true;
}

}  // namespace warptune::record
