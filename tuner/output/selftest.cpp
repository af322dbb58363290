#include "tuner/output/selftest.hpp"

#include <fmt/format.h>

#include "core/sizes.hpp"
#include "db/names.hpp"
#include "db/stored_paths.hpp"
#include "tuner/compare/source.hpp"

namespace warptune {
namespace {

// Every name that main declares starts with "wt", since a plain one could hide a type of the kernel's.
class SelfTestWriter {
    using Kind = LauncherInput::Kind;

public:
    SelfTestWriter(const Answer& answer, const Launcher& launcher, std::filesystem::path file)
        : answer_(answer),
          launcher_(launcher),
          file_(std::move(file)),
          call_(answer.winner.plan.call),
          arithmetic_(variables_) {
        NamePool names;
        for (const auto& [name, value] : answer.sizes) {
            if (!carrier(call_, name)) {
                fixed_[name] = value;
                continue;
            }
            const auto kind = value.is_float() ? CppValue::Kind::real : CppValue::Kind::integer;
            variables_[name] = {
                .local = {names.fresh("wt_size_" + cpp_identifier(name)), kind},
                .value = fmt::format("wt.size<{}>({}, {})", value.is_float() ? "double" : "long long",
                                     cpp_string(name), arithmetic_.number(Expression(value))),
                .magnitude = 1e15};
        }
    }

    std::string text() {
        std::string body = scalars();
        for (std::size_t i = 0; i < call_.buffers.size(); i++) body += buffer(i);
        body += "    wt.make_data();\n" + conversions() + handle() + runs();
        body = check_statement("wt_valid", arithmetic_.conditions(),
                               "wt.refuse(\"these sizes are out of range\");") +
               body;
        return "int main(int wt_argc, char** wt_argv) {\n    warptune_selftest::Test wt(wt_argc, "
               "wt_argv);\n" +
               arithmetic_.definitions(body) + body + "}\n";
    }

private:
    std::vector<std::string> integers(std::span<const Expression> expressions) {
        std::vector<std::string> codes;
        for (const Expression& expression : expressions)
            codes.push_back(arithmetic_.number(
                Expression::parse(fmt::format("int({})", expression.text())).substitute(fixed_)));
        return codes;
    }

    std::string scalars() {
        std::string text;
        for (const Setting& setting : call_.settings)
            text += fmt::format("    wt.set({}, {}, {});  {}", setting.parameter, setting.offset_bytes,
                                arithmetic_.converted(setting.value.substitute(fixed_), setting.scalar),
                                cpp_comment(setting.name));
        text += cpp_list("    const dim3 wt_grid = wt.dimensions(", integers(call_.launch.grid), ");\n");
        return text +
               cpp_list("    const dim3 wt_block = wt.dimensions(", integers(call_.launch.block), ");\n");
    }

    std::string field_list(const Buffer& buffer, const std::string& name) const {
        std::vector<std::string> fields;
        const Plan& plan = answer_.winner.plan;
        for (const auto& field : compared_fields(call_, buffer, plan.variations, plan.rounding_tolerances))
            fields.push_back(fmt::format(
                "{{warptune_compare::ByteRule::{}, {}, {}, {}, {}, {}}}",
                std::array{"exact", "padding", "f16", "bf16", "f32", "f64"}.at(field.kind),
                field.scalar_bytes, field.offset_bytes, field.count, field.tolerance, field.group));
        return cpp_list(fmt::format("    {}.fields = {{", name), fields, "};\n");
    }

    std::string fill(std::size_t index, const std::string& name) {
        std::vector<std::string> sizes;
        for (const auto& [size, value] : answer_.sizes) {
            const auto variable = variables_.find(size);
            sizes.push_back(variable != variables_.end() ? variable->second.local.code
                                                         : arithmetic_.number(Expression(value)));
        }
        sizes.emplace_back("0");
        return fmt::format(
            "    {}.fill = [&](unsigned char* out, long long count, long long row, long long pitch) {{\n"
            "{}"
            "        warptune_fill::fill_{}<<<2048, 256>>>(warptune_fill::Span{{out, 0, count, row, pitch}}, "
            "sizes);\n"
            "    }};\n",
            name, cpp_list("        const warptune_fill::Sizes sizes{", sizes, "};\n"), index);
    }

    std::string buffer(std::size_t index) {
        const Buffer& buffer = call_.buffers[index];
        const std::string name = fmt::format("wt_{}", index);
        std::string text = cpp_list(fmt::format("    auto& {} = wt.add({}, {}, {{", name,
                                                cpp_string(buffer.name), buffer.element.size_bytes),
                                    integers(buffer.shape), "});\n");
        const auto assign = [&](std::string_view member, const auto& value) {
            text += fmt::format("    {}.{} = {};\n", name, member, value);
        };
        if (buffer.place != Buffer::Place::symbol) assign("parameter", buffer.parameter);
        if (buffer.offset_bytes) assign("offset_bytes", buffer.offset_bytes);
        if (buffer.lead_bytes) assign("lead_bytes", buffer.lead_bytes);
        if (buffer.place == Buffer::Place::pitched) assign("pitched", true);
        if (!buffer.same_as.empty())
            assign("owner", fmt::format("wt_{}.owner", launcher_.interface.index_of(buffer.same_as)));
        if (!buffer.file.empty())
            assign("file", fmt::format("warptune_selftest::beside(__FILE__, {})",
                                       cpp_string(path_from(file_, buffer.file))));
        if (buffer.file_offset_bytes) assign("file_offset_bytes", buffer.file_offset_bytes);
        if (!buffer.read_only && buffer.same_as.empty()) {
            assign("written", true);
            text += field_list(buffer, name);
        }
        const Plan& plan = answer_.winner.plan;
        if (const auto found = plan.variations.find(buffer.name);
            found != plan.variations.end() && found->second.record_bytes != 0) {
            assign("record_bytes", found->second.record_bytes);
            assign("list", found->second.list);
        }
        if (buffer.keeps_initialiser)
            assign("fill",
                   fmt::format(
                       "[](unsigned char* out, long long, long long, long long bytes) {{\n"
                       "        cudaMemcpyFromSymbol(out, {}, bytes, 0, cudaMemcpyDeviceToDevice);\n    }}",
                       global_name(plan.original.symbols.at(buffer.name))));
        return buffer.fills.empty() ? text : text + fill(index, name);
    }

