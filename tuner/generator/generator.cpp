#include "tuner/generator/generator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/compile/open_source.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/layout_source.hpp"
#include "tuner/variant/loads.hpp"
#include "tuner/variant/overloads.hpp"
#include "tuner/variant/symbol_names.hpp"
#include "tuner/variant/variables.hpp"

namespace warptune {
namespace {

// Floats keep their point, and are double, as they are in Kernel Tuner's macros.
std::string macro_text(const Value& value) {
    if (value.is_bool()) return value.truthy() ? "1" : "0";
    if (value.is_string()) return value.as_string();
    return value.as_float() < 0 ? "(" + value.repr() + ")" : value.repr();
}

Expression either(const Expression& a, const Expression& b) {
    return Expression::parse("a or b").replace({{"a", a}, {"b", b}});
}

}  // namespace

Generator::Generator(Problem problem, const Target& target, Compiler& compiler,
                     const GeneratorOptions& options)
    : problem_(std::move(problem)),
      target_(target),
      compiler_(compiler),
      options_(options),
      cuda_version_(compiler.info().version) {
    if (options.bit_identical) problem_.tolerance = 0;
    const auto open = [&](const KernelSpec& spec) {
        return std::make_shared<SourceFiles>(
            open_source(spec.source, problem_.include_dirs, problem_.options, target_.arch, compiler_));
    };
    tuned_files_ = open(problem_.tuned);
    original_files_ = problem_.original ? open(*problem_.original) : tuned_files_;
    drop_missing_loads();
    const Scope first_values = problem_.first_values();
    original_ = examine_original(problem_, extract_source(true, macros(first_values)), target_, compiler_);
    if (add_set_variables())
        original_ =
            examine_original(problem_, extract_source(true, macros(first_values)), target_, compiler_);
    original_fingerprint_ = original_.source.unit.fingerprint();
    std::ranges::copy(compiler_notes(original_.source.unit, problem_.options), std::back_inserter(notes_));

    // A size that is built into the original cannot vary, whatever the arguments say.
    std::set<std::string> variable;
    if (problem_.any_size)
        for (const auto& [name, value] : problem_.sizes) variable.insert(name);
    for (const auto& [name, value] : problem_.macros)
        if (original_.source.unit.used_macros().contains(name))
            for (const std::string& size : value.simplify(constants(first_values)).names())
                original_.bound.call.built_in_sizes.push_back(size);
    for (const std::string& size : call().built_in_sizes) variable.erase(size);
    sizes_ = launcher_sizes(call(), variable);
    for (std::size_t k = 0; k < original_.other_launches.size(); k++)
        if (const auto reason = built_for_other_sizes(call(), original_.other_launches[k].sizes))
            throw InputError(fmt::format("{}: cannot be another launch of this code: {}",
                                         problem_.other_launches[k].file.string(), *reason));

    original_variant_ = {.source = original_.source, .needs = Needs::launch};
    Route& route = original_variant_.route;
    route.label = "original";
    if (!problem_.original) route.config = first_values;
    Launch& launch = first_launch(route).launch;
    for (std::size_t axis = 0; axis < 3; axis++) {
        launch.grid[axis] = Expression::parse(fmt::format("gridDim.{}", "xyz"[axis]));
        launch.block[axis] = Expression::parse(fmt::format("blockDim.{}", "xyz"[axis]));
    }
    launch.shared_bytes = Expression::parse("launch.shared_bytes");
    bind_arguments(original_variant_, {}, true);
    make_space();
}

// Whether some param changes how it is declared. Each variant then needs its own value.
bool Generator::follows_params(const std::string& variable) const {
    for (const Knob& param : problem_.params)
        for (const Value& value : param.values) try {
                Scope values = problem_.first_values();
                values[param.name] = value;
                if (!declared_alike(variable, original_.source.unit,
                                    extract_source(true, macros(values)).unit))
                    return true;
            } catch (const InputError&) {
                continue;  // such a variant is reported when it is tried
            }
    return false;
}

// Whether there were any that the problem lacked.
bool Generator::add_set_variables() {
    const std::size_t listed = problem_.symbols.children.size();
    const Unit& unit = original_.source.unit;
    if (const std::string name =
            changeable_static(unit, original_.facts, *original_files_, problem_.tuned.source);
        !name.empty())
        throw InputError(
            fmt::format("{} reads '{}', a function's static variable that another kernel could change; make "
                        "it const, or declare it outside the function",
                        original_.source.name, name));
    for (const std::string& name : initialised_variables(unit, original_.facts)) {
        const auto is_it = [&](const auto& set) { return source_name(set.second.symbol) == name; };
        if (std::ranges::any_of(original_.kernel.symbols, is_it)) continue;
        // A tuned kernel from another file need not have it.
        if (!problem_.original && may_be_set(name, unit, *original_files_, problem_.tuned.source) &&
            !follows_params(name)) {
            problem_.symbols.children.push_back({.key = name, .where = problem_.file.string()});
            notes_.push_back(fmt::format(
                "'{}' is tuned with its initial value. The program may set it, so launchers ask for it",
                name));
        } else {
            notes_.push_back(
                fmt::format("'{0}' keeps its initial value in launchers. If your program sets it, add "
                            "\"{0}\" = {{}} under [symbols]",
                            name));
        }
    }
    return problem_.symbols.children.size() > listed;
}

void Generator::drop_missing_loads() {
    const std::vector<std::string> all = load_strategies();
    const std::vector<std::string> available = load_strategies(target_.arch, cuda_version_);
    for (const std::string& argument : loaded_arguments(problem_)) {
        const Node& load = problem_.args.at(argument).at("load");
        const auto param = std::ranges::find(problem_.params, load.string(), &Knob::name);
        if (param == problem_.params.end()) continue;  // bind_call reports it
        std::vector<std::string> missing;
        std::erase_if(param->values, [&](const Value& value) {
            if (std::ranges::find(all, value.text()) == all.end())
                load.fail(fmt::format("'{}' in {} is not a load strategy ({}){}", value.text(), param->name,
                                      fmt::join(all, ", "), did_you_mean(value.text(), all)));
            if (std::ranges::find(available, value.text()) != available.end()) return false;
            missing.push_back(value.text());
            return true;
        });
        if (!missing.empty())
            notes_.push_back(
                fmt::format("{}: sm_{} has no {}", param->name, target_.arch, fmt::join(missing, ", ")));
        if (param->values.empty())
            load.fail(fmt::format("sm_{} has none of the loads in {}", target_.arch, param->name));
        if (!problem_.original && param->values.front() == Value("texture"))
            load.fail(fmt::format("the first value of {} is the original's, which cannot be a texture",
                                  param->name));
    }
}

void Generator::make_space() {
    for (const LayoutSpec& layout : problem_.layouts) is_relaid_ = either(is_relaid_, layout.when);
    if (!problem_.original && is_relaid_.evaluate(problem_.first_values()).truthy())
        throw InputError(
            fmt::format("{}: the params' first values are the original's, which cannot need a layout",
                        problem_.layouts.front().where));
    std::vector<Expression> constraints = problem_.constraints;
    if (options_.bit_identical && !problem_.reorders_sums.constant()) {
        constraints.push_back(Expression::parse("not a").replace({{"a", problem_.reorders_sums}}));
        notes_.push_back(fmt::format("left out, since they reorder sums: {}", problem_.reorders_sums.text()));
    }
    std::vector<Knob> params = problem_.params;
    if (problem_.rewrite) {
        rewriter_.emplace(problem_, original_, target_, compiler_, rewrite_base(problem_.first_values()),
                          options_.bit_identical, options_.float_math || problem_.float_math);
        const Offer& derived = rewriter_->offer();
        params.insert(params.end(), derived.knobs.begin(), derived.knobs.end());
        constraints.insert(constraints.end(), derived.constraints.begin(), derived.constraints.end());
        notes_.insert(notes_.end(), derived.notes.begin(), derived.notes.end());
        is_relaid_ = either(is_relaid_, derived.is_relaid);
    }
    if (options_.drop_in_only && !is_relaid_.constant())
        constraints.push_back(
            Expression::parse("not a").replace({{"a", std::exchange(is_relaid_, Expression(Value(false)))}}));
    Scope known = problem_.sizes;
    known["arch"] = target_.arch;
    space_.emplace(params, constraints, known);
}

std::vector<Config> Generator::starting_points(const std::vector<Bottleneck>& found) const {
    const std::vector<Knob>& knobs = space_->knobs();
    std::vector<Config> configs{Config(knobs.size(), 0)};
    if (!rewriter_) return configs;
    for (const auto& [values, extras] : likely_winners(rewriter_->offer(), found)) {
        Config guess(knobs.size());
        std::vector<bool> kept(knobs.size());
        for (std::size_t k = 0; k < knobs.size(); k++) {
            const auto& [name, choices] = knobs[k];
            const auto choice =
                std::ranges::find(choices, chosen(values, name, chosen(extras, name, choices.front())));
            if (choice == choices.end()) continue;
            guess[k] = static_cast<std::uint16_t>(choice - choices.begin());
            kept[k] = values.contains(name);
        }
        const std::optional<Config> config = space_->settle(guess, kept);
        if (config && std::ranges::find(configs, *config) == configs.end()) configs.push_back(*config);
    }
    return configs;
}

bool Generator::may_round_otherwise() const {
    const std::optional<Value> reorders = problem_.reorders_sums.constant();
    return !reorders || reorders->truthy() || (rewriter_ && rewriter_->offer().may_round_otherwise);
}

Scope Generator::constants(const Scope& params) const {
    Scope scope = params;
    scope["arch"] = target_.arch;
    return scope;
}

Generator::Macros Generator::macros(const Scope& params) const {
    Macros result;
    for (const auto& define : problem_.defines)
        if (!params.contains(define.first)) result.push_back(define);
    for (const Knob& param : problem_.params) {
        const Value& value = params.at(param.name);
        result.emplace_back(param.name, macro_text(value));
        if (value.is_string() && is_identifier("_" + value.as_string()))
            result.emplace_back(param.name + "_" + value.as_string(), "1");
    }
    Scope scope = constants(params);
    scope.insert(problem_.sizes.begin(), problem_.sizes.end());
    for (const auto& [name, value] : problem_.macros)
        result.emplace_back(name, macro_text(value.evaluate(scope)));
    return result;
}

KernelSource Generator::extract_source(bool of_original, const Macros& given) const {
    const KernelSpec& spec = of_original ? problem_.reference() : problem_.tuned;
    std::vector<std::string> symbols;
    for (const Node& symbol : problem_.symbols.children) symbols.push_back(symbol.key);
    Extraction extraction{.roots = {spec.kernel},
                          .macros = given,
                          .arch = options_.for_host && !of_original ? 0 : target_.arch,
                          .cuda_version = cuda_version_};
    extraction.roots.insert(extraction.roots.end(), symbols.begin(), symbols.end());
    if (of_original)
        for (const std::string& type : named_types(problem_)) extraction.roots.push_back(type);
    const SourceFiles& files = of_original ? *original_files_ : *tuned_files_;
    KernelSource source = extract_kernel(files, extraction, compiler_, problem_.options, target_.arch).source;
    source.symbols = symbols;
    return source;
}

std::vector<TextureBinding> Generator::textures(const Scope& params,
                                                const std::vector<LayoutSource>& layouts) const {
    std::vector<TextureBinding> result;
    for (const Buffer& buffer : call().buffers) {
        const auto access = original_.bound.access.find(buffer.name);
        if (access == original_.bound.access.end() || access->second.load_param.empty()) continue;
        if (params.at(access->second.load_param) != Value("texture")) continue;
        const Scope& scope = tuned_scope();
        result.push_back(bind_texture(buffer.name, buffer.element.size_bytes,
                                      stored_length(buffer, sizes_).evaluate_int(scope), target_));
        for (const auto& [layout, code] : layouts)
            if (layout.buffer == buffer.name)
                result.back() =
                    bind_texture(buffer.name, layout.unit_bytes, layout.length.evaluate_int(scope), target_);
    }
    // Buffers that share a param share its macro, and so its number of parts.
    for (TextureBinding& texture : result)
        for (const TextureBinding& other : result)
            if (original_.bound.access.at(other.buffer).load_param ==
                original_.bound.access.at(texture.buffer).load_param)
                texture.parts = std::max(texture.parts, other.parts);
    return result;
}

Variant Generator::variant(const Config& config) const {
    const Scope values = space_->values(config);
    Scope params;
    for (const Knob& param : problem_.params) params[param.name] = values.at(param.name);
    std::optional<Variant> variant;
    if (rewriter_ && rewriter_->asks_for_change(values))
        variant = rewriter_->apply(rewrite_base(params), values);
    if (!variant) variant = users_variant(params);
    variant->route.label = "tuned";
    variant->route.config = values;
    return std::move(*variant);
}

// The original serves any call. Other values of the user's params are known to serve only the problem's.
Variant Generator::rewrite_base(const Scope& params) const {
    if (problem_.original || params != problem_.first_values()) return users_variant(params);
    Variant base = original_variant_;
    base.lengths_known = false;
    return base;
}

Variant Generator::users_variant(const Scope& params) const {
    Variant variant{.reorders_sums = problem_.reorders_sums.evaluate(params).truthy()};
    variant.route.config = params;
    for (const LayoutSpec& spec : problem_.layouts)
        if (spec.when.evaluate(params).truthy())
            variant.layouts.push_back(layout_source(spec, call(), params, sizes_));

    const std::vector<TextureBinding> bound_textures = textures(params, variant.layouts);
    Macros given = macros(params);
    for (const TextureBinding& texture : bound_textures) {
        std::ranges::find(given, original_.bound.access.at(texture.buffer).load_param,
                          &Macros::value_type::first)
            ->second = texture_strategy(texture);
        if (variant.over_limit.empty()) variant.over_limit = exceeded_texture_limit(texture);
    }
    variant.source = extract_source(false, given);
    variant.source.unit = compiled_like(variant.source.unit, original_.source.unit);
    first_launch(variant.route).launch =
        replaced(replaced(problem_.tuned.launch, as_replacements(params)), sizes_);
    bind_arguments(variant, bound_textures, false);
    add_assumptions(variant, bound_textures);
    return variant;
}

std::map<std::string, Expression> Generator::lengths() const {
    std::map<std::string, Expression> result;
    for (const Buffer& buffer : call().buffers)
        if (buffer.place != Buffer::Place::pitched)
            result[buffer.name] = product(buffer.shape).replace(sizes_);
    return result;
}

}  // namespace warptune
