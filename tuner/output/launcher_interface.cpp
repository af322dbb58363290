#include "tuner/output/launcher_interface.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "core/lengths.hpp"
#include "core/steps.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using InputKind = LauncherInput::Kind;

// What the generated functions name, and so no parameter may hide.
std::set<std::string> names_in_use(const std::string& prefix, const Plan& plan) {
    std::set<std::string> names{"ceil", "cos",  "dim3", "exp",  "fabs", "floor",  "fmax", "fmin", "fmod",
                                "log",  "log2", "pow",  "rint", "sin",  "size_t", "sqrt", "tan"};
    for (const char* suffix :
         {"_route", "_handle", "_release", "_set_symbols", "_run_original", "_launch", "_launch_sized"})
        names.insert(prefix + suffix);
    for (const Route& route : plan.routes) names.insert(prefix + "_try_" + cpp_identifier(route.label));
    for (const Parameter& parameter : plan.call.parameters)
        names.merge(free_identifiers(parameter.type.spelling));
    for (const Buffer& buffer : plan.call.buffers) names.merge(free_identifiers(buffer.element.spelling));
    return names;
}

}  // namespace

std::vector<std::string> HostFunction::input_names() const {
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const LauncherInput& input : inputs) names.push_back(input.name);
    return names;
}

LauncherInterface::LauncherInterface(const Plan& plan, std::string_view name, LauncherStyle style)
    : plan_(&plan), style_(std::move(style)), prefix_(cpp_identifier(name)) {
    names_.reserve(names_in_use(prefix_, plan));
    for (const auto& [buffer, length] : built_in_lengths(plan)) known_[buffer + ".length"] = length;
    if (!style_.always_shared_bytes && plan.call.launch.shared_bytes.constant() == Value(0))
        known_["launch.shared_bytes"] = Expression();
    add_inputs();
    add_variables();
}

std::string LauncherInterface::macro(std::string_view suffix) const {
    return upper_case(global("")).append(suffix);
}

bool LauncherInterface::is_kernels_own(const LauncherInput& input) const {
    // A merged plan has further arguments, for sizes.
    if (input.kind == InputKind::argument) return input.index < first_launch(plan_->original).bindings.size();
    return input.kind != InputKind::length && input.kind != InputKind::rows &&
           input.kind != InputKind::handle;
}

void LauncherInterface::add_inputs() {
    const Call& call = plan_->call;
    // The kernel's parameters choose their names first.
    for (std::size_t i = 0; i < call.parameters.size(); i++) {
        const std::string& type = call.parameters[i].type.spelling;
        inputs_.push_back({InputKind::argument, i, type, names_.fresh(call.parameters[i].name)});
        if (type.find_first_of("([") == std::string::npos) continue;
        inputs_.back().type = names_.fresh(global(fmt::format("type{}", i)));
        aliases_ += fmt::format("using {} = {};\n", inputs_.back().type, type);
    }
    std::vector<LauncherInput> launch{{InputKind::grid, 0, "dim3", names_.fresh("grid")},
                                      {InputKind::block, 0, "dim3", names_.fresh("block")}};
    if (!known_.contains("launch.shared_bytes"))
        launch.push_back({InputKind::shared_bytes, 0, "size_t", names_.fresh("shared_bytes")});
    inputs_.insert(inputs_.begin(), launch.begin(), launch.end());

    for (std::size_t i = 0; i < call.buffers.size(); i++) {
        const Buffer& buffer = call.buffers[i];
        const std::string name = cpp_identifier(buffer.name);
        if (buffer.place == Buffer::Place::pitched)
            inputs_.push_back({InputKind::rows, i, "size_t", names_.fresh(name + "_rows")});
        else if (buffer.place == Buffer::Place::symbol)
            known_.emplace(buffer.name + ".length", Expression(length(buffer, call.sizes)));
        else if (!known_.contains(buffer.name + ".length"))
            inputs_.push_back({InputKind::length, i, "size_t", names_.fresh(name + "_length")});
    }
    for (std::size_t i = 0; i < call.buffers.size(); i++) {
        const Buffer& buffer = call.buffers[i];
        if (buffer.place != Buffer::Place::symbol) continue;
        // A launcher may have had no such parameter before, and a stream in its place must not pass for one.
        const std::string type = buffer.keeps_initialiser ? buffer.element.spelling : "void";
        inputs_.push_back({InputKind::symbol, i, fmt::format("const {}*", type),
                           names_.fresh(cpp_identifier(buffer.name) + "_value")});
    }
    inputs_.push_back({InputKind::handle, 0, "const " + global("handle") + "&", names_.fresh("handle")});
    inputs_.push_back({InputKind::stream, 0, "cudaStream_t", names_.fresh("stream")});
}

void LauncherInterface::add_variables() {
    const Call& call = plan_->call;
    const Scope tuned = launcher_scope(call, call.sizes);
    for (const Setting& setting : call.settings) {
        const Scalar scalar = setting.scalar == Scalar::pointer ? Scalar::u64 : setting.scalar;
        std::string value = member(setting.name, setting.parameter, setting.offset_bytes, cpp_name(scalar));
        if (setting.scalar == Scalar::pointer && value == name_of(InputKind::argument, setting.parameter))
            value = fmt::format("reinterpret_cast<size_t>({})", value);
        add_variable(setting.name, value, scalar, tuned.at(setting.name).as_float() >= 0);
    }
    for (const char axis : {'x', 'y', 'z'})
        for (const auto& [name, kind] :
             {std::pair("gridDim", InputKind::grid), {"blockDim", InputKind::block}})
            add_variable(fmt::format("{}.{}", name, axis), fmt::format("{}.{}", name_of(kind), axis),
                         Scalar::u32, true);
    for (const LauncherInput& input : inputs_) {
        if (input.kind == InputKind::shared_bytes)
            add_variable("launch.shared_bytes", input.name, Scalar::u64, true);
        if (input.kind != InputKind::length && input.kind != InputKind::rows) continue;
        const Buffer& buffer = call.buffers[input.index];
        add_variable(buffer.name + (input.kind == InputKind::rows ? ".rows" : ".length"), input.name,
                     Scalar::u64, true);
        if (input.kind == InputKind::rows)
            for (const char* field : {".pitch", ".xsize", ".ysize"})
                add_variable(buffer.name + field, pitched(buffer) + field, Scalar::u64, true);
    }
}

