// A winner that is loaded beside the program's kernel in one context, and is tied to the program's variables.
#pragma once

#include "db/library/router.hpp"
#include "tools/preload/hooks/launches.hpp"

namespace warptune::run {

// The program's variable, and the winner's own copy of it.
struct VariablePair {
    const Buffer* buffer = nullptr;
    cu::Address original = 0;
    cu::Address copy = 0;
    std::size_t size_bytes = 0;

    bool operator==(const VariablePair&) const = default;
};

// What the place of a launch leaves possible.
struct Limits {
    bool is_in_graph = false;  // one launch only, with no scratch memory and no variable to copy back
    // In a graph whose shape is settled: the copies that precede the node.
    const std::vector<VariablePair>* copies = nullptr;
};

// What is to run for one launch. It allocates nothing for a kernel of ordinary size.
class Choice {
    std::array<std::byte, 1536> room_;
    std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

public:
    explicit Choice(bool explains) : wants_reason(explains) {}

    std::pmr::memory_resource* memory() { return &memory_; }
    // Keeps the first reason, and makes its text only if that is wanted.
    template <class Reason>
    void pass_over(Reason make_reason) {
        if (wants_reason && reason.empty()) reason = make_reason();
    }

    const bool wants_reason;
    std::string reason;  // why the first route is not the one

    const Plan* plan = nullptr;
    const Route* route = nullptr;  // null if the program's own kernel is to run
    cu::Context context = nullptr;
    std::pmr::vector<void*> unpacked =
        std::pmr::vector<void*>(&memory_);  // the arguments, where the program gave them in one block
    std::pmr::vector<library::ReadyLaunch> steps{&memory_};
    std::pmr::vector<VariablePair> variables{&memory_};
    std::optional<library::Scratch> scratch;
};

// For one thread at a time, whose context is the one that it was made in.
class PlacedWinner {
public:
    // Throws if it cannot be loaded. It must outlive this.
    PlacedWinner(const Winner& winner, int device);

    void choose(const hooks::KernelLaunch& launch, const Limits& limits, Choice& choice);
    // The first memory that a pool takes from the driver is slow to come, and more than most winners need. So
    // a winner with scratch memory joins that pool, or fills its own and leaves it there.
    void reserve_scratch(std::shared_ptr<library::ScratchPool>& pool);
    void abandon() { router_.module().abandon(); }

private:
    struct RouteVariables {
        std::vector<VariablePair> pairs;
        std::string refusal;
    };

    void bind(const hooks::Kernel& kernel);
    void read_attributes(const hooks::Kernel& kernel);
    const char* refusal_by_original(const hooks::KernelLaunch& launch);
    const char* refusal_by_place(std::size_t route, const Limits& limits) const;

    const Plan& plan_;
    const double saving_us_;
    const Geometry tuned_geometry_;
    const bool declares_clusters_;
    library::Router router_;
    const hooks::Kernel* bound_ = nullptr;
    std::vector<RouteVariables> variables_;  // by route

    std::uint64_t attributes_epoch_ = 0;
    std::size_t most_threads_ = 0;
    std::size_t most_shared_bytes_ = 0;
    bool needs_clusters_ = false;
};

// The address of each argument, wherever the launch has them. Null if it has too few.
void** arguments_of(const hooks::KernelLaunch& launch, const Call& call, std::pmr::vector<void*>& unpacked);

void watch_attributes();

}  // namespace warptune::run
