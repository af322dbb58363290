// Runs a kernel: its blocks one after another, a block's warps in turns, and a warp's lanes together.
#include <algorithm>
#include <cstring>
#include <list>
#include <random>
#include <thread>

#include "tests/driver/settings.hpp"
#include "tests/driver/warp.hpp"

namespace warptune::sim {
namespace {

constexpr int branches_per_turn = 256;
constexpr std::size_t max_call_depth = 256;

enum class Waiting : std::uint8_t { no, for_warp, for_block };

// Lanes that are at one step.
struct Path {
    std::size_t at = 0;
    Mask lanes = 0;
    Waiting waiting = Waiting::no;
};

// A call runs until all the lanes that made it have returned.
struct Frame {
    const Routine* routine = nullptr;
    const Signature* call = nullptr;  // in the caller's frame
    Mask callers = 0;
    std::size_t stack_offset_bytes = 0;
    std::vector<Lanes> registers;
    std::vector<Path> paths;
};

// The path that is furthest behind runs first, which brings diverged lanes together again.
class WarpRunner {
public:
    enum class State { runnable, at_barrier, finished };

    explicit WarpRunner(Block& block) : kernel_(*block.launch.kernel), warp_{.block = block} {
        warp_.stack.resize(kernel_.stack_bytes * warp_size);
        fill_with_garbage(warp_.stack, 1);
        push_frame(kernel_.routines.at(kernel_.entry), 0);
    }

    void start(std::size_t index, Mask lanes) {
        warp_.index = index;
        warp_.copies.clear();
        frames_[0].paths = {{.lanes = lanes}};
    }

    State run_turn() {
        // Lanes that poll may be waiting for a path that is ahead of them.
        std::size_t preferred = std::exchange(warp_.polled, false) ? ++turns_spent_polling_ : 0;
        for (int branches = 0; branches < branches_per_turn; branches++, preferred = 0) {
            std::vector<Path>& paths = frames_.back().paths;
            join_paths(paths);
            if (paths.empty() && frames_.size() == 1) return State::finished;
            if (paths.empty()) {
                pop_frame();
            } else if (Path* path = choose(paths, preferred)) {
                follow(*path);
            } else {
                return State::at_barrier;
            }
        }
        return State::runnable;
    }

    void pass_barrier() {
        for (Path& path : frames_.back().paths) path.waiting = Waiting::no;
    }

    bool polled() const { return warp_.polled; }

private:
    static void join_paths(std::vector<Path>& paths) {
        if (paths.size() > 1) {
            std::ranges::sort(paths, {}, [](const Path& path) { return std::pair(path.at, path.waiting); });
            for (std::size_t i = paths.size() - 1; i > 0; i--) {
                Path& earlier = paths[i - 1];
                const bool apart =
                    (earlier.waiting == Waiting::for_block) != (paths[i].waiting == Waiting::for_block);
                if (earlier.at == paths[i].at && !apart) earlier.lanes |= std::exchange(paths[i].lanes, 0);
            }
        }
        std::erase_if(paths, [](const Path& path) { return path.lanes == 0; });
    }

    // When all wait, those that wait for the warp go on: the lanes that they lack will never come.
    static Path* choose(std::vector<Path>& paths, std::size_t preferred) {
        if (preferred != 0 && paths[preferred % paths.size()].waiting == Waiting::no)
            return &paths[preferred % paths.size()];
        Path& first = *std::ranges::min_element(paths, {}, &Path::waiting);
        return first.waiting == Waiting::for_block ? nullptr : &first;
    }

