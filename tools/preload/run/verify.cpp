#include "tools/preload/run/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tools/preload/run/allocations.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/stream_launch.hpp"
#include "tuner/compare/source.hpp"

namespace warptune::run {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes fetch(cu::Address address, std::size_t size_bytes, cu::Stream stream) {
    Bytes bytes(size_bytes);
    cuda().queue_download(bytes.data(), address, size_bytes, stream);
    cuda().synchronize(stream);
    return bytes;
}

// Whole allocations, so that lengths and offsets stay as they are.
class Copies {
public:
    Copies() = default;
    Copies(const Copies&) = delete;
    Copies& operator=(const Copies&) = delete;
    ~Copies() {  // NOLINT(bugprone-exception-escape): the driver is open
        for (const Copy& copy : copies_) cuda().free.unchecked(copy.start);
        forget_allocations();
    }

    void add(library::Span original, cu::Stream stream) {
        if (moved(original.start) != original.start) return;
        cu::Address start = 0;
        cuda().allocate(&start, original.size_bytes);
        copies_.push_back({original, start});
        cuda().queue_copy(start, original.start, original.size_bytes, stream);
    }

    cu::Address moved(cu::Address address) const {
        for (const Copy& copy : copies_)
            if (address - copy.original.start < copy.original.size_bytes)
                return copy.start + (address - copy.original.start);
        return address;
    }

private:
    struct Copy {
        library::Span original;
        cu::Address start = 0;
    };
    std::vector<Copy> copies_;
};

// A variable that the kernel writes, or the whole elements of a buffer's allocation.
struct Written {
    const Buffer* buffer = nullptr;
    cu::Address original = 0;
    cu::Address winners = 0;
    std::size_t size_bytes = 0;
    Bytes before, want, got;
    std::vector<warptune_compare::ByteRule> rules;
};

void require_copyable(const Call& call) {
    const bool reaches_further = std::ranges::any_of(call.buffers, &Buffer::holds_pointers) ||
                                 std::ranges::any_of(call.regions, &Buffer::holds_pointers) ||
                                 !std::ranges::all_of(call.regions, &Buffer::read_only);
    if (reaches_further) throw std::runtime_error("it may write memory that its arguments do not point to");
}

cu::Address pointer_in(const std::vector<Bytes>& arguments, const Buffer& buffer) {
    cu::Address address = 0;
    std::memcpy(&address, &arguments[buffer.parameter][buffer.offset_bytes], sizeof address);
    return address;
}

// Points the arguments at the copies.
std::vector<Written> copy_outputs(const Call& call, std::vector<Bytes>& arguments, cu::Stream stream,
                                  Copies& copies) {
    std::vector<Written> outputs;
    for (const Buffer& buffer : call.buffers) {
        if (buffer.place == Buffer::Place::symbol || buffer.read_only) continue;
        const cu::Address pointer = pointer_in(arguments, buffer);
        if (pointer == 0) continue;
        const library::Span allocation = library::allocation_at(pointer);
        if (allocation.size_bytes == 0)
            throw std::runtime_error(
                fmt::format("'{}' lies in no memory that CUDA has allocated", buffer.name));
        copies.add(allocation, stream);
        const std::size_t element_bytes = std::max<std::size_t>(buffer.element.size_bytes, 1);
        const cu::Address first = pointer - (pointer - allocation.start) / element_bytes * element_bytes;
        outputs.push_back(
            {&buffer, first, copies.moved(first), allocation.start + allocation.size_bytes - first});
    }
    for (const Buffer& buffer : call.buffers) {
        if (buffer.place == Buffer::Place::symbol) continue;
        const cu::Address moved = copies.moved(pointer_in(arguments, buffer));
        std::memcpy(&arguments[buffer.parameter][buffer.offset_bytes], &moved, sizeof moved);
    }
    return outputs;
}

void learn_rules(const Plan& plan, Written& output) {
    const std::size_t element_bytes = std::max<std::size_t>(output.buffer->element.size_bytes, 1);
    const auto read = [&](std::size_t at, std::size_t count, unsigned char* before, unsigned char* after) {
        std::memcpy(before, &output.before[at], count);
        std::memcpy(after, &output.want[at], count);
    };
    output.size_bytes -= output.size_bytes % element_bytes;
    output.rules =
        warptune_compare::learn_rules(
            {element_bytes, 1, output.size_bytes / element_bytes, output.size_bytes,
             compared_fields(plan.call, *output.buffer, plan.variations, plan.rounding_tolerances), read})
            .bytes;
}

const Variation* list_variation(const Plan& plan, const Written& output) {
    const auto found = plan.variations.find(output.buffer->name);
    return found != plan.variations.end() && found->second.record_bytes > 0 ? &found->second : nullptr;
}

bool has_same_records(const Plan& plan, const std::vector<Written>& outputs, std::size_t number) {
    const auto sum = [&](const Bytes Written::*side) {
        warptune_compare::List list{};
        for (const Written& output : outputs)
            if (const Variation* variation = list_variation(plan, output);
                variation && variation->list == number && list.parts < warptune_compare::List::most_parts)
                warptune_compare::add_part(list,
                                           {(output.*side).data(), output.rules.data(), output.size_bytes,
                                            static_cast<unsigned>(output.rules.size()),
                                            static_cast<unsigned>(variation->record_bytes)});
        warptune_compare::Word total = 0;
        for (warptune_compare::Word record = 0; record < list.records; record++)
            total += warptune_compare::record_hash(list, record);
        return total;
    };
    return sum(&Written::got) == sum(&Written::want);
}

// Empty if there is none.
std::string difference(const Plan& plan, std::vector<Written>& outputs) {
    for (Written& output : outputs) learn_rules(plan, output);
    for (const Written& output : outputs) {
        if (output.got == output.want) continue;
        if (const Variation* variation = list_variation(plan, output)) {
            if (has_same_records(plan, outputs, variation->list)) continue;
            return fmt::format("'{}' holds other records", output.buffer->name);
        }
        warptune_compare::Differences found;
        warptune_compare::compare_range(
            {output.got.data(), output.want.data(), nullptr, output.rules.data(), output.size_bytes,
             output.size_bytes, output.size_bytes, static_cast<unsigned>(output.rules.size())},
            0, output.size_bytes, found);
        if (found.count > 0)
            return fmt::format("{} values of '{}' differ, the first in element {} of its memory", found.count,
                               output.buffer->name, found.first / output.rules.size());
    }
    return "";
}

}  // namespace

