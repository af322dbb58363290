// One kernel of the program: its stored winners, which of them serves a launch, and what became of its
// launches.
#pragma once

#include "db/program_winners.hpp"
#include "tools/preload/run/repeats.hpp"

namespace warptune::run {

// Empty unless it can serve no launch on any GPU.
std::string why_unused(const ProgramWinner& stored);

// Safe to share between threads, and never destroyed.
class TunedKernel {
public:
    TunedKernel(std::string name, std::vector<ProgramWinner> winners, std::string why_none);

    const std::string& name() const { return name_; }
    bool has_winners() const { return !candidates_.empty(); }
    bool may_serve() const { return may_serve_; }
    const std::string& why_none() const { return why_none_; }

    // Loads every winner now, in the thread's context, and not at its first launch.
    void load(cu::Context context, std::shared_ptr<library::ScratchPool>& pool);
    // For the thread's context. A winner that fails is given up there, with one line.
    void choose(const hooks::KernelLaunch& launch, const Limits& limits, Choice& choice);
    void give_up(const Choice& choice, const std::string& why);
    void abandon(cu::Context context);
    Repeats& repeats() { return repeats_; }

    // Whether this is one of the chosen route's first launches.
    bool is_due_for_verifying(const Choice& choice);

    // For the report at exit.
    void count(const std::string& route, const std::string& reason);
    std::map<std::pair<std::string, std::string>, std::uint64_t> counts();

private:
    struct Candidate {
        ProgramWinner stored;
        Geometry geometry;  // of the launch that was tuned
        std::vector<std::pair<library::ArgumentField, std::uint64_t>>
            scalars;  // its integers that do not vary
    };

    // A candidate in a context.
    struct Slot {
        const Candidate* candidate = nullptr;
        std::unique_ptr<PlacedWinner> placed;
        std::string refusal;
        std::vector<library::ArgumentField> fields_read;  // by its checks, and to find that it is the nearest
    };

    struct Site {
        cu::Context context = nullptr;
        int device = 0;
        std::vector<Slot> slots;  // for those that were tuned on its kind of GPU
        std::string notice;       // for its first launch to say
        PrivateGraphs graphs;
    };

    Site& site_in(cu::Context context);
    static Slot& nearest(Site& site, const hooks::KernelLaunch& launch);
    static void place(Slot& slot, const Site& site);
    void refuse(Slot& slot, const std::string& why);

    const std::string name_;
    const std::string why_none_;
    std::vector<Candidate> candidates_;
    bool may_serve_ = false;

    Repeats repeats_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Site>> sites_;
    std::map<const Route*, int> verified_;
    std::map<std::pair<std::string, std::string>, std::uint64_t> counts_;
};

}  // namespace warptune::run
