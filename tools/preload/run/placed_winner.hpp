// A winner that is loaded beside the program's kernel in one context, and is tied to the program's variables.
#pragma once

#include "db/library/router.hpp"
#include "tools/preload/hooks/launches.hpp"

namespace warptune::run {

class PrivateGraphs;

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

// What is to run for one launch. It allocates nothing for one plain step.
class Choice {
public:
    explicit Choice(bool explains) : wants_reason(explains) {}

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
    PrivateGraphs* graphs = nullptr;  // of that context
    std::vector<void*> unpacked;      // the arguments, where the program gave them in one block
    library::SmallArray<library::ReadyLaunch, 1> steps;
    std::vector<VariablePair> variables;
    std::optional<library::Scratch> scratch;
    std::span<const library::ArgumentField> fields_read;  // all of the arguments that decided it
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
    const std::vector<library::ArgumentField>& fields_read() const { return router_.reader().fields_read(); }
    void expect_tuned_call() { router_.expect_tuned_call(); }
    void count_repeats(std::uint64_t launches) { router_.count_known(launches); }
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
void** arguments_of(const hooks::KernelLaunch& launch, const Call& call, std::vector<void*>& unpacked);

// Grows whenever the program sets an attribute of any kernel.
std::uint64_t kernel_attributes_epoch();
void watch_attributes();

}  // namespace warptune::run
