#include "tuner/output/nvrtc_form.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/checks.hpp"
#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "core/steps.hpp"
#include "db/names.hpp"
#include "tuner/output/export.hpp"
#include "tuner/source/headers.hpp"
#include "tuner/source/nvcc_needs.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

using Json = nlohmann::ordered_json;

// With the text of the headers that stand in for the standard library's, each once.
std::string with_stand_ins(const std::string& source, std::set<std::string>& included, bool is_stand_in) {
    constexpr std::string_view opening = "#include <";
    std::istringstream lines(source);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (line == "#pragma once") continue;
        const std::string name =
            line.starts_with(opening) ? line.substr(opening.size(), line.find('>') - opening.size()) : "";
        const auto header = stand_in_headers().find(name);
        if (header == stand_in_headers().end()) {
            text += line + "\n";
            continue;
        }
        const std::string own =
            included.insert(name).second ? with_stand_ins(header->second, included, true) : "";
        if (is_stand_in || name == overloads_header)
            text += is_stand_in ? own : fmt::format("#ifdef __CUDACC_RTC__\n{}#endif\n", own);
        else
            text += fmt::format("#ifdef __CUDACC_RTC__\n{}#else\n{}\n#endif\n", own, line);
    }
    return text;
}

std::string source_for_nvrtc(const Plan& plan) {
    std::set<std::string> included;
    const bool needs_overloads =
        option_values(plan.options, all_on_device).empty() && may_need_overloads(plan.source);
    const std::string first = needs_overloads ? fmt::format("#include <{}>\n", overloads_header) : "";
    return with_stand_ins(first + plan.source, included, false);
}

void require_nvrtc(const Plan& plan, const std::string& name) {
    const std::string option = first_option(plan.options, OptionRole::needs_nvcc);
    const std::string why =
        !option.empty()
            ? "it is built with " + option
            : why_nvcc(extract(SourceFiles::of_text("the stored source", plan.source),
                               {.roots = {first_launch(plan.original).entry.name}, .arch = plan.arch}));
    if (!why.empty()) throw InputError(fmt::format("NVRTC cannot compile '{}', because {}", name, why));
}

Json entry_json(const Entry& entry) {
    return {{"name", entry.name}, {"symbol", entry.symbol}};
}

Json texts_of(const std::array<Expression, 3>& axes) {
    return Json::array({axes[0].text(), axes[1].text(), axes[2].text()});
}

Json texture_json(const TextureBinding& texture) {
    return {{"buffer", texture.buffer},
            {"texel_bytes", texture.texel_bytes},
            {"parts", texture.parts},
            {"part_texels", std::int64_t{1} << texture.shift}};
}

Json argument_json(const Binding& binding) {
    switch (binding.kind) {
        case Binding::Kind::computed:
            return {{"value", binding.value.text()}, {"type", enum_name(binding.scalar)}};
        case Binding::Kind::texture: return {{"textures", texture_json(binding.texture)}};
        case Binding::Kind::scratch: return {{"scratch", binding.scratch}};
        default: return {{"parameter", binding.parameter}};  // a wrapped pointer has the pointer's bytes
    }
}

Json step_json(const Step& step) {
    if (step.kind == Step::Kind::clear) return {{"kind", "clear"}, {"scratch", step.scratch}};
    Json out{{"kind", "launch"},
             {"kernel", step.entry.name},
             {"symbol", step.entry.symbol},
             {"grid", texts_of(step.launch.grid)},
             {"block", texts_of(step.launch.block)},
             {"shared_bytes", step.launch.shared_bytes.text()},
             {"arguments", Json::array()}};
    for (const Binding& binding : step.bindings) out["arguments"].push_back(argument_json(binding));
    if (step.carveout_percent) out["carveout_percent"] = *step.carveout_percent;
    return out;
}

// Null for those that a step itself says all about.
Json check_json(const Check& check) {
    Json out{{"kind", enum_name(check.kind)}};
    switch (check.kind) {
        case Check::Kind::condition: out["condition"] = check.condition.text(); break;
        case Check::Kind::known_length: out["buffer"] = check.buffer; break;
        case Check::Kind::aligned:
            out.update({{"buffer", check.buffer}, {"bytes", check.align_bytes}});
            break;
        case Check::Kind::same_start:
        case Check::Kind::apart: out.update({{"buffer", check.buffer}, {"other", check.other}}); break;
        default: return nullptr;
    }
    return out;
}

Json route_json(const Call& call, const Route& route) {
    Json out{{"label", route.label},
             {"checks", Json::array()},
             {"variables", Json::object()},
             {"scratch", Json::array()},
             {"steps", Json::array()}};
    for (const Check& check : checks_of(call, route))
        if (Json one = check_json(check); !one.is_null()) out["checks"].push_back(std::move(one));
    for (const auto& [name, variable] : route.symbols) out["variables"][name] = entry_json(variable);
    for (const ScratchBuffer& scratch : route.scratch) out["scratch"].push_back(scratch.size_bytes.text());
    for (const Step& step : route.steps) out["steps"].push_back(step_json(step));
    return out;
}

void describe_call(const Call& call, Json& out) {
    for (const char* key : {"parameters", "scalars", "buffers"}) out[key] = Json::array();
    for (const Parameter& parameter : call.parameters)
        out["parameters"].push_back({{"name", parameter.name},
                                     {"type", parameter.type.spelling},
                                     {"size_bytes", parameter.type.size_bytes}});
    for (const Setting& setting : call.settings)
        out["scalars"].push_back({{"name", setting.name},
                                  {"parameter", setting.parameter},
                                  {"offset_bytes", setting.offset_bytes},
                                  {"type", enum_name(setting.scalar)}});
    for (const Buffer& buffer : call.buffers)
        if (buffer.place != Buffer::Place::symbol)
            out["buffers"].push_back({{"name", buffer.name},
                                      {"parameter", buffer.parameter},
                                      {"offset_bytes", buffer.offset_bytes},
                                      {"lead_bytes", buffer.lead_bytes},
                                      {"element_bytes", buffer.element.size_bytes},
                                      {"pitched", buffer.place == Buffer::Place::pitched}});
}

}  // namespace

std::string export_nvrtc(const Answer& answer) {
    require_winner(answer);
    const Plan& plan = answer.winner.plan;
    require_nvrtc(plan, answer.run.subject.name);
    std::vector<std::string> options = options_for_nvrtc(plan.options);
    if (option_values(plan.options, all_on_device).empty()) options.emplace_back(all_on_device);
    if (option_values(plan.options, "--std").empty())
        options.emplace_back(answer.run.toolchain.nvrtc / 1000 == 10 ? "--std=c++14" : "--std=c++17");
    std::vector<std::string> warnings = plan.warnings;
    if (answer.stale) warnings.push_back("stale: " + *answer.stale);
    Json out{{"name", answer.run.subject.name},
             {"device", describe(answer.run.device)},
             {"arch", plan.arch},
             {"speedup", answer.winner.speedup.value},
             {"warnings", warnings},
             {"options", options}};
    describe_call(plan.call, out);
    for (const Route& route : plan.routes) out["routes"].push_back(route_json(plan.call, route));
    out["routes"].push_back(route_json(plan.call, plan.original));
    out["source"] = source_for_nvrtc(plan);
    return json_text(out, 2) + "\n";
}

}  // namespace warptune