    // Up to the next change of flow, or to where other lanes stand.
    void follow(Path& path) {
        const Frame& frame = frames_.back();
        const Step* steps = frame.routine->steps.data();
        const std::size_t stop = &path == &frame.paths.back() ? frame.routine->steps.size() : (&path + 1)->at;
        do {
            const Step& step = steps[path.at];
            Mask lanes = path.lanes;
            if (step.guard != discard)
                lanes &= true_lanes(warp_.registers[step.guard]) ^ (step.guard_negated ? ~Mask{0} : 0);
            warp_.block.work.steps++;
            if (step.flow != Flow::next && lanes != 0) return change_flow(step, path, lanes);
            if (lanes != 0) perform(step, lanes);
        } while (++path.at != stop);
    }

    void perform(const Step& step, Mask lanes) {
        if (step.mode.rounding == FE_TONEAREST) return step.handler(step, warp_, lanes);
        std::fesetround(step.mode.rounding);
        step.handler(step, warp_, lanes);
        std::fesetround(FE_TONEAREST);
    }

    void change_flow(const Step& step, Path& path, Mask lanes) {
        if (step.flow == Flow::converge) return converge(step, path, lanes);
        const std::size_t at = path.at++;
        path.lanes &= ~lanes;
        std::vector<Path>& paths = frames_.back().paths;
        if (step.flow == Flow::branch && path.lanes == 0) {
            path = {.at = step.detail, .lanes = lanes};
        } else if (step.flow == Flow::branch) {
            paths.push_back({.at = step.detail, .lanes = lanes});
        } else if (step.flow == Flow::barrier) {
            perform(step, lanes);
            paths.push_back({.at = at + 1, .lanes = lanes, .waiting = Waiting::for_block});
        } else if (step.flow == Flow::call) {
            call(step, at, lanes);
        } else if (step.flow == Flow::exit) {
            for (Frame& frame : frames_)
                for (Path& outer : frame.paths) outer.lanes &= ~lanes;
        }
    }

    void converge(const Step& step, Path& path, Mask lanes) {
        Mask members = 0;
        for_each_lane(lanes,
                      [&](int lane) { members |= static_cast<Mask>(warp_.registers[step.in[3]][lane]); });
        const auto is_awaited = [&](const Path& other) { return (other.lanes & members & ~path.lanes) != 0; };
        if (path.waiting == Waiting::no && std::ranges::any_of(frames_.back().paths, is_awaited)) {
            path.waiting = Waiting::for_warp;
            return;
        }
        if (step.handler) perform(step, lanes);
        path = {.at = path.at + 1, .lanes = path.lanes};
    }

    // Lanes that call another function than the first does come to this step again.
    void call(const Step& step, std::size_t at, Mask lanes) {
        const Lanes& addresses = warp_.registers[step.in[0]];
        const Word address = addresses[std::countr_zero(lanes)];
        Mask callers = 0;
        for_each_lane(lanes, [&](int lane) { callers |= Mask{addresses[lane] == address} << lane; });
        const auto callee = kernel_.routines.find(address);
        require(callee != kernel_.routines.end(), CUDA_ERROR_INVALID_PC);

        Frame& caller = frames_.back();
        caller.paths.push_back({.at = at, .lanes = lanes & ~callers});
        caller.paths.push_back({.at = at + 1, .lanes = callers});
        const Signature& site = caller.routine->calls[step.detail];
        const std::size_t caller_offset_bytes = caller.stack_offset_bytes;
        Frame& frame = push_frame(callee->second, caller_offset_bytes + caller.routine->frame_bytes);
        frame.call = &site;
        frame.callers = callers;
        frame.paths = {{.lanes = callers}};
        pass(callers, site.inputs, caller_offset_bytes, frame.routine->signature.inputs,
             frame.stack_offset_bytes);
    }

    Frame& push_frame(const Routine& routine, std::size_t stack_offset_bytes) {
        require(frames_.size() < max_call_depth &&
                    stack_offset_bytes + routine.frame_bytes <= kernel_.stack_bytes,
                CUDA_ERROR_ILLEGAL_ADDRESS);
        Frame& frame =
            frames_.emplace_back(Frame{.routine = &routine, .stack_offset_bytes = stack_offset_bytes});
        frame.registers.resize(routine.slots);
        for (const Constant& constant : routine.constants)
            frame.registers[constant.slot].fill(constant.value +
                                                (constant.in_frame ? stack_offset_bytes : 0));
        warp_.registers = frame.registers.data();
        return frame;
    }