    std::string value_of(const LauncherInput& input) {
        switch (input.kind) {
            case Kind::grid: return "wt_grid";
            case Kind::block: return "wt_block";
            case Kind::shared_bytes: return integers({&call_.launch.shared_bytes, 1})[0];
            case Kind::argument: return fmt::format("wt.argument<{}>({})", input.type, input.index);
            case Kind::length: return fmt::format("wt_{}.length()", input.index);
            case Kind::rows: return fmt::format("wt_{}.rows()", input.index);
            case Kind::symbol: return fmt::format("wt.symbol<{}>({})", input.type, input.index);
            case Kind::handle: return "wt_handle";
            default: return "wt.stream";
        }
    }

    std::string call(std::string_view before, const HostFunction& function,
                     std::vector<std::string> values = {}, std::string_view after = ";") {
        for (const LauncherInput& input : function.inputs) values.push_back(value_of(input));
        return cpp_list(fmt::format("{}::{}(", before, function.name), values, fmt::format("){}\n", after));
    }

    std::string conversions() {
        std::string text;
        for (std::size_t i = 0; i < launcher_.conversions.size(); i++) {
            const Conversion& conversion = launcher_.conversions[i];
            const std::string name =
                fmt::format("wt_{}", launcher_.interface.index_of(answer_.winner.plan.layouts[i].buffer));
            text += call(fmt::format("    {}.relaid_bytes = ", name), conversion.relaid_bytes);
            text += fmt::format(
                "    {0}.relaid = warptune_selftest::device_bytes({0}.relaid_bytes, "
                "warptune_selftest::poison);\n",
                name);
            for (const auto& [member, function] :
                 {std::pair("to_relaid", &conversion.to_relaid), {"to_plain", &conversion.to_plain}})
                text += fmt::format("    {}.{} = [&](const void* wt_from, void* wt_to) {{\n{}    }};\n", name,
                                    member, call("        return ", *function, {"wt_from", "wt_to"}));
        }
        return text;
    }

    std::string handle() const {
        if (launcher_.handle.buffers().empty()) return "";
        std::vector<std::string> values{"&wt_handle"};
        for (const std::size_t index : launcher_.handle.buffers())
            values.push_back(fmt::format("wt_{0}.memory(true), wt_{0}.memory_bytes(true)", index));
        return fmt::format("    ::{} wt_handle;\n", launcher_.interface.global("handle")) +
               cpp_list(fmt::format("    WARPTUNE_MUST(::{}(", launcher_.interface.global("prepare")), values,
                        "));\n");
    }

    std::string stored_times() const {
        const Winner& winner = answer_.winner;
        const Scope& sizes = answer_.run.subject.sizes;
        return fmt::format("launcher {:.2f} us, original {:.2f} us, speed-up {:.3f} ({}{}{})",
                           winner.time_us.value, winner.original_time_us.value, winner.speedup.value,
                           describe(answer_.run.device), sizes.empty() ? "" : "; ", describe(sizes));
    }

    std::string runs() {
        const LauncherInterface& interface = launcher_.interface;
        std::string text = "    wt.original = [&] {\n";
        if (!launcher_.set_symbols.definition.empty())
            text += call("        WARPTUNE_MUST(", launcher_.set_symbols, {}, ");");
        text += call("        return ", launcher_.run_original) + "    };\n";
        text += "    wt.launcher = [&] {\n" + call("        return ", launcher_.launch) + "    };\n";
        text += fmt::format("    wt.check(::{}, {});\n", interface.global("route"),
                            cpp_string(answer_.route.label));
        text += cpp_list("    wt.time(",
                         {answer_.run.subject.cache == CacheMode::cold ? "/*cold=*/true" : "/*cold=*/false",
                          cpp_string(stored_times())},
                         ");\n");
        if (!launcher_.handle.buffers().empty())
            text += fmt::format("    ::{}(&wt_handle);\n", interface.global("release"));
        return text + "    std::puts(\"PASS\");\n    return 0;\n";
    }

    const Answer& answer_;
    const Launcher& launcher_;
    std::filesystem::path file_;
    const Call& call_;
    Scope fixed_;
    HostVariables variables_;
    HostArithmetic arithmetic_;
};

}  // namespace

std::string selftest_main(const Answer& answer, const Launcher& launcher, const std::filesystem::path& file) {
    return SelfTestWriter(answer, launcher, file).text();
}

}  // namespace warptune
