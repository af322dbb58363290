#include "tools/preload/record/tally.hpp"

#include <bit>

#include "core/random.hpp"

namespace warptune::record {
namespace {

constexpr std::size_t most_exact_shapes = 16;
constexpr std::size_t most_samples = 64;
// A launch whose time is within this part of the median is as good as that one.
constexpr std::uint64_t typical_part = 10;

capture::Shape logarithms(capture::Shape shape) {
    const auto shrink = [](unsigned& number) { number = static_cast<unsigned>(std::bit_width(number)); };
    std::ranges::for_each(shape.grid, shrink);
    std::ranges::for_each(shape.block, shrink);
    shrink(shape.shared_bytes);
    return shape;
}

std::size_t hash_of(const capture::ArgumentBytes& arguments) {
    std::size_t hash = 0;
    for (const std::vector<std::uint8_t>& bytes : arguments)
        hash = 31 * hash +
               std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return hash;
}

}  // namespace

Tally::Group& Tally::Entry::group_of(const capture::Shape& shape) {
    const bool is_exact = groups.size() < most_exact_shapes || groups.contains(shape);
    const auto [at, is_new] =
        is_exact ? groups.try_emplace(shape) : wide_groups.try_emplace(logarithms(shape));
    if (is_new) at->second.summary.shape = shape;
    return at->second;
}

void Tally::Entry::note_changes(const capture::ArgumentBytes& arguments) {
    capture::ChangedBytes& changed = summary.changed_bytes;
    if (!first_arguments) {
        first_arguments = arguments;
        for (const auto& argument : arguments) changed.emplace_back(argument.size());
    }
    for (std::size_t k = 0; k < arguments.size(); k++) {
        const std::vector<std::uint8_t>& first = (*first_arguments)[k];
        if (arguments[k] == first) continue;
        for (std::size_t at = 0; at < first.size(); at++)
            if (arguments[k][at] != first[at]) changed[k][at] = 1;
    }
}

Tally::Entry& Tally::entry_of(const hooks::Kernel& kernel) {
    if (const auto known = by_kernel_.find(&kernel); known != by_kernel_.end()) return *known->second;
    Entry& entry = entries_[{kernel.symbol, kernel.code()}];
    if (entry.summary.launches == 0) {
        entry.places = places_from_driver(kernel);
        for (const capture::WantedKernel& wanted : wanted_)
            if (!entry.places && is_wanted(kernel.symbol, kernel.code(), wanted))
                entry.places = places_from_source(wanted);
        entry.summary = {.symbol = kernel.symbol,
                         .code = kernel.code(),
                         .binary = kernel.binary(),
                         .knows_parameters = entry.places.has_value()};
    }
    return *(by_kernel_[&kernel] = &entry);
}

Tally::Ticket Tally::add_launch(const hooks::KernelLaunch& launch, int device) {
    Entry& entry = entry_of(*launch.kernel);
    const capture::Shape shape = shape_of(launch);
    Group& group = entry.group_of(shape);
    group.launches++;
    Ticket ticket{&group, {.launch = {++entry.summary.launches, shape}}};
    if (entry.places && read_arguments(launch, *entry.places, arguments_)) {
        entry.note_changes(arguments_);
        ticket.sample.arguments_hash = hash_of(arguments_);
        const Footprint footprint = caches_.try_emplace(device, device).first->second.touch(arguments_);
        group.warm_launches += footprint.is_warm ? 1 : 0;
        group.summary.buffer_bytes = std::max(group.summary.buffer_bytes, footprint.size_bytes);
    }
    if (group.launches == 1) group.first = ticket.sample;
    return ticket;
}

void Tally::add_time(const Ticket& ticket, std::uint64_t time_ns) {
    Group& group = *ticket.group;
    group.summary.time.add({1, time_ns, time_ns, time_ns});
    Sample sample = ticket.sample;
    sample.time_ns = time_ns;
    if (group.samples.size() < most_samples)
        group.samples.push_back(sample);
    else if (const std::size_t at = random_below(random_, group.summary.time.launches); at < most_samples)
        group.samples[at] = sample;
}

void Tally::add_stray_time(const std::string& symbol, const capture::Shape& shape, std::uint64_t time_ns) {
    const auto namesake = entries_.lower_bound({symbol, ""});
    Entry& entry = namesake != entries_.end() && namesake->first.first == symbol ? namesake->second
                                                                                 : entries_[{symbol, ""}];
    entry.summary.symbol = symbol;
    entry.group_of(shape).summary.time.add({1, time_ns, time_ns, time_ns});
}

// Early launches are preferred, so that a long program can be stopped soon. The very first is often unlike
// the rest, with its counters at 0 and its buffers fresh, which makes it a poor typical one and a good other
// one.
capture::LaunchGroup Tally::summary_of(const Group& group) {
    capture::LaunchGroup summary = group.summary;
    summary.is_warm = 2 * group.warm_launches > group.launches;
    if (group.samples.empty()) return summary;
    std::vector<Sample> samples = group.samples;
    std::ranges::sort(samples, {}, &Sample::time_ns);
    const std::uint64_t median_ns = samples[samples.size() / 2].time_ns;
    const auto is_first = [&](const Sample& one) { return one.launch.number == group.first.launch.number; };
    std::ranges::sort(samples, {},
                      [&](const Sample& one) { return std::pair(is_first(one), one.launch.number); });
    const auto typical = std::ranges::find_if(samples, [&](const Sample& one) {
        return std::max(one.time_ns, median_ns) - std::min(one.time_ns, median_ns) <=
               median_ns / typical_part;
    });
    summary.typical = typical->launch;
    const std::size_t typical_hash = typical->arguments_hash;
    const bool is_first_taken = is_first(*typical);
    samples.erase(typical);
    if (!is_first_taken) samples.insert(samples.begin(), group.first);
    auto other =
        std::ranges::find_if(samples, [&](const Sample& one) { return one.arguments_hash != typical_hash; });
    if (other == samples.end()) other = samples.begin();
    if (other != samples.end()) summary.other = other->launch;
    return summary;
}

std::vector<capture::SurveyedKernel> Tally::kernels() const {
    std::vector<capture::SurveyedKernel> kernels;
    for (const auto& [identity, entry] : entries_) {
        capture::SurveyedKernel& kernel = kernels.emplace_back(entry.summary);
        for (const auto* groups : {&entry.groups, &entry.wide_groups})
            for (const auto& [shape, group] : *groups) {
                kernel.groups.push_back(summary_of(group));
                kernel.time.add(group.summary.time);
            }
    }
    return kernels;
}

}  // namespace warptune::record
