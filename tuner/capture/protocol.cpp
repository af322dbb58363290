#include "tuner/capture/protocol.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/json_text.hpp"
#include "tuner/capture/compilation.hpp"

namespace warptune::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, grid, block, shared_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChosenLaunch, number, shape)

}  // namespace warptune::capture

template <>
struct nlohmann::adl_serializer<std::optional<warptune::capture::ChosenLaunch>> {
    using Launch = warptune::capture::ChosenLaunch;

    static void to_json(json& tree, const std::optional<Launch>& launch) {
        tree = launch ? json(*launch) : json();
    }
    static void from_json(const json& tree, std::optional<Launch>& launch) {
        launch = tree.is_null() ? std::nullopt : std::optional(tree.get<Launch>());
    }
};

namespace warptune::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedPointer, name, parameter, offset_bytes, is_used, is_written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedObject, name, parameter, offset_bytes, is_surface, is_certain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedVariable, name, symbol, is_written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WantedKernel, declaration, symbol, code, parameter_bytes, parameter_aligns,
                                   pointers, objects, variables, has_stored_pointers, writes_through_them,
                                   launches, watched_launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, purpose, kernels, most_bytes, stop_when_recorded, limit_s,
                                   most_launches)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contents, before, after, holds_pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocation, address, size_bytes, on_host, is_managed, is_argument,
                                   contents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CapturedArray, handle, size_bytes, contents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CapturedObject, name, is_surface, kind, memory, offset_bytes, format,
                                   channels, extent, pitch_bytes, is_layered, filter, addressing, border_bits,
                                   normalized_coordinates, normalized_values, srgb)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CapturedLaunch, device, shape, arguments, allocations, arrays, objects,
                                   variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TakenLaunch, kernel, launch, symbol, code, refusal, captured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelTime, launches, total_ns, shortest_ns, longest_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchGroup, shape, time, typical, other, buffer_bytes, is_warm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SurveyedKernel, symbol, code, binary, launches, time, groups,
                                   knows_parameters, changed_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedKernel, symbol, code, launches, replaced_launches, total_ns,
                                   routed_launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, failure, clock, device, was_stopped, untimed, kernels, timed,
                                   pauses_ns, host_ns, elsewhere_ns, taken)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compilation, source, headers, options, folder, codes)

std::string content_name(std::uint64_t high, std::uint64_t low) {
    return fmt::format("{:016x}{:016x}", high, low);
}

std::string to_text(const Request& request) {
    return json_text<nlohmann::json>(request);
}

std::string to_text(const Report& report) {
    const std::string text = json_text<nlohmann::json>(report);
    return hash_text(text) + '\n' + text;
}

std::string to_text(const Compilation& compilation) {
    return json_text<nlohmann::json>(compilation);
}

Compilation read_compilation(const std::string& text) {
    return nlohmann::json::parse(text).get<Compilation>();
}

Request read_request(const std::string& text) {
    return nlohmann::json::parse(text).get<Request>();
}

Report read_report(const std::string& text) {
    const std::string_view rest = std::string_view(text).substr(text.find('\n') + 1);
    if (!text.starts_with(hash_text(rest) + '\n')) throw std::runtime_error("it does not match its checksum");
    return nlohmann::json::parse(rest).get<Report>();
}

}  // namespace warptune::capture
