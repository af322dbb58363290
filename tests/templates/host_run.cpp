#include "tests/templates/host_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/steps.hpp"
#include "tests/support/scratch.hpp"
#include "tests/templates/sample.hpp"

namespace warptune::testing {
namespace {

std::string numbers(std::initializer_list<std::size_t> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(std::size_t)};
}

std::string aligned_bytes(std::size_t align_bytes, const std::string& bytes) {
    return numbers({align_bytes, bytes.size()}) + bytes;
}

std::string scalar_bytes(Scalar scalar, const Value& value) {
    return numbers({encode(scalar, value)}).substr(0, size_bytes(scalar));
}

Contents relaid(const Contents& plain, const Generator& generator, const Scope& config,
                const Layout& layout) {
    const Call& call = generator.call();
    const Scope scope = launcher_scope(call, call.sizes);
    const auto spec = std::ranges::find(generator.problem().layouts, layout.name, &LayoutSpec::name);
    const Expression index = spec->index.simplify(config).simplify(call.sizes);
    const std::int64_t columns = layout.columns.evaluate_int(scope);
    const std::size_t width = layout.unit_bytes;

    Contents result{.before = std::string(layout.length.evaluate_int(scope) * width, '\x5a')};
    result.after = result.before;
    for (std::int64_t unit = 0; unit * width < plain.before.size(); unit++) {
        const std::size_t place =
            index.evaluate_int({{"row", unit / columns}, {"column", unit % columns}}) * width;
        result.before.replace(place, width, plain.before, unit * width, width);
        result.after.replace(place, width, plain.after, unit * width, width);
    }
    return result;
}

std::size_t buffer_number(const Workload& workload, const std::string& name) {
    return std::distance(workload.begin(), workload.find(name));
}

std::string texture_argument(const TextureBinding& texture, const Workload& workload) {
    const std::size_t texel_bytes = texture.texel_bytes;
    const std::size_t parts = texture.parts;
    const std::size_t texels = workload.at(texture.buffer).before.size() / texel_bytes;
    const std::size_t part_texels = std::size_t{1} << texture.shift;
    std::string text = aligned_bytes(8, std::string(8 * parts, 0)) + numbers({parts});
    for (std::size_t first = 0; first < parts * part_texels; first += part_texels)
        text += numbers({buffer_number(workload, texture.buffer), first * texel_bytes,
                         std::min(part_texels, texels - std::min(first, texels)), texel_bytes});
    return text;
}

std::string forwarded_argument(const Call& call, std::size_t parameter, const Workload& workload) {
    std::string bytes(call.parameters[parameter].type.size_bytes, 0);
    for (const Setting& setting : call.settings)
        if (setting.parameter == parameter)
            bytes.replace(setting.offset_bytes, size_bytes(setting.scalar),
                          scalar_bytes(setting.scalar, setting.value.evaluate(call.sizes)));
    const auto buffer = std::ranges::find(call.buffers, parameter, &Buffer::parameter);
    if (buffer == call.buffers.end()) return aligned_bytes(8, bytes) + numbers({0});
    if (buffer->place == Buffer::Place::pitched)
        bytes.replace(8, 8, numbers({workload.at(buffer->name).pitch_bytes}));
    return aligned_bytes(8, bytes) + numbers({1, buffer_number(workload, buffer->name), 0, 0, 0});
}

std::string argument(const Call& call, const Binding& binding, const Scope& scope, const Workload& workload) {
    if (binding.kind == Binding::Kind::texture) return texture_argument(binding.texture, workload);
    if (binding.kind == Binding::Kind::computed)
        return aligned_bytes(8, scalar_bytes(binding.scalar, binding.value.evaluate(scope))) + numbers({0});
    return forwarded_argument(call, binding.parameter, workload);
}

bool succeeds(const std::string& command) {
    return std::system(command.c_str()) == 0;
}

}  // namespace

std::size_t HostRun::kernel_number(const KernelSource& source) {
    const auto [entry, is_new] = numbers_.try_emplace(source.unit.fingerprint(), units_.size());
    if (is_new) {
        units_.push_back({fmt::format("variant_{}", units_.size()), source.unit});
        kernel_names_.push_back(source.name);
    }
    return entry->second;
}

void HostRun::add(const Generator& generator, const Variant& variant, Workload workload) {
    const Call& call = generator.call();
    const Route& route = variant.route;
    const Scope scope = launcher_scope(call, call.sizes);
    for (const auto& [layout, code] : variant.layouts)
        workload[layout.buffer] = relaid(workload.at(layout.buffer), generator, route.config, layout);

    const Step& step = first_launch(route);
    const auto [grid, block, shared_bytes] = evaluate(step.launch, scope);
    input_ += numbers({kernel_number(variant.source), cooperates_, grid[0], grid[1], grid[2], block[0],
                       block[1], block[2], workload.size()});
    for (const auto& [name, contents] : workload) {
        std::size_t align_bytes = buffer_named(call, name).element.align_bytes;
        for (const Check& check : route.checks)
            if (check.kind == Check::Kind::aligned && check.buffer == name) align_bytes = check.align_bytes;
        input_ += aligned_bytes(align_bytes, contents.before);
    }
    input_ += numbers({step.bindings.size()});
    for (const Binding& binding : step.bindings) input_ += argument(call, binding, scope, workload);
    jobs_.push_back(
        {fmt::format("{} {} at {}", route.label, scope_text(route.config), scope_text(call.sizes)),
         std::move(workload)});
}

std::string HostRun::program() const {
    const Program merged(units_);
    std::string text = "#include \"cuda.hpp\"\n" + merged.text() + "\nconst HostKernel host_kernels[] = {\n";
    for (std::size_t k = 0; k < units_.size(); k++)
        text += fmt::format("[](void* const* arguments) {{ call_with({}, arguments); }},\n",
                            merged.qualify(units_[k].name, kernel_names_[k]));
    return text + "};\n";
}

std::vector<std::string> HostRun::failures() const {
    const Scratch scratch;
    scratch.write("kernels.cpp", program());
    scratch.write("jobs", numbers({jobs_.size()}) + input_);
    const std::string enter = fmt::format("cd '{}' && ", scratch.folder().string());
    if (!succeeds(enter +
                  fmt::format("'{0}' -std=c++14 -w -fsanitize=address,undefined -fno-sanitize-recover=all "
                              "-I'{1}' kernels.cpp '{1}/runner.cpp' -o runner 2>log",
                              WARPTUNE_HOST_COMPILER, project_file("tests/templates/host").string())))
        return {"the kernels do not compile:\n" + read_bytes(scratch / "log").substr(0, 4000)};
    const bool finished = succeeds(enter + "./runner <jobs >results 2>log");

    const std::string results = read_bytes(scratch / "results");
    std::vector<std::string> messages;
    std::size_t offset = 0;
    for (const Job& job : jobs_) {
        if (offset == results.size()) {
            messages.push_back(job.label + " stopped:\n" + read_bytes(scratch / "log").substr(0, 4000));
            return messages;
        }
        for (const auto& [name, contents] : job.workload) {
            const std::string_view got = std::string_view(results).substr(offset, contents.after.size());
            if (got != contents.after)
                messages.push_back(fmt::format("{}: '{}' is wrong at byte {}", job.label, name,
                                               std::ranges::mismatch(got, contents.after).in1 - got.begin()));
            offset += got.size();
        }
    }
    if (!finished) messages.push_back(read_bytes(scratch / "log"));
    return messages;
}

}  // namespace warptune::testing
