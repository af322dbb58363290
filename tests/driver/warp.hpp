// The state of a running kernel, as the handlers of its steps see it.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "tests/driver/memory.hpp"
#include "tests/driver/program.hpp"

namespace warptune::sim {

constexpr unsigned multiprocessors = 2;
constexpr unsigned clock_ghz = 2;
constexpr std::size_t sector_bytes = 32;

using Dimensions = std::array<std::size_t, 3>;
using Lanes = std::array<Word, warp_size>;

struct Launch {
    const Kernel* kernel = nullptr;
    Dimensions grid{};
    Dimensions block{};
    std::size_t dynamic_shared_bytes = 0;
    std::vector<std::byte> parameters;
};

// What a kernel's simulated time is made of.
struct Work {
    std::uint64_t steps = 0;
    std::uint64_t sectors = 0;
};

// Throws Failure if the kernel faults.
Work run_kernel(Launch& launch, Memory& memory);

struct Votes {
    Word threads = 0;
    Word in_favour = 0;
};

struct Block {
    Launch& launch;
    Memory& memory;
    Dimensions index{};
    std::vector<std::byte> shared;
    Votes arriving;  // at the barrier that is filling
    Votes released;  // from the last one
    Work work;
};

// A cp.async lands only when it is waited for, so that a missing wait gives wrong results.
struct PendingCopy {
    int lane = 0;
    Word group = 0;
    std::span<std::byte> to;
    std::array<std::byte, 16> bytes{};
};

struct Warp {
    Block& block;
    std::size_t index = 0;
    Lanes* registers = nullptr;    // of the innermost call
    std::vector<std::byte> stack;  // lane after lane
    std::vector<PendingCopy> copies;
    Lanes committed_groups{};
    bool polled = false;

    std::span<std::byte> stack_of(int lane) {
        const std::size_t size_bytes = stack.size() / warp_size;
        return {stack.data() + lane * size_bytes, size_bytes};
    }
};

template <typename Visit>
void for_each_lane(Mask lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

inline Mask true_lanes(const Lanes& truths) {
    Mask lanes = 0;
    for (int lane = 0; lane < warp_size; lane++) lanes |= static_cast<Mask>(truths[lane] & 1) << lane;
    return lanes;
}

// The handler that sets each lane's out[0] to `Function(mode, in[0], ...)`, for one to four inputs.
template <typename Function>
Handler lanewise(Function) {
    return [](const Step& step, Warp& warp, Mask lanes) {
        const Mode mode = step.mode;
        Lanes& out = warp.registers[step.out[0]];
        const auto over = [&](const auto&... in) {
            const auto set = [&](int lane) { out[lane] = static_cast<Word>(Function{}(mode, in[lane]...)); };
            if (lanes != ~Mask{0}) return for_each_lane(lanes, set);
            for (int lane = 0; lane < warp_size; lane++) set(lane);
        };
        const auto in = [&](int i) -> const Lanes& { return warp.registers[step.in[i]]; };
        if constexpr (std::is_invocable_v<Function, Mode, Word>) {
            over(in(0));
        } else if constexpr (std::is_invocable_v<Function, Mode, Word, Word>) {
            over(in(0), in(1));
        } else if constexpr (std::is_invocable_v<Function, Mode, Word, Word, Word>) {
            over(in(0), in(1), in(2));
        } else {
            over(in(0), in(1), in(2), in(3));
        }
    };
}

}  // namespace warptune::sim
