#include "tuner/device/variation.hpp"

#include <algorithm>
#include <set>

#include "core/stopwatch.hpp"
#include "tuner/device/rules.hpp"

namespace warptune {
namespace {

constexpr int least_runs = 3;
constexpr int most_runs = 16;
constexpr double most_time_s = 0.2;
// A variant orders the atomics more differently than two runs of the original do.
constexpr double spread_margin = 8;
// Beyond this, a comparison would show nothing.
constexpr double widest_tolerance = 0.25;

// The ways in which the buffers could be lists, the strictest first: those that one atomic places together,
// each with the records that its stores suggest, and each element by element.
std::vector<ListParts> possible_lists(const OrderFacts& order, Workspace& workspace) {
    std::vector<std::pair<std::uint64_t, ListParts>> joint;
    std::vector<ListParts> by_record, by_element;
    for (const DeviceBuffer& buffer : workspace.buffers()) {
        const auto output = order.outputs.find(buffer.spec.name);
        if (!buffer.written() || output == order.outputs.end() || buffer.spec.place == Buffer::Place::pitched)
            continue;
        const OrderFacts::Output& facts = output->second;
        // A record in the wrong one of many lists would pass.
        if (!facts.follows_atomics || (facts.holds_many_lists && order.has_own_variants)) continue;
        by_element.push_back({{buffer.spec.name, buffer.spec.element.size_bytes}});
        if (facts.record_bytes == 0) continue;
        by_record.push_back({{buffer.spec.name, facts.record_bytes}});
        auto group = std::ranges::find_if(joint, [&](const auto& one) {
            return (one.first & facts.atomics) != 0 && one.second.size() < warptune_compare::List::most_parts;
        });
        if (group == joint.end()) group = joint.emplace(group);
        group->first |= facts.atomics;
        group->second[buffer.spec.name] = facts.record_bytes;
    }
    std::vector<ListParts> lists;
    for (const auto& [atomics, parts] : joint)
        if (parts.size() > 1) lists.push_back(parts);
    lists.insert(lists.end(), by_record.begin(), by_record.end());
    lists.insert(lists.end(), by_element.begin(), by_element.end());
    return lists;
}

}  // namespace

Variations learn_variations(const OrderFacts& order, Workspace& workspace, Verifier& verifier,
                            const std::function<void()>& run_afresh, const Variations& known) {
    if (!order.atomics_show) return {};
    std::vector<ListParts> lists = possible_lists(order, workspace);
    std::map<std::string, double> spreads;
    const Stopwatch watch;
    for (int run = 0; run < least_runs || (run < most_runs && watch.elapsed_s() < most_time_s); run++) {
        run_afresh();
        const std::map<std::string, double> deviations = verifier.deviations();
        for (const auto& [name, deviation] : deviations) spreads[name] = std::max(spreads[name], deviation);
        std::erase_if(lists, [&](const ListParts& parts) {
            return std::ranges::any_of(parts,
                                       [&](const auto& part) { return deviations.contains(part.first); }) &&
                   !verifier.same_records(parts);
        });
    }

    Variations variations;
    std::set<std::string> settled;
    const auto take_lists = [&](const auto& is_list) {
        for (std::size_t number = 0; number < lists.size(); number++) {
            const auto is_open = [&](const auto& part) { return !settled.contains(part.first); };
            const auto is_shown = [&](const auto& part) { return is_list(part.first); };
            if (!std::ranges::all_of(lists[number], is_open) || std::ranges::none_of(lists[number], is_shown))
                continue;
            for (const auto& [name, bytes] : lists[number]) {
                variations[name] = {.record_bytes = bytes, .list = number};
                settled.insert(name);
            }
        }
    };
    take_lists([&](const std::string& name) {
        const OrderFacts::Output& output = order.outputs.at(name);
        return output.is_appended_to || (output.record_bytes != 0 && spreads.contains(name));
    });
    for (const DeviceBuffer& buffer : workspace.buffers()) {
        const std::string& name = buffer.spec.name;
        const double tolerance = std::max(spreads.contains(name) ? spread_margin * spreads.at(name) : 0,
                                          known.contains(name) ? known.at(name).tolerance : 0);
        if (!buffer.written() || !order.outputs.contains(name) || !order.outputs.at(name).is_summed) continue;
        if (tolerance > widest_tolerance || !settled.insert(name).second) continue;
        if (!workspace.call().tolerance && tolerance > narrowest_default(buffer.spec.element))
            variations[name].tolerance = tolerance;
    }
    take_lists([&](const std::string& name) { return spreads.contains(name); });
    return variations;
}

}  // namespace warptune
