// Each record's members by their JSON keys, listed once for both writing and reading.
// The keys are part of the file format: add to them, but rename none.
#pragma once

#include <concepts>
#include <string>
#include <type_traits>

#include "db/records.hpp"

namespace warptune::json_members {

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// A call's newer members are written only where they are set, since its JSON is hashed to find stored
// results.
template <class Reference>
constexpr bool is_read = !std::is_const_v<std::remove_reference_t<Reference>>;

void members(Is<Estimate> auto& r, auto& visit) {
    visit("value", r.value)("low", r.low)("high", r.high);
}

void members(Is<Field> auto& r, auto& visit) {
    visit("path", r.path)("scalar", r.scalar)("offset_bytes", r.offset_bytes)("count", r.count);
}

void members(Is<Type> auto& r, auto& visit) {
    visit("spelling", r.spelling)("size_bytes", r.size_bytes)("align_bytes", r.align_bytes);
    visit("fields", r.fields);
}

void members(Is<Parameter> auto& r, auto& visit) {
    visit("name", r.name)("type", r.type);
}

void members(Is<Setting> auto& r, auto& visit) {
    visit("name", r.name)("parameter", r.parameter)("offset_bytes", r.offset_bytes)("scalar", r.scalar);
    visit("value", r.value);
    if (is_read<decltype(r)> || r.varies) visit("varies", r.varies);
}

void members(Is<Buffer> auto& r, auto& visit) {
    visit("name", r.name)("place", r.place)("parameter", r.parameter)("offset_bytes", r.offset_bytes);
    visit("element", r.element)("shape", r.shape)("fills", r.fills).bytes("file", r.file);
    visit("file_offset_bytes", r.file_offset_bytes)("same_as", r.same_as)("read_only", r.read_only);
    constexpr bool is_reading = is_read<decltype(r)>;
    if (is_reading || r.lead_bytes != 0) visit("lead_bytes", r.lead_bytes);
    if (is_reading || r.page_offset_bytes != 0) visit("page_offset_bytes", r.page_offset_bytes);
    if (is_reading || r.keeps_initialiser) visit("keeps_initialiser", r.keeps_initialiser);
    if (is_reading || r.memory != Buffer::Memory::device) visit("memory", r.memory);
    if (is_reading || r.recorded_address != 0) visit("recorded_address", r.recorded_address);
    if (is_reading || r.holds_pointers) visit("holds_pointers", r.holds_pointers);
    if (!is_reading && r.expected_file.empty()) return;
    visit.bytes("expected_file", r.expected_file);
    visit.bytes("expected_from_file", r.expected_from_file);
}

void members(Is<TextureObject> auto& r, auto& visit) {
    visit("name", r.name)("kind", r.kind)("parameter", r.parameter)("offset_bytes", r.offset_bytes);
    visit("data", r.data)("lead_bytes", r.lead_bytes)("format", r.format)("channels", r.channels);
    visit("extent", r.extent)("pitch_bytes", r.pitch_bytes)("is_layered", r.is_layered);
    visit("filters_linearly", r.filters_linearly)("border", r.border)("srgb", r.srgb);
    visit("address_x", r.addressing[0])("address_y", r.addressing[1])("address_z", r.addressing[2]);
    visit("normalized_coordinates", r.normalized_coordinates)("normalized_values", r.normalized_values);
}

void members(Is<Launch> auto& r, auto& visit) {
    visit("grid", r.grid)("block", r.block)("shared_bytes", r.shared_bytes);
}

void members(Is<Call> auto& r, auto& visit) {
    visit("kernel", r.kernel)("sizes", r.sizes)("parameters", r.parameters)("settings", r.settings);
    visit("buffers", r.buffers)("launch", r.launch)("built_in_sizes", r.built_in_sizes)(
        "data_seed", r.data_seed)("tolerance", r.tolerance);
    if (is_read<decltype(r)> || !r.textures.empty()) visit("textures", r.textures);
    if (is_read<decltype(r)> || !r.regions.empty()) visit("regions", r.regions);
}

void members(Is<TextureBinding> auto& r, auto& visit) {
    visit("buffer", r.buffer)("texel_bytes", r.texel_bytes)("parts", r.parts)("shift", r.shift);
}

void members(Is<Binding> auto& r, auto& visit) {
    visit("kind", r.kind)("parameter", r.parameter)("scalar", r.scalar)("value", r.value);
    visit("texture", r.texture);
    if (r.kind == Binding::Kind::scratch) visit("scratch", r.scratch);
}

void members(Is<Entry> auto& r, auto& visit) {
    visit("name", r.name)("symbol", r.symbol);
}

void members(Is<ScratchBuffer> auto& r, auto& visit) {
    visit("name", r.name)("size_bytes", r.size_bytes);
}

void members(Is<Step> auto& r, auto& visit) {
    visit("kind", r.kind);
    if (r.kind == Step::Kind::clear)
        visit("scratch", r.scratch);
    else
        visit("entry", r.entry)("launch", r.launch)("bindings", r.bindings)("carveout_percent",
                                                                            r.carveout_percent);
}

// Those that follow from a route's steps are not stored.
void members(Is<Check> auto& r, auto& visit) {
    visit("kind", r.kind);
    if (r.kind == Check::Kind::condition)
        visit("condition", r.condition)("fixes", r.fixes);
    else
        visit("buffer", r.buffer)("other", r.other)("align_bytes", r.align_bytes);
}

// A stored route has more keys: see db/stored_plan.hpp.
void members(Is<Route> auto& r, auto& visit) {
    visit("label", r.label)("config", r.config)("steps", r.steps)("scratch", r.scratch);
    visit("symbols", r.symbols)("checks", r.checks);
    visit("time_us", r.time_us)("speedup", r.speedup);
}

void members(Is<Variation> auto& r, auto& visit) {
    visit("tolerance", r.tolerance)("record_bytes", r.record_bytes)("list", r.list);
}

void members(Is<KnobCredit> auto& r, auto& visit) {
    visit("knob", r.knob)("slowdown", r.slowdown)("with", r.with);
}

void members(Is<Layout> auto& r, auto& visit) {
    visit("name", r.name)("buffer", r.buffer)("unit_bytes", r.unit_bytes)("rows", r.rows);
    visit("columns", r.columns)("length", r.length)("arguments", r.arguments);
    visit("index_function", r.index_function)("to_relaid", r.to_relaid)("to_plain", r.to_plain);
}

void members(Is<Plan> auto& r, auto& visit) {
    visit("call", r.call)("routes", r.routes)("layouts", r.layouts)("original", r.original);
    visit("lengths", r.lengths)("needs", r.needs)("reorders_sums", r.reorders_sums)("source", r.source);
    visit("options", r.options)("arch", r.arch)("ptx", r.ptx).bytes("cubin", r.cubin);
    visit("fill_source", r.fill_source)("variations", r.variations)("races", r.races)("warnings", r.warnings);
    visit("captured_lengths", r.captured_lengths)("narrows_doubles", r.narrows_doubles);
    visit("rounding_tolerances", r.rounding_tolerances)("credits", r.credits);
    visit("program_symbol", r.program_symbol)("program_code", r.program_code);
}

void members(Is<Energy> auto& r, auto& visit) {
    visit("joules", r.joules)("original_joules", r.original_joules)("gain", r.gain)("meter", r.meter);
}

void members(Is<Device> auto& r, auto& visit) {
    visit("name", r.name)("arch", r.arch)("multiprocessors", r.multiprocessors);
    visit("memory_bytes", r.memory_bytes)("l2_bytes", r.l2_bytes)("replayed", r.replayed);
}

void members(Is<Toolchain> auto& r, auto& visit) {
    visit("driver", r.driver)("nvrtc", r.nvrtc)("power_mode", r.power_mode);
}

void members(Is<Measurement> auto& r, auto& visit) {
    visit("config", r.config)("status", r.status)("detail", r.detail)("time_us", r.time_us);
    visit("samples", r.samples)("relaid", r.relaid)("bit_identical", r.bit_identical);
    visit("registers", r.registers)("shared_bytes", r.shared_bytes)("local_bytes", r.local_bytes);
    visit("code_hash", r.code_hash)("found_at_s", r.found_at_s)("buffer", r.buffer);
    visit("is_transient", r.is_transient)("timeout_s", r.timeout_s)("other_gpu", r.other_gpu);
    visit("rounding_tolerances", r.rounding_tolerances);
}

}  // namespace warptune::json_members
