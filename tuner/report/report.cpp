#include "tuner/report/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/caveats.hpp"
#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "kernel_templates/embedded.hpp"
#include "tuner/output/export.hpp"
#include "tuner/report/variants_json.hpp"

namespace warptune {

std::span<const EmbeddedFile> report_files();

namespace {

// Pairs of texts: JavaScript would round a 64-bit integer, and give a key such as __proto__ a meaning.
nlohmann::json scope_pairs(const Scope& scope) {
    nlohmann::json pairs = nlohmann::json::array();
    for (const auto& [name, value] : scope) pairs.push_back(nlohmann::json::array({name, value.text()}));
    return pairs;
}

const char* origin_of_times(const Device& device) {
    if (is_simulated(device)) return "simulated";
    return device.replayed ? "replayed" : "measured";
}

nlohmann::json exported_json(const Answer& answer) {
    const std::string file = answer.winner.kind == WinnerKind::relaid ? "relaid.cu" : "tuned.cu";
    try {
        return {{"file", file}, {"source", export_source(answer, file)}};
    } catch (const InputError& error) {
        return {{"file", file}, {"refusal", error.what()}};
    }
}

nlohmann::json reported_winner(const Winner& winner, const ReportedSubject& subject) {
    nlohmann::json out{{"kind", enum_name(winner.kind)},         {"config", scope_pairs(winner.config)},
                       {"is_original", winner.is_original},      {"time_us", winner.time_us},
                       {"original_us", winner.original_time_us}, {"speedup", winner.speedup},
                       {"bit_identical", winner.bit_identical},  {"reorders_sums", winner.plan.reorders_sums},
                       {"moved_bytes", winner.moved_bytes},      {"copy_gb_per_s", winner.copy_gb_per_s}};
    out["narrows_doubles"] = winner.plan.narrows_doubles;
    if (winner.objective == Objective::energy) out["kind"] = "energy";
    if (winner.energy) out["energy"] = *winner.energy;
    out["credits"] = winner.plan.credits;
    out["caveats"] = variation_texts(winner.plan);
    if (const std::string scalars = other_scalars_text(winner.plan); !scalars.empty())
        out["caveats"].push_back(scalars);
    out["warnings"] = winner.plan.warnings;
    for (const Layout& layout : winner.plan.layouts) out["relaid_buffers"].push_back(layout.buffer);
    if (winner.conversion_us) out["conversion_us"] = *winner.conversion_us;
    for (const Winner& other : subject.entry.winners)
        if (const auto launches = break_even_launches(winner, other.time_us.value);
            launches && other.kind == WinnerKind::drop_in)
            out["break_even_launches"] = *launches;

    const auto measured = std::ranges::find(subject.measurements, winner.config, &Measurement::config);
    if (measured != subject.measurements.end()) out["row"] = measured - subject.measurements.begin();
    for (const Answer& answer : subject.answers) {
        if (answer.winner.kind != winner.kind || answer.winner.objective != winner.objective) continue;
        out.update({{"grid", answer.geometry.grid},
                    {"block", answer.geometry.block},
                    {"code", exported_json(answer)}});
    }
    return out;
}

nlohmann::json subject_json(ReportedSubject subject) {
    const Run& run = subject.entry.run;
    nlohmann::json out{{"name", run.subject.name},
                       {"sizes", scope_pairs(run.subject.sizes)},
                       {"input", run.subject.input},
                       {"cache", to_string(run.subject.cache)},
                       {"device", run.device},
                       {"origin", origin_of_times(run.device)},
                       {"driver", version_text(run.toolchain.driver)},
                       {"nvrtc", version_text(run.toolchain.nvrtc)},
                       {"power_mode", run.toolchain.power_mode},
                       {"started", utc_text(run.started_at_ms)},
                       {"winners", nlohmann::json::array()}};
    for (const Winner& winner : subject.entry.winners)
        out["winners"].push_back(reported_winner(winner, subject));
    if (const auto& winner = subject.entry.energy_winner)
        out["winners"].push_back(reported_winner(*winner, subject));
    if (subject.explanation) out["explanation"] = *subject.explanation;
    if (!subject.answers.empty() && subject.answers[0].stale) out["stale"] = *subject.answers[0].stale;
    out.update(variants_json(std::move(subject.measurements)));
    return out;
}

// Whatever could end or disturb a <script> element begins with '<', which JSON has only in strings.
std::string script_text(const nlohmann::json& value) {
    std::string text;
    for (const char c : json_text(value)) text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
    return text;
}

void fill_in(std::string& page, std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
}

}  // namespace

void Report::add(ReportedSubject subject) {
    if (!subjects_json_.empty()) subjects_json_ += ",\n";
    subjects_json_ += script_text(subject_json(std::move(subject)));
}

void Report::open_on(const program::ProgramResult& result) {
    nlohmann::json out{{"command", result.command},
                       {"device", result.device},
                       {"origin", origin_of_times(result.device)},
                       {"total", times_json(result.total)},
                       {"host", times_json(result.host)},
                       {"runs", result.timed_runs},
                       {"cut_short", result.was_cut_short},
                       {"warnings", result.warnings},
                       {"kernels", nlohmann::json::array()}};
    out.update(timers_json(result.own));
    for (const program::KernelResult& kernel : result.kernels)
        out["kernels"].push_back({{"name", kernel.name},
                                  {"kernel", kernel.kernel},
                                  {"share", kernel.share},
                                  {"times", times_json(kernel.in_program)},
                                  {"replaced", kernel.is_replaced},
                                  {"cause", program::main_cause(kernel)},
                                  {"why_as_built", program::why_as_built(kernel)}});
    program_json_ = script_text(out);
}

std::string Report::page() const {
    std::string script;
    for (const EmbeddedFile& file : report_files())
        if (file.name.ends_with(".js")) script.append(file.text).append("\n");
    std::string page(*find_embedded(report_files(), "page/page.html"));
    fill_in(page, "@VERSION@", WARPTUNE_VERSION);
    fill_in(page, "@STYLE@", *find_embedded(report_files(), "page/style.css"));
    fill_in(page, "@SCRIPT@", script);
    // Last, and the later one first, since users' text may hold any of the marks.
    fill_in(page, "@PROGRAM@", program_json_);
    fill_in(page, "@SUBJECTS@", subjects_json_);
    return page;
}

}  // namespace warptune
