#include "tools/preload/record/snapshot.hpp"

#include <fmt/format.h>

#include "core/driver.hpp"
#include "tools/preload/record/texture_objects.hpp"

namespace warptune::record {
namespace {

constexpr std::size_t most_allocations = 1 << 16;

void refuse_unusual(const hooks::KernelLaunch& launch) {
    if (launch.is_cooperative) throw std::runtime_error("a cooperative launch cannot be replayed");
    for (const auto& [id, value] : launch.attributes)
        if (id == cu::LaunchAttribute::cluster_size && value[0] * value[1] * value[2] > 1)
            throw std::runtime_error("a launch that sets a cluster size cannot be replayed");
}

}  // namespace

Snapshot::Snapshot(const capture::WantedKernel& wanted, const hooks::KernelLaunch& launch,
                   ContentStore& store)
    : wanted_(wanted), store_(store), captured_{.shape = shape_of(launch)} {
    refuse_unusual(launch);
    const ParameterPlaces places = places_from_source(wanted);
    const std::optional<ParameterPlaces> built = places_from_driver(*launch.kernel);
    if (built &&
        !std::ranges::equal(*built, places, {}, &ParameterPlace::size_bytes, &ParameterPlace::size_bytes))
        throw std::runtime_error(
            "its parameters have other sizes in the program; build that from this source, with the same -D");
    if (!read_arguments(launch, places, captured_.arguments))
        throw std::runtime_error("the program launches it with no arguments");
    cuda().context_device.unchecked(&captured_.device);
    check_cuda(cuda().synchronize_context.unchecked(), "the program's earlier work");
    find_arguments_memory();
    find_objects();
    if (wanted.has_stored_pointers) filter_.emplace(captured_.allocations);
    keep_variables(*launch.kernel);
    keep_allocations();
    for (capture::CapturedArray& array : captured_.arrays) array.contents.before = keep_array(array);
}

std::size_t Snapshot::add_allocation(const AddressRange& range) {
    const auto [at, is_new] = index_by_address_.try_emplace(range.address, captured_.allocations.size());
    if (is_new && captured_.allocations.size() == most_allocations)
        throw std::runtime_error(
            fmt::format("the pointers in its buffers lead to over {} allocations", most_allocations));
    if (is_new) captured_.allocations.push_back(describe_allocation(range));
    return at->second;
}

void Snapshot::find_arguments_memory() {
    for (const capture::WantedPointer& pointer : wanted_.pointers) {
        const std::uint64_t address = word_of(captured_, pointer);
        if (!pointer.is_used || address == 0) continue;
        std::optional<AddressRange> found = finder_.find(address);
        if (!found) found = finder_.find(address - 1);  // a pointer to the end
        if (!found)
            throw std::runtime_error(fmt::format(
                "'{}' is {:#x}, which lies in no memory that CUDA has allocated", pointer.name, address));
        const std::size_t index = add_allocation(*found);
        captured_.allocations[index].is_argument = true;
        if (pointer.is_written) written_allocations_.insert(index);
    }
}

void Snapshot::find_objects() {
    for (const capture::WantedObject& wanted : wanted_.objects) {
        const std::uint64_t handle = word_of(captured_, wanted);
        if (handle == 0 ||
            std::ranges::count(captured_.objects, wanted.name, &capture::CapturedObject::name) > 0)
            continue;
        std::optional<ObjectFacts> facts = describe_object(wanted, handle);
        if (!facts && wanted.is_certain)
            throw std::runtime_error(fmt::format("'{}' is {}, which is no {} object", wanted.name, handle,
                                                 wanted.is_surface ? "surface" : "texture"));
        if (!facts) continue;
        capture::CapturedObject& object = captured_.objects.emplace_back(std::move(facts->object));
        if (object.kind == "array") {
            std::vector<capture::CapturedArray>& arrays = captured_.arrays;
            auto known = std::ranges::find(arrays, facts->data, &capture::CapturedArray::handle);
            if (known == arrays.end()) known = arrays.insert(known, {.handle = facts->data});
            object.memory = static_cast<std::size_t>(known - arrays.begin());
            if (object.is_surface) written_arrays_.insert(object.memory);
            continue;
        }
        const std::optional<AddressRange> found = finder_.find(facts->data);
        if (!found)
            throw std::runtime_error(
                fmt::format("the texels of '{}' lie in no memory that CUDA has allocated", wanted.name));
        object.memory = add_allocation(*found);
        object.offset_bytes = facts->data - found->address;
    }
}

std::string Snapshot::keep_memory(const AddressRange& range, bool is_before, bool& holds_pointers) {
    const auto read = [&](std::uint64_t offset_bytes, std::span<char> piece) {
        check_cuda(cuda().download.unchecked(piece.data(), range.address + offset_bytes, piece.size()),
                   "reading device memory");
    };
    const auto seek_pointers = [&](std::span<const char> piece) {
        for (std::size_t at = 0; filter_ && at + sizeof(std::uint64_t) <= piece.size();
             at += sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, piece.data() + at, sizeof word);
            const std::optional<AddressRange> found =
                filter_->passes(word) ? finder_.find(word) : std::nullopt;
            if (!found) continue;
            holds_pointers = true;
            if (!is_before) return;
            const std::size_t index = add_allocation(*found);
            if (wanted_.writes_through_them) written_allocations_.insert(index);
        }
    };
    return store_.keep(range.size_bytes, read, seek_pointers);
}

void Snapshot::keep_variables(const hooks::Kernel& kernel) {
    for (const capture::WantedVariable& wanted : wanted_.variables) {
        const std::optional<hooks::DeviceVariable> variable = kernel.variable(wanted.name);
        if (!variable) continue;
        const AddressRange range{variable->address, variable->size_bytes};
        capture::Contents& contents = captured_.variables[wanted.name];
        contents.before = keep_memory(range, true, contents.holds_pointers);
        if (wanted.is_written) written_variables_[wanted.name] = range;
    }
}

void Snapshot::keep_allocations() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t index = 0; index < captured_.allocations.size(); index++) {
        capture::Allocation one = captured_.allocations[index];
        one.contents.before = keep_memory({one.address, one.size_bytes}, true, one.contents.holds_pointers);
        captured_.allocations[index] = std::move(one);
    }
}

std::string Snapshot::keep_array(capture::CapturedArray& array) {
    const std::vector<char> bytes = read_array(array.handle);
    array.size_bytes = bytes.size();
    return store_.keep(bytes.size(), [&](std::uint64_t offset_bytes, std::span<char> piece) {
        std::memcpy(piece.data(), bytes.data() + offset_bytes, piece.size());
    });
}

capture::CapturedLaunch Snapshot::finish() {
    check_cuda(cuda().synchronize_context.unchecked(), "the program's own launch");
    for (const std::size_t index : written_allocations_) {
        capture::Allocation& one = captured_.allocations[index];
        one.contents.after = keep_memory({one.address, one.size_bytes}, false, one.contents.holds_pointers);
    }
    for (const std::size_t index : written_arrays_)
        captured_.arrays[index].contents.after = keep_array(captured_.arrays[index]);
    for (const auto& [name, range] : written_variables_) {
        capture::Contents& contents = captured_.variables[name];
        contents.after = keep_memory(range, false, contents.holds_pointers);
    }
    return std::move(captured_);
}

}  // namespace warptune::record