    void pop_frame() {
        const Frame frame = std::move(frames_.back());
        frames_.pop_back();
        Frame& caller = frames_.back();
        pass(frame.callers, frame.routine->signature.outputs, frame.stack_offset_bytes, frame.call->outputs,
             caller.stack_offset_bytes);
        warp_.registers = caller.registers.data();
    }

    void pass(Mask lanes, const std::vector<Extent>& from, std::size_t from_frame,
              const std::vector<Extent>& to, std::size_t to_frame) {
        for (std::size_t i = 0; i < std::min(from.size(), to.size()); i++)
            for_each_lane(lanes, [&](int lane) {
                std::byte* stack = warp_.stack_of(lane).data();
                std::memcpy(stack + to_frame + to[i].offset_bytes, stack + from_frame + from[i].offset_bytes,
                            std::min(from[i].size_bytes, to[i].size_bytes));
            });
    }

    const Kernel& kernel_;
    Warp warp_;
    std::vector<Frame> frames_;
    std::size_t turns_spent_polling_ = 0;
};

// A warp that has finished lends its registers to the next, so most kernels need only one set.
class BlockRunner {
public:
    explicit BlockRunner(Block& block) : block_(block) {}

    void run() {
        const Dimensions& shape = block_.launch.block;
        const std::size_t threads = shape[0] * shape[1] * shape[2];
        fill_with_garbage(block_.shared, block_.work.steps);
        for (std::size_t first = 0; first < threads; first += warp_size) {
            if (idle_.empty()) idle_.emplace_back(block_);
            idle_.front().start(first / warp_size, static_cast<Mask>(low_mask(threads - first)));
            give_turn(idle_);
        }
        while (!runnable_.empty() || !at_barrier_.empty()) {
            if (runnable_.empty()) open_barrier();
            give_turn(runnable_);
        }
    }

private:
    using Warps = std::list<WarpRunner>;

    void give_turn(Warps& from) {
        using State = WarpRunner::State;
        const State state = from.front().run_turn();
        // A kernel that spins on the clock or on the host's flag should leave the processor to others.
        if (state == State::runnable && from.front().polled() && runnable_.size() <= 1)
            std::this_thread::sleep_for(std::chrono::microseconds(20));
        Warps& to = state == State::runnable ? runnable_ : state == State::at_barrier ? at_barrier_ : idle_;
        to.splice(to.end(), from, from.begin());
    }

    void open_barrier() {
        block_.released = std::exchange(block_.arriving, {});
        for (WarpRunner& warp : at_barrier_) warp.pass_barrier();
        runnable_.swap(at_barrier_);
    }

    Block& block_;
    Warps idle_;
    Warps runnable_;
    Warps at_barrier_;
};

}  // namespace

Work run_kernel(Launch& launch, Memory& memory) {
    Block block{.launch = launch, .memory = memory};
    block.shared.resize(launch.kernel->dynamic_shared_offset_bytes + launch.dynamic_shared_bytes);
    BlockRunner runner(block);
    const Dimensions& grid = launch.grid;
    const std::uint64_t blocks = std::uint64_t{grid[0]} * grid[1] * grid[2];
    static std::mt19937_64 random;
    const std::uint64_t first = settings().shuffles ? random() % blocks : 0;
    for (std::uint64_t k = 0; k < blocks; k++) {
        const std::uint64_t at = (first + k) % blocks;
        block.index = {static_cast<unsigned>(at % grid[0]), static_cast<unsigned>(at / grid[0] % grid[1]),
                       static_cast<unsigned>(at / grid[0] / grid[1])};
        runner.run();
    }
    return block.work;
}

}  // namespace warptune::sim
