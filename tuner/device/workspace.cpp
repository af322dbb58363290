#include "tuner/device/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/units.hpp"

namespace warptune {

Workspace::Workspace(Harness& harness, const BenchSetup& setup)
    : harness_(harness),
      setup_(setup),
      scope_(launcher_scope(setup.call, setup.call.sizes)),
      room_bytes_(std::min(harness.gpu().free_bytes() + Harness::staging_bytes(harness.gpu().info().device),
                           setup.max_memory_bytes.value_or(UINT64_MAX))),
      fills_(setup.fills.module->image) {
    auto fill_symbol = setup.fills.symbols.begin();
    std::vector<bool> surely_written;
    for (const Buffer* described : buffers_and_regions(setup.call)) {
        const Buffer& spec = *described;
        if (!spec.same_as.empty()) continue;
        // Far enough apart that no two buffers share a stretch of noise.
        const std::uint64_t seed = (2 * buffers_.size() + 1) << 48;
        Contents::Sources sources{.relocation = relocation_};
        if (!spec.fills.empty()) sources.fill = fills_.function(*fill_symbol++);
        if (spec.keeps_initialiser) {
            if (!initialisers_) initialisers_.emplace(setup.original.module->image);
            sources.initialiser = initialisers_->variable(setup.original.route.symbols.at(spec.name).symbol);
        }
        buffers_.push_back({spec,
                            Contents(harness, spec, setup.call.sizes, sources, seed,
                                     setup.role == BenchSetup::Role::second_call),
                            seed + (std::uint64_t{1} << 48)});
        surely_written.push_back(!spec.has_contents() && !spec.read_only);
    }
    require_room(surely_written);
    for (DeviceBuffer& owner : buffers_) {
        const Buffer& spec = owner.spec;
        owner.memory =
            GuardedMemory(harness, owner.plain_bytes(), spec.page_offset_bytes, owner.seed, spec.memory);
        if (spec.recorded_address != 0)
            relocation_.add(spec.recorded_address, owner.plain_bytes(), owner.memory.data());
    }
    textures_ = Textures(setup.call, [&](const std::string& name) { return buffer(name).memory.data(); });
    for (const Buffer& spec : setup.call.buffers)
        if (spec.place == Buffer::Place::pitched)
            scope_[spec.name + ".pitch"] =
                static_cast<std::int64_t>(buffer(spec.name).contents.extent().pitch_bytes);
    fill_all();
}

void Workspace::require_room(const std::vector<bool>& written) const {
    std::uint64_t needed_bytes = Harness::staging_bytes(harness_.gpu().info().device);
    std::string items = fmt::format("{} to flush the cache", bytes_text(needed_bytes));
    for (std::size_t k = 0; k < buffers_.size(); k++) {
        needed_bytes += buffers_[k].plain_bytes() * (written[k] ? 3 : 1) + 2 * guard_bytes;
        items += fmt::format(", {}{} for '{}'", written[k] ? "3 x " : "",
                             bytes_text(buffers_[k].plain_bytes()), buffers_[k].spec.name);
    }
    if (needed_bytes <= room_bytes_) return;
    throw InputError(fmt::format(
        "the problem needs {} of device memory, and {} {}: {} (a written buffer is kept as it began and as "
        "the original left it too). Use smaller sizes",
        bytes_text(needed_bytes),
        room_bytes_ == setup_.max_memory_bytes ? "--max-memory allows" : "the device has free",
        bytes_text(room_bytes_), items));
}

std::uint64_t Workspace::used_bytes() const {
    std::uint64_t total = Harness::staging_bytes(harness_.gpu().info().device);
    for (const DeviceBuffer& owner : buffers_) {
        const int copies = 2 * owner.written() + (owner.converted_back.get() != 0);
        total += owner.memory.size_bytes() + 2 * guard_bytes + copies * owner.plain_bytes();
    }
    return total;
}

bool Workspace::has_room_for(std::uint64_t more_bytes) const {
    return used_bytes() + more_bytes <= room_bytes_ &&
           more_bytes + more_bytes / 8 <= harness_.gpu().free_bytes();
}

const DeviceBuffer& Workspace::buffer(const std::string& name) const {
    const auto own =
        std::ranges::find_if(buffers_, [&](const DeviceBuffer& other) { return other.spec.name == name; });
    return own != buffers_.end() ? *own : buffer(buffer_named(setup_.call, name).same_as);
}

Scope Workspace::scope_of(const Call& call) const {
    if (&call == &setup_.call) return scope_;
    Scope scope = launcher_scope(call, call.sizes);
    for (const Buffer& spec : call.buffers)
        if (spec.place == Buffer::Place::pitched)
            scope[spec.name + ".pitch"] = scope_.at(spec.name + ".pitch");
    return scope;
}

void Workspace::change_guards() {
    for (DeviceBuffer& owner : buffers_) owner.memory.change_guards(harness_);
}

void Workspace::fill_all() {
    for (DeviceBuffer& owner : buffers_) {
        owner.memory.write_guards(harness_);
        owner.contents.write_plain(owner.memory.data());
        harness_.checksum(owner.memory.data(), owner.memory.size_bytes());
    }
    const std::vector<Finding> sums = harness_.findings();
    for (std::size_t k = 0; k < buffers_.size(); k++) buffers_[k].checksum = sums[k].count;
}

std::vector<std::string> Workspace::keep_reference() {
    for (const DeviceBuffer& owner : buffers_)
        harness_.checksum(owner.memory.data(), owner.memory.size_bytes());
    std::vector<bool> written;
    for (const Finding& sum : harness_.findings())
        written.push_back(sum.count != buffers_[written.size()].checksum);
    require_room(written);

    std::vector<std::string> names;
    for (std::size_t k = 0; k < buffers_.size(); k++) {
        if (!written[k]) continue;
        DeviceBuffer& owner = buffers_[k];
        owner.reference = allocate(owner.plain_bytes());
        owner.initial = allocate(owner.plain_bytes());
        owner.contents.write_plain(owner.initial.get());
        names.push_back(owner.spec.name);
    }
    renew_reference();
    return names;
}

void Workspace::renew_reference() {
    for (const DeviceBuffer& owner : buffers_)
        if (owner.written())
            cuda().queue_copy(owner.reference.get(), owner.memory.data(), owner.plain_bytes(),
                              harness_.gpu().stream());
}

void Workspace::use_layouts(const std::vector<CompiledLayout>& layouts) {
    for (DeviceBuffer& owner : buffers_) {
        const auto wanted = std::ranges::find_if(layouts, [&](const CompiledLayout& compiled) {
            return compiled.layout.buffer == owner.spec.name;
        });
        const CompiledLayout* layout = wanted == layouts.end() ? nullptr : &*wanted;
        if ((layout ? layout->id : "") != (owner.conversion ? owner.conversion->id : ""))
            change_layout(owner, layout);
    }
}

// In place: a board with room for one copy of a table can still try its other layouts.
void Workspace::change_layout(DeviceBuffer& owner, const CompiledLayout* layout) {
    harness_.gpu().synchronize();
    auto conversion = layout ? std::make_unique<Converter>(harness_.gpu(), *layout, scope_) : nullptr;
    const std::size_t size_bytes = conversion ? conversion->relaid_bytes : owner.plain_bytes();
    const bool needs_copy = conversion && owner.written() && !owner.converted_back.get();
    const std::uint64_t more_bytes =
        size_bytes - std::min(size_bytes, owner.memory.size_bytes()) + (needs_copy ? owner.plain_bytes() : 0);
    if (more_bytes > 0 && !has_room_for(more_bytes))
        throw NoRoom(fmt::format("device memory: the layout of '{}' needs {} more, and {} of {} is in use",
                                 owner.spec.name, bytes_text(more_bytes), bytes_text(used_bytes()),
                                 bytes_text(room_bytes_)));

    if (!owner.spec.file.empty() && !owner.written() && size_bytes == owner.plain_bytes() &&
        size_bytes == owner.memory.size_bytes() && has_room_for(size_bytes))
        return convert_on_device(owner, std::move(conversion));

    if (needs_copy) owner.converted_back = allocate(owner.plain_bytes());
    if (size_bytes != owner.memory.size_bytes()) {
        owner.memory = {};
        owner.memory =
            GuardedMemory(harness_, size_bytes, owner.spec.page_offset_bytes, owner.seed, owner.spec.memory);
        wait_after_freeing(size_bytes);
    }
    owner.conversion = std::move(conversion);
    if (owner.written()) return restore(owner);
    if (owner.conversion)
        owner.contents.write_relaid(owner.memory.data(), *owner.conversion);
    else
        owner.contents.write_plain(owner.memory.data());
    note_checksum(owner);
}

// Far quicker than reading a large file again. The second copy lasts only as long as this does.
void Workspace::convert_on_device(DeviceBuffer& owner, std::unique_ptr<Converter> conversion) {
    DeviceMemory plain = allocate(owner.plain_bytes());
    const CUdeviceptr data = owner.memory.data();
    if (owner.conversion)
        owner.conversion->to_plain(data, plain.get());
    else
        cuda().queue_copy(plain.get(), data, owner.plain_bytes(), harness_.gpu().stream());
    if (conversion)
        conversion->to_relaid(plain.get(), data, 0, conversion->rows);
    else
        cuda().queue_copy(data, plain.get(), owner.plain_bytes(), harness_.gpu().stream());
    note_checksum(owner);
    owner.conversion = std::move(conversion);
    plain = {};
    wait_after_freeing(owner.plain_bytes());
}

void Workspace::note_checksum(DeviceBuffer& owner) {
    harness_.checksum(owner.memory.data(), owner.memory.size_bytes());
    owner.checksum = harness_.findings().front().count;
}

void Workspace::restore(const DeviceBuffer& owner) const {
    if (owner.conversion)
        owner.conversion->to_relaid(owner.initial.get(), owner.memory.data(), 0, owner.conversion->rows);
    else
        cuda().queue_copy(owner.memory.data(), owner.initial.get(), owner.plain_bytes(),
                          harness_.gpu().stream());
}

void Workspace::reset() {
    for (const DeviceBuffer& owner : buffers_)
        if (owner.written()) restore(owner);
}

void Workspace::reset_inputs() {
    for (const DeviceBuffer& owner : buffers_)
        if (owner.written() && (owner.spec.has_contents() || owner.spec.keeps_initialiser)) restore(owner);
}

CUdeviceptr Workspace::plain_view(DeviceBuffer& owner) {
    if (!owner.conversion) return owner.memory.data();
    owner.conversion->to_plain(owner.memory.data(), owner.converted_back.get());
    return owner.converted_back.get();
}

}  // namespace warptune
