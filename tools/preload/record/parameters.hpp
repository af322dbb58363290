// Reads a launch's arguments, which takes their sizes.
#pragma once

#include "tools/preload/hooks/launches.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::record {

struct ParameterPlace {
    std::size_t offset_bytes = 0;
    std::size_t size_bytes = 0;
};
using ParameterPlaces = std::vector<ParameterPlace>;

// Nothing before CUDA 12.4.
std::optional<ParameterPlaces> places_from_driver(const hooks::Kernel& kernel);
ParameterPlaces places_from_source(const capture::WantedKernel& wanted);

// False if the launch has parameters and no arguments.
bool read_arguments(const hooks::KernelLaunch& launch, const ParameterPlaces& places,
                    capture::ArgumentBytes& arguments);

inline capture::Shape shape_of(const hooks::KernelLaunch& launch) {
    return {launch.geometry.grid, launch.geometry.block, static_cast<unsigned>(launch.geometry.shared_bytes)};
}

}  // namespace warptune::record
