// A stand-in for libcuda that runs kernels by interpreting their PTX, for tests on machines with no GPU.
// Its event times are simulated. These variables of the environment, read once, shape it:
//
//   WARPTUNE_TEST_DEVICES         how many (1); with 0, cuInit returns CUDA_ERROR_NO_DEVICE
//   WARPTUNE_TEST_ARCH            "sm_62" or "62" (sm_90)
//   WARPTUNE_TEST_NAME            ("Simulated test device"); devices of different names have different UUIDs
//   WARPTUNE_TEST_SLOWNESS        a factor on every simulated time (1)
//                                 These two take a list, such as 1,1.08, whose last holds for further devices
//   WARPTUNE_TEST_SAMPLE_MS       real time that each timed launch takes, asleep (0)
//   WARPTUNE_TEST_MEMORY          in bytes (256 MiB)
//   WARPTUNE_TEST_DRIVER_VERSION  (the toolkit's)
//   WARPTUNE_TEST_NOISE           the relative standard deviation of each time, from a fixed seed (0)
//   WARPTUNE_TEST_SHUFFLE         with 1, each launch begins at another of its blocks, from a fixed seed (0)
//   WARPTUNE_TEST_REUSE           with 1, an allocation gets the address that was freed last, as on a GPU (0)
//   WARPTUNE_TEST_CUE             ENTRY:N:ACTION. The Nth call of that entry point in a process, counted from
//                                 1, does `crash`, `hang` (for 30 s) or `error=CODE`. ENTRY needs no "_v2".
//                                 An error that is sticky on a GPU is sticky here. With `lose=DEVICE`, only
//                                 calls on that device count, and all fail from then on, in every process;
//                                 that needs the next variable.
//   WARPTUNE_TEST_CUE_ONCE        a file; the cue fires only in the process that creates it
//   WARPTUNE_TEST_PEAK_FILE       a file that gets two numbers: the most bytes allocated and the most modules
//                                 loaded that any one process has had
//
// It has a simulated power sensor too, if WARPTUNE_LIBNVML names it.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warptune::sim {

struct Settings {
    int devices = 0;
    int architecture = 0;
    std::vector<std::string> names;
    std::vector<double> slowness;
    double sample_ms = 0;
    std::size_t memory_bytes = 0;
    int driver_version = 0;
    double noise = 0;
    bool shuffles = false;
    bool reuses_addresses = false;
};

const Settings& settings();

const std::string& device_name(int device);
// For the device on which this process has its context.
void note_device_in_use(int device);
double slowness();

// Counts a call. Returns the error that it is to give, if it does not crash or hang.
CUresult follow_cue(std::string_view entry_point);

void note_peak(std::size_t allocated_bytes, std::size_t modules);

}  // namespace warptune::sim
