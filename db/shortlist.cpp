#include "db/shortlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "core/input_error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using Runs = std::vector<Run>;

template <class Describe>
std::string each_once(const Runs& runs, Describe text_of) {
    std::set<std::string> texts;
    for (const Run& run : runs) texts.emplace(text_of(run));
    return fmt::format("{}", fmt::join(texts, "; "));
}

// The device of the latest run that passes the test, a real one if any does.
template <class Test>
std::optional<Device> latest_device(const Runs& runs, Test test) {
    for (const bool replayed : {false, true})
        for (const Run& run : runs)
            if (run.device.replayed == replayed && test(run.device)) return run.device;
    return std::nullopt;
}

std::optional<int> arch_named(std::string_view name) {
    return name.starts_with("sm_") ? parse_number<int>(name.substr(3)) : std::nullopt;
}

Device device_named(const Question& question, const Runs& runs) {
    const std::string name = lower_case(question.device_name);
    if (const std::optional<int> arch = arch_named(name))
        return latest_device(runs, [&](const Device& each) { return each.arch == *arch && !each.replayed; })
            .value_or(Device{.arch = *arch});
    std::optional<Device> device = latest_device(runs, [&](const Device& each) {
        return name == "replay" ? each.replayed : lower_case(each.name) == name;
    });
    if (!device)
        device = latest_device(
            runs, [&](const Device& each) { return lower_case(each.name).find(name) != std::string::npos; });
    if (device) return *device;
    throw InputError(
        fmt::format("'{}' has no result for a device named '{}', but for: {}. For a device that is "
                    "not stored, give its architecture, such as sm_87",
                    question.name, question.device_name,
                    each_once(runs, [](const Run& run) { return describe(run.device); })));
}

// Keeps the runs that have this value in the field. Throws if that would be none.
template <class Describe>
void keep_only(Runs& runs, std::string_view field, std::string_view value, Describe value_of) {
    const auto differs = [&](const Run& run) { return value_of(run) != value; };
    if (std::all_of(runs.begin(), runs.end(), differs))
        throw InputError(fmt::format("'{}' has no result for the {} '{}', but for: {}", runs[0].subject.name,
                                     field, value, each_once(runs, value_of)));
    std::erase_if(runs, differs);
}

void keep_what_is_asked(const Question& question, Runs& runs) {
    if (question.input)
        keep_only(runs, "input", *question.input, [](const Run& run) { return run.subject.input; });
    if (question.cache)
        keep_only(runs, "cache mode", to_string(*question.cache),
                  [](const Run& run) { return to_string(run.subject.cache); });
    for (const auto& size : question.sizes) {
        const auto lacks = [&](const Run& run) { return !run.subject.sizes.contains(size.first); };
        if (std::all_of(runs.begin(), runs.end(), lacks)) {
            const Scope& sizes = runs[0].subject.sizes;
            throw InputError(fmt::format("'{}' has no size named '{}'; it was tuned {}", question.name,
                                         size.first, sizes.empty() ? "with none" : "at " + describe(sizes)));
        }
        std::erase_if(runs, lacks);
    }
}

// A replayed run serves only those who ask for a replayed device.
bool may_serve(const Run& run, const Device& device) {
    return run.device.replayed == device.replayed;
}

bool agrees(const Run& run, const Scope& sizes) {
    return std::all_of(sizes.begin(), sizes.end(),
                       [&](const auto& size) { return run.subject.sizes.at(size.first) == size.second; });
}

Run completing_run(const Runs& runs, const Question& question, const Device& device) {
    const auto remoteness = [&](const Run& run) {
        return std::tuple(!may_serve(run, device), run.device.arch > device.arch,
                          device_distance(run.device, device), !agrees(run, question.sizes));
    };
    return *std::min_element(runs.begin(), runs.end(),
                             [&](const Run& a, const Run& b) { return remoteness(a) < remoteness(b); });
}

void complete(const Question& question, Shortlist& list) {
    const Subject& latest = list.latest.subject;
    Scope assumed = latest.sizes;
    std::erase_if(assumed, [&](const auto& size) { return question.sizes.contains(size.first); });
    list.sizes = question.sizes;
    list.sizes.insert(assumed.begin(), assumed.end());
    if (!assumed.empty()) list.notes.push_back("taking the latest sizes: " + describe(assumed));
    if (!question.input && latest.input != "default")
        list.notes.push_back("taking the latest input: " + latest.input);
    if (!question.cache)
        list.notes.push_back(fmt::format("taking the latest cache mode: {}", to_string(latest.cache)));
}

// Runs of other source are left out, since their winners are other kernels. So is a run that a later one
// at the same sizes has replaced.
void rank(Runs runs, Shortlist& list) {
    const Subject& latest = list.latest.subject;
    std::vector<std::tuple<int, double, std::size_t>> ranks;
    std::set<std::string> seen;
    for (std::size_t age = 0; age < runs.size(); age++) {
        const Run& run = runs[age];
        const std::optional<double> distance = size_distance(run.subject.sizes, list.sizes);
        if (!distance || !may_serve(run, list.device) || run.subject.input != latest.input ||
            run.subject.cache != latest.cache || run.subject.source_hash != latest.source_hash)
            continue;
        if (seen.insert(fmt::format("{} {} {}", describe(run.device), run.device.multiprocessors,
                                    describe(run.subject.sizes)))
                .second)
            ranks.emplace_back(device_distance(run.device, list.device), *distance, age);
    }
    std::sort(ranks.begin(), ranks.end());
    for (const auto& each : ranks) list.runs.push_back(std::move(runs[std::get<2>(each)]));
}

}  // namespace

Shortlist shortlist(const Question& question, Runs runs) {
    Shortlist list;
    const Runs all = question.device_name.empty() ? Runs() : runs;
    keep_what_is_asked(question, runs);
    if (!question.device_name.empty()) {
        list.device = device_named(question, all);
        if (!list.device.name.empty() && list.device.name != question.device_name)
            list.notes.push_back(
                fmt::format("taking '{}' to mean {}", question.device_name, describe(list.device)));
    } else if (question.device) {
        list.device = *question.device;
    } else {
        list.device = *latest_device(runs, [](const Device&) { return true; });
        list.notes.push_back("no device given, so taking the latest: " + describe(list.device));
    }
    list.latest = completing_run(runs, question, list.device);
    complete(question, list);
    rank(std::move(runs), list);
    return list;
}

}  // namespace warptune
