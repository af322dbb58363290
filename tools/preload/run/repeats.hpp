// The latest launches that a kernel's winners served. Most launches repeat one in all that the checks read,
// and comparing that costs the host far less than the checks do.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "tools/preload/run/private_graphs.hpp"

namespace warptune::run {

// What a choice depends on beside the launch itself. Take it before choosing.
struct Circumstances {
    cu::Context context = nullptr;
    std::uint64_t epoch = 0;  // of allocations and kernels' attributes; 0 while memory is being freed

    static Circumstances now();
    bool operator==(const Circumstances&) const = default;
};

// Safe to share between threads.
class Repeats {
public:
    // Call it for each launch. Where launches have long been new, it is true only now and then.
    bool is_worth_asking();
    // False if it repeats none, or the driver refuses it.
    bool launch_again(const hooks::KernelLaunch& launch, const Circumstances& circumstances);
    // Passes over a choice that is more than one plain launch.
    void remember(const hooks::KernelLaunch& launch, const Circumstances& circumstances,
                  const Choice& choice);
    void forget();

    // Those since it was last asked.
    std::uint64_t take_count();

private:
    static constexpr std::size_t most_arguments = 32;

    struct Watched {
        library::ArgumentField field;
        std::uint64_t bits = 0;
    };
    struct Argument {
        bool is_computed = false;
        std::uint64_t value = 0;  // its bits, or else the number of the original's parameter
    };
    struct Served {
        const hooks::Kernel* kernel = nullptr;
        Circumstances circumstances;
        Geometry written;
        std::size_t parameters = 0;
        std::vector<Watched> watched;

        cu::Function function = nullptr;
        Geometry geometry;
        std::vector<Argument> arguments;
        const Route* route = nullptr;
        PrivateGraphs* graphs = nullptr;

        bool is(const hooks::KernelLaunch& launch, const Circumstances& given) const;
    };

    const Served* find(const hooks::KernelLaunch& launch, const Circumstances& circumstances);

    std::mutex mutex_;
    std::array<Served, 32> served_;  // enough for a ring of buffers, or a kernel that each layer calls
    std::size_t oldest_ = 0;
    std::size_t latest_ = 0;  // that was repeated
    // These need not be exact, and so are changed with no locked instruction.
    std::atomic<std::uint64_t> count_ = 0;
    std::atomic<std::uint64_t> since_last_ = 0;  // launches
};

}  // namespace warptune::run