// A signed scalar that was not negative when tuned is required not to be, which keeps divisions plain.
void LauncherInterface::add_variable(const std::string& name, const std::string& value, Scalar scalar,
                                     bool non_negative) {
    HostVariable& variable = variables_[name];
    const bool dotted = name.find('.') != std::string::npos;
    variable.local.code = names_.fresh(cpp_identifier(name) + (dotted ? "" : "_wide"));
    if (is_float(scalar)) {
        variable.local.kind = CppValue::Kind::real;
        variable.value = scalar == Scalar::f16    ? "__half2float(" + value + ")"
                         : scalar == Scalar::bf16 ? "__bfloat162float(" + value + ")"
                                                  : value;
        return;
    }
    // The cast serves enumerations too.
    variable.value = dotted && scalar == Scalar::u32 ? value : "static_cast<long long>(" + value + ")";
    variable.local.non_negative = non_negative;
    variable.magnitude =
        std::ldexp(1.0, static_cast<int>(8 * size_bytes(scalar)) - (is_signed(scalar) ? 1 : 0)) - 1;
    if (scalar == Scalar::u64) variable.sign = HostVariable::Sign::always_checked;
    if (is_signed(scalar) && non_negative) variable.sign = HostVariable::Sign::checked;
}

// A field is read by its offset, since it may be private or in an array of any rank.
std::string LauncherInterface::member(const std::string& name, std::size_t parameter,
                                      std::size_t offset_bytes, const std::string& type) const {
    const std::string& argument = name_of(InputKind::argument, parameter);
    if (name == plan_->call.parameters[parameter].name) return argument;
    return fmt::format("{}<{}>({}, {})", helper("field"), type, argument, offset_bytes);
}

const LauncherInput* LauncherInterface::find(InputKind kind, std::size_t index) const {
    for (const LauncherInput& input : inputs_)
        if (input.kind == kind && input.index == index) return &input;
    return nullptr;
}

const std::string& LauncherInterface::name_of(InputKind kind, std::size_t index) const {
    if (const LauncherInput* input = find(kind, index)) return input->name;
    throw InputError(
        fmt::format("the stored plan for '{}' uses an argument that it lacks; tune again", prefix_));
}

std::string LauncherInterface::pitched(const Buffer& buffer) const {
    return member(buffer.name, buffer.parameter, buffer.offset_bytes, "cudaPitchedPtr");
}

std::string LauncherInterface::address(const Buffer& buffer) const {
    if (buffer.place == Buffer::Place::pitched) return pitched(buffer) + ".ptr";
    return member(buffer.name, buffer.parameter, buffer.offset_bytes, "void*");
}

std::string LauncherInterface::start(const Buffer& buffer) const {
    if (buffer.lead_bytes == 0) return address(buffer);
    return fmt::format("{}({}, {})", helper("start_of"), address(buffer), buffer.lead_bytes);
}

std::string LauncherInterface::pitch(const Buffer& buffer) const {
    return pitched(buffer) + ".pitch";
}

Expression LauncherInterface::bytes(const Buffer& buffer) const {
    for (const Layout& layout : plan_->layouts)
        if (layout.buffer == buffer.name)
            return resolve(
                Expression::parse(fmt::format("({}) * {}", layout.length.text(), layout.unit_bytes)));
    if (buffer.place == Buffer::Place::pitched)
        return Expression::parse(fmt::format("{0}.pitch * {0}.rows", buffer.name));
    return resolve(Expression::parse(fmt::format("{}.length * {}", buffer.name, buffer.element.size_bytes)));
}

HostFunction LauncherInterface::function(const Head& head, const std::string& body) const {
    const std::string whole_body = head.opening.value_or("") + arithmetic().definitions(body) + body;
    const std::set<std::string> used = free_identifiers(whole_body);
    HostFunction made{.name = head.name};
    std::vector<std::string> declared = head.leading;
    std::vector<std::string> defined = head.leading;
    for (const LauncherInput& input : inputs_) {
        const bool is_used = used.contains(input.name);
        if (!is_used && !(head.whole_call && input.kind <= InputKind::argument)) continue;
        if (head.opening && !is_kernels_own(input)) continue;
        const bool has_default =
            input.kind == InputKind::stream && (head.opening || !head.result.starts_with("static"));
        const std::string named = fmt::format("{} {}", input.type, input.name);
        made.inputs.push_back(input);
        declared.push_back(has_default ? named + " = 0" : named);
        defined.push_back(!is_used       ? fmt::format("{} /*{}*/", input.type, input.name)
                          : head.opening ? named
                                         : declared.back());
    }
    const std::string open = fmt::format("{} {}(", head.result, head.name);
    made.declaration = cpp_commented_call(open, declared);
    made.prototype = cpp_list(open, declared, ");\n");
    made.definition = (head.comment.empty() ? "" : cpp_comment(head.comment)) +
                      cpp_list(open, defined, ") {\n") + whole_body + "}\n";
    return made;
}

}  // namespace warptune