void verify(TunedKernel& tuned, hooks::NextLaunch next, const hooks::KernelLaunch& launch,
            const Choice& chosen, std::optional<int>& result) try {
    const Plan& plan = *chosen.plan;
    require_copyable(plan.call);
    std::vector<void*> unpacked;
    void** const given = arguments_of(launch, plan.call, unpacked);
    std::vector<Bytes> arguments;
    std::vector<void*> addresses;
    arguments.reserve(plan.call.parameters.size());
    for (const Parameter& parameter : plan.call.parameters) {
        const auto* bytes = static_cast<const unsigned char*>(given[arguments.size()]);
        addresses.push_back(arguments.emplace_back(bytes, bytes + parameter.type.size_bytes).data());
    }
    const library::BesideCapture beside;
    Copies copies;
    std::vector<Written> outputs = copy_outputs(plan.call, arguments, launch.stream, copies);

    hooks::KernelLaunch on_copies = launch;
    on_copies.arguments = addresses.data();
    on_copies.extra = nullptr;
    Choice choice(true);
    tuned.choose(on_copies, {}, choice);
    if (choice.route != chosen.route) throw std::runtime_error("copies of its buffers take another route");
    for (const VariablePair& pair : choice.variables)
        if (!pair.buffer->read_only)
            outputs.push_back({pair.buffer, pair.original, pair.copy, pair.size_bytes});
    for (Written& output : outputs) output.before = fetch(output.original, output.size_bytes, launch.stream);
    bool has_begun = false;
    queue_steps(on_copies, choice, has_begun);
    for (Written& output : outputs) output.got = fetch(output.winners, output.size_bytes, launch.stream);

    result = next(launch);
    check_cuda(*result, "the program's own launch");
    for (Written& output : outputs) output.want = fetch(output.original, output.size_bytes, launch.stream);
    const std::string differs = difference(plan, outputs);
    if (options().routes)
        tuned.count("original", differs.empty()
                                    ? fmt::format("verified: the {} route matched", choice.route->label)
                                    : "verified: the winner differed");
    if (differs.empty())
        say(fmt::format("{}: the {} route matches the original", tuned.name(), choice.route->label));
    else
        tuned.give_up(chosen, "its winner DIFFERS from the original: " + differs);
} catch (const std::exception& error) {
    say(fmt::format("{} cannot be verified: {}", tuned.name(), error.what()));
}

}  // namespace warptune::run
