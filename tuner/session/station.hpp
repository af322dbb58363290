// Somewhere that configurations are compiled and measured: this process, or another rank of an MPI job.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "db/records.hpp"
#include "search/space.hpp"

namespace warptune {

struct Tried {
    Config config;
    Measurement measurement;
    bool reused = false;  // from an earlier run
};

// What a station has to work with, and its recent averages.
struct Pace {
    std::size_t compilers = 1;
    std::size_t gpus = 1;    // less those that it has lost
    double compile_s = 0.1;  // for each variant of a batch
    double measure_s = 0.002;
    double measuring_s = 0;  // in all, on all its GPUs
};

struct Delivery {
    Tried tried;
    std::string gpu;         // empty if the variant never reached one
    double original_us = 0;  // on that GPU
};

struct Loss {
    std::string gpu;
    std::string cause;
};

struct News {
    std::vector<Delivery> deliveries;
    std::vector<Loss> losses;
    bool last = false;  // the station has stopped, and has no more to give
};

// How long to wait for one source of news while another may have some.
inline constexpr std::chrono::milliseconds glance{5};

class Station {
public:
    virtual ~Station() = default;

    virtual void submit(std::vector<Config> batch) = 0;
    // What has happened, waiting at most that long if nothing has. The station's errors are thrown here.
    virtual News collect(std::chrono::milliseconds wait) = 0;
    virtual Pace pace() const = 0;
    // Drops what has not reached a GPU. `collect` gives what had.
    virtual void stop() = 0;
};

}  // namespace warptune
