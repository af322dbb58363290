#include "tuner/device/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/input_error.hpp"
#include "tuner/device/rules.hpp"

namespace warptune {

void Verifier::learn_reference() {
    bool only_nans = true;
    for (const DeviceBuffer& buffer : workspace_.buffers()) {
        if (!buffer.written()) continue;
        const warptune_compare::Rules output = output_rules(buffer, workspace_.call(), variations_);
        rules_[buffer.spec.name] = allocate(output.bytes.size() * sizeof(warptune_compare::ByteRule));
        learnt_rules_[buffer.spec.name] = output.bytes;
        only_nans = only_nans && output.only_nans;
    }
    upload_rules();
    copies_checksums_ = copies_checksums();
    if (only_nans)
        throw InputError(fmt::format(
            "the original writes only NaN to '{}', so no variant could be checked against it; see that every "
            "buffer that it reads, or adds to, has a fill within the range that it expects",
            rules_.begin()->first));
}

void Verifier::allow(Variations variations) {
    variations_ = std::move(variations);
    if (!variations_.empty()) learn_reference();
}

void Verifier::loosen(const Tolerances& tolerances) {
    if (std::exchange(loosened_, tolerances) != tolerances) upload_rules();
}

void Verifier::upload_rules() {
    for (const auto& [name, learnt] : learnt_rules_) {
        std::vector<warptune_compare::ByteRule> rules = learnt;
        if (const auto wider = loosened_.find(name); wider != loosened_.end())
            for (warptune_compare::ByteRule& rule : rules)
                if (rule.tolerance > 0) rule.tolerance = std::max(rule.tolerance, wider->second);
        cuda().upload(rules_.at(name).get(), static_cast<const void*>(rules.data()),
                      rules.size() * sizeof rules[0]);
    }
}

std::vector<std::uint64_t> Verifier::copies_checksums() {
    for (const DeviceBuffer& buffer : workspace_.buffers()) {
        if (!buffer.written()) continue;
        harness_.checksum(buffer.initial.get(), buffer.plain_bytes());
        harness_.checksum(buffer.reference.get(), buffer.plain_bytes());
    }
    std::vector<std::uint64_t> sums;
    for (const Finding& finding : harness_.findings()) sums.push_back(finding.count);
    return sums;
}

void Verifier::queue_guard_checks() {
    for (const DeviceBuffer& buffer : workspace_.buffers()) buffer.memory.check_guards(harness_);
}

// A long overrun passes through the next buffer's first guard too, so an end is named before a start.
std::optional<std::string> Verifier::read_guard_checks(std::vector<Finding>::const_iterator& finding) const {
    std::optional<std::string> found;
    bool found_end = false;
    for (const DeviceBuffer& buffer : workspace_.buffers()) {
        const Finding& before = *finding++;
        const Finding& after = *finding++;
        if (found_end || (found && after.count == 0)) continue;
        found = buffer.memory.overrun(buffer.spec.name, before, after);
        found_end = after.count > 0 && before.count == 0;
    }
    return found;
}

std::optional<std::string> Verifier::overrun() {
    queue_guard_checks();
    const std::vector<Finding> findings = harness_.findings();
    auto finding = findings.begin();
    return read_guard_checks(finding);
}

// Gives where the buffer's contents are in the plain layout.
CUdeviceptr Verifier::queue_comparison(DeviceBuffer& buffer, bool only_written) {
    const Extent& extent = buffer.contents.extent();
    const CUdeviceptr got = workspace_.plain_view(buffer);
    harness_.compare({.got = as_pointer<unsigned char>(got),
                      .want = as_pointer<unsigned char>(buffer.reference.get()),
                      .unwritten = only_written ? as_pointer<unsigned char>(buffer.initial.get()) : nullptr,
                      .rules = as_pointer<warptune_compare::ByteRule>(rules_.at(buffer.spec.name).get()),
                      .size_bytes = extent.size_bytes(),
                      .pitch_bytes = extent.pitch_bytes,
                      .row_bytes = extent.row_bytes,
                      .element_bytes = static_cast<unsigned>(buffer.spec.element.size_bytes)});
    return got;
}

std::map<std::string, double> Verifier::deviations() {
    std::map<std::string, double> found;
    for (DeviceBuffer& buffer : workspace_.buffers()) {
        if (!buffer.written()) continue;
        queue_comparison(buffer, false);
        const Finding finding = harness_.findings().front();
        if (finding.any_difference) found[buffer.spec.name] = std::bit_cast<double>(finding.worst_bits);
    }
    return found;
}

bool Verifier::could_allow(const std::map<std::string, double>& deviations) const {
    return std::ranges::all_of(deviations, [&](const auto& output) {
        const auto& [name, deviation] = output;
        const double widest =
            std::ranges::max(learnt_rules_.at(name), {}, &warptune_compare::ByteRule::tolerance).tolerance;
        return deviation <= std::max(widest, loosened_.contains(name) ? loosened_.at(name) : 0);
    });
}

bool Verifier::same_records(const ListParts& parts) {
    warptune_compare::List got{}, want{};
    for (DeviceBuffer& buffer : workspace_.buffers()) {
        const auto record_bytes = parts.find(buffer.spec.name);
        if (record_bytes == parts.end() || !buffer.written()) continue;
        const auto part = [&](CUdeviceptr data) -> warptune_compare::List::Part {
            return {as_pointer<unsigned char>(data),
                    as_pointer<warptune_compare::ByteRule>(rules_.at(buffer.spec.name).get()),
                    buffer.plain_bytes(), static_cast<unsigned>(buffer.spec.element.size_bytes),
                    static_cast<unsigned>(record_bytes->second)};
        };
        add_part(got, part(workspace_.plain_view(buffer)));
        add_part(want, part(buffer.reference.get()));
    }
    harness_.hash_records(got);
    harness_.hash_records(want);
    const std::vector<Finding> hashes = harness_.findings();
    return hashes[0].count == hashes[1].count;
}

bool Verifier::is_list(const std::string& name) const {
    return variations_.contains(name) && variations_.at(name).record_bytes != 0;
}

Judgement Verifier::check_lists() {
    std::map<std::size_t, ListParts> lists;
    for (const auto& [name, variation] : variations_)
        if (is_list(name)) lists[variation.list][name] = variation.record_bytes;
    for (const auto& [number, parts] : lists)
        if (const std::string& name = parts.begin()->first; !same_records(parts))
            return {Status::mismatch,
                    fmt::format("'{}' holds other records than the original's, in any order", name), false,
                    copies_checksums() != copies_checksums_, name};
    return {};
}

Judgement Verifier::check_outputs(bool only_written) {
    queue_guard_checks();
    std::vector<std::pair<const DeviceBuffer*, CUdeviceptr>> outputs;
    for (DeviceBuffer& buffer : workspace_.buffers())
        if (buffer.written() && !is_list(buffer.spec.name))
            outputs.emplace_back(&buffer, queue_comparison(buffer, only_written));
    const std::vector<Finding> findings = harness_.findings();
    auto finding = findings.begin();
    if (const auto detail = read_guard_checks(finding)) return {Status::out_of_bounds, *detail, false, true};

    Judgement verdict;
    for (const auto& [buffer, got] : outputs) {
        const Finding& difference = *finding++;
        verdict.bit_identical = verdict.bit_identical && !difference.any_difference;
        if (difference.count == 0) continue;
        std::string detail = describe_mismatch(*buffer, got, ~difference.inverted_first);
        if (difference.count > 1) detail += fmt::format(" (and {} more)", difference.count - 1);
        // A wild write may have hit the reference itself.
        return {Status::mismatch, detail, false, copies_checksums() != copies_checksums_, buffer->spec.name};
    }
    const Judgement lists = only_written ? Judgement() : check_lists();
    return lists.status == Status::ok ? verdict : lists;
}

Judgement Verifier::check_inputs() {
    queue_guard_checks();
    for (const DeviceBuffer& buffer : workspace_.buffers())
        if (!buffer.written()) harness_.checksum(buffer.memory.data(), buffer.memory.size_bytes());
    const std::vector<Finding> findings = harness_.findings();
    auto finding = findings.begin();
    if (const auto detail = read_guard_checks(finding)) return {Status::out_of_bounds, *detail, false, true};
    for (const DeviceBuffer& buffer : workspace_.buffers())
        if (!buffer.written() && (finding++)->count != buffer.checksum)
            return {Status::mismatch,
                    fmt::format("changes '{}', which the original leaves alone", buffer.spec.name), false,
                    true};
    return {};
}

}  // namespace warptune
