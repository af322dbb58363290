#include "tools/preload/run/tuned_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/run/options.hpp"

namespace warptune::run {
namespace {

// 1 for the same, and more by the factor in each dimension.
double remoteness(const Geometry& a, const Geometry& b) {
    if (a == b) return 1;
    double larger = 1, smaller = 1;
    const auto add = [&](double x, double y) {
        larger *= std::max({x, y, 1.0});
        smaller *= std::max(std::min(x, y), 1.0);
    };
    for (std::size_t axis = 0; axis < 3; axis++) {
        add(a.grid[axis], b.grid[axis]);
        add(a.block[axis], b.block[axis]);
    }
    add(static_cast<double>(a.shared_bytes), static_cast<double>(b.shared_bytes));
    return larger / smaller;
}

// Attributes that steer only caches and scheduling mean the same for any kernel.
bool suits_any_kernel(const cu::LaunchAttribute& attribute) {
    using Attribute = cu::LaunchAttribute;
    switch (attribute.id) {
        case Attribute::ignored:
        case Attribute::access_policy_window:
        case Attribute::priority:
        case Attribute::memory_domain_map:
        case Attribute::memory_domain:
        case Attribute::shared_carveout: return true;
        case Attribute::cooperative:
        case Attribute::cluster_size:
        case Attribute::overlaps_previous:
        case Attribute::device_updatable: return attribute.value[0] == 0;
        default: return false;
    }
}

}  // namespace

std::string why_unused(const ProgramWinner& stored) {
    const Plan& plan = stored.winner.plan;
    if (stored.withdrawn) return "its winner is withdrawn: " + *stored.withdrawn;
    if (plan.routes.empty() || stored.winner.is_original) return "nothing faster was found";
    if (!plan.layouts.empty()) return "its winner needs re-laid data";
    if (plan.races && !options().racing) return "its threads race; --racing would use its winner";
    return "";
}

TunedKernel::TunedKernel(std::string name, std::vector<ProgramWinner> winners, std::string why_none)
    : name_(std::move(name)), why_none_(std::move(why_none)) {
    candidates_.reserve(winners.size());
    for (ProgramWinner& stored : winners) {
        may_serve_ = may_serve_ || why_unused(stored).empty();
        Candidate& candidate = candidates_.emplace_back(Candidate{std::move(stored)});
        const Call& call = candidate.stored.winner.plan.call;
        candidate.geometry = evaluate(call.launch, call.sizes);
        for (const Setting& setting : call.settings)
            if (!setting.varies && !is_float(setting.scalar) && setting.scalar != Scalar::pointer &&
                setting.offset_bytes + size_bytes(setting.scalar) <=
                    call.parameters.at(setting.parameter).type.size_bytes)
                candidate.scalars.emplace_back(library::ArgumentField::of(setting),
                                               encode(setting.scalar, setting.value.evaluate(call.sizes)));
    }
}

TunedKernel::Site& TunedKernel::site_in(cu::Context context) {
    for (const auto& site : sites_)
        if (site->context == context) return *site;
    auto site = std::make_unique<Site>();
    site->context = context;
    site->device = library::choose_device(std::nullopt);
    const Device here = library::identify(site->device);
    for (const Candidate& candidate : candidates_)
        if (const Device& there = candidate.stored.run.device; !there.replayed && same_hardware(there, here))
            site->slots.push_back({.candidate = &candidate, .refusal = why_unused(candidate.stored)});
    if (site->slots.empty())
        site->notice = fmt::format("{} was tuned on {}, and runs as built on {}", name_,
                                   describe(candidates_.front().stored.run.device), describe(here));
    return *sites_.emplace_back(std::move(site));
}

// By its launch, then by how many of its scalars differ. The newest is first, and so wins a tie.
TunedKernel::Slot& TunedKernel::nearest(Site& site, const hooks::KernelLaunch& launch) {
    const auto other_scalars = [&](const Slot& slot) {
        return std::ranges::count_if(slot.candidate->scalars, [&](const auto& scalar) {
            return launch.arguments && launch.arguments[scalar.first.parameter] &&
                   scalar.first.bits(launch.arguments) != scalar.second;
        });
    };
    Slot* best = &site.slots.front();
    if (site.slots.size() == 1) return *best;
    double least = remoteness(best->candidate->geometry, launch.geometry);
    for (Slot& slot : std::span(site.slots).subspan(1)) {
        const double far = remoteness(slot.candidate->geometry, launch.geometry);
        if (far > least || (far == least && other_scalars(slot) >= other_scalars(*best))) continue;
        best = &slot;
        least = far;
    }
    return *best;
}

void TunedKernel::refuse(Slot& slot, const std::string& why) {
    if (slot.refusal.empty()) say(fmt::format("{} runs as built, since {}", name_, why));
    slot.refusal = why;
    repeats_.forget();
}

void TunedKernel::place(Slot& slot, const Site& site) {
    if (!slot.refusal.empty() || slot.placed) return;
    const library::BesideCapture beside;
    auto placed = std::make_unique<PlacedWinner>(slot.candidate->stored.winner, site.device);
    slot.fields_read = placed->fields_read();
    for (const Slot& any : site.slots)
        for (const auto& [field, bits] : any.candidate->scalars)
            if (site.slots.size() > 1) slot.fields_read.push_back(field);
    slot.placed = std::move(placed);
}

// One that fails is tried again at its first launch, which names the cause.
void TunedKernel::load(cu::Context context, std::shared_ptr<library::ScratchPool>& pool) {
    const std::lock_guard lock(mutex_);
    Site& site = site_in(context);
    for (Slot& slot : site.slots)
        hooks::quietly([&] {
            place(slot, site);
            if (!slot.placed) return;
            slot.placed->reserve_scratch(pool);
            slot.placed->expect_tuned_call();
        });
}

void TunedKernel::choose(const hooks::KernelLaunch& launch, const Limits& limits, Choice& choice) {
    if (launch.is_cooperative) return choice.pass_over([] { return "its launch is cooperative"; });
    if (const auto odd = std::ranges::find_if_not(launch.attributes, suits_any_kernel);
        odd != launch.attributes.end())
        return choice.pass_over([&] {
            return fmt::format("its launch has attribute {}, which a winner may not keep",
                               static_cast<int>(odd->id));
        });
    choice.context = hooks::current_context();
    if (!choice.context) return choice.pass_over([] { return "the thread has no context"; });
    const std::lock_guard lock(mutex_);
    Site& site = site_in(choice.context);
    if (!site.notice.empty()) say(std::exchange(site.notice, {}));
    if (site.slots.empty()) return choice.pass_over([] { return "it was tuned on another kind of GPU"; });
    Slot& slot = nearest(site, launch);
    try {
        place(slot, site);
        if (slot.refusal.empty()) {
            choice.fields_read = slot.fields_read;
            choice.graphs = &site.graphs;
            slot.placed->count_repeats(repeats_.take_count());
            return slot.placed->choose(launch, limits, choice);
        }
    } catch (const std::exception& error) {
        choice.route = nullptr;
        refuse(slot, fmt::format("its winner failed: {}", error.what()));
    }
    choice.pass_over([&] { return slot.refusal; });
}

void TunedKernel::give_up(const Choice& choice, const std::string& why) {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : site_in(choice.context).slots)
        if (&slot.candidate->stored.winner.plan == choice.plan) refuse(slot, why);
}

// The winners' modules went with the context, and their handles must not be used again.
void TunedKernel::abandon(cu::Context context) {
    const std::lock_guard lock(mutex_);
    for (const auto& site : sites_)
        for (Slot& slot : site->slots)
            if (site->context == context && slot.placed) slot.placed->abandon();
    std::erase_if(sites_, [&](const auto& site) { return site->context == context; });
}

bool TunedKernel::is_due_for_verifying(const Choice& choice) {
    const std::lock_guard lock(mutex_);
    int& done = verified_[choice.route];
    return done < verified_launches && ++done > 0;
}

void TunedKernel::count(const std::string& route, const std::string& reason) {
    const std::lock_guard lock(mutex_);
    counts_[{route, reason}]++;
}

std::map<std::pair<std::string, std::string>, std::uint64_t> TunedKernel::counts() {
    const std::lock_guard lock(mutex_);
    return counts_;
}

}  // namespace warptune::run
