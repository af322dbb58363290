#include "tuner/problem/bind.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "tuner/problem/buffer_spec.hpp"
#include "tuner/problem/t1_match.hpp"
#include "tuner/problem/texture_spec.hpp"

namespace warptune {
namespace {

// Each one that is written takes a copy before every launch.
constexpr std::size_t most_regions = 256;

// The entry for a field path such as "inner.count", if the problem has one.
const Node* node_for_field(const Node& entry, std::string_view path) {
    if (path.empty()) return &entry;
    const std::size_t dot = path.find('.');
    const Node* child = entry.find(path.substr(0, dot));
    if (!child || dot == std::string_view::npos) return child;
    return node_for_field(*child, path.substr(dot + 1));
}

// Refuses keys that are no field of the struct, at any depth.
void check_field_names(const Node& entry, const Type& type, const std::string& prefix) {
    std::vector<std::string> members;
    for (const Field& field : type.fields) {
        if (!field.path.starts_with(prefix)) continue;
        const std::string rest = field.path.substr(prefix.size());
        const std::string member = rest.substr(0, rest.find('.'));
        if (std::ranges::find(members, member) == members.end()) members.push_back(member);
    }
    if (members.empty()) return;
    entry.allow_only(members);
    for (const Node& child : entry.children) check_field_names(child, type, prefix + child.key + ".");
}

// Whether the field shares bytes with one that is given, as the members of a union do.
bool has_other_value(const Node& entry, const std::vector<Slot>& slots, const std::string& path) {
    const auto overlap = [](const Setting& a, const Setting& b) {
        return a.offset_bytes < b.offset_bytes + size_bytes(b.scalar) &&
               b.offset_bytes < a.offset_bytes + size_bytes(a.scalar);
    };
    return std::ranges::any_of(slots, [&](const Slot& own) {
        return own.path == path && std::ranges::any_of(slots, [&](const Slot& other) {
                   return overlap(own.setting, other.setting) && node_for_field(entry, other.path);
               });
    });
}

// Of text such as "18446744073709551615", if it is from 2^63 to 2^64 - 1.
std::optional<std::int64_t> huge_unsigned(const Value& value) {
    if (!value.is_string()) return std::nullopt;
    const std::uint64_t number = parse_number<std::uint64_t>(value.as_string()).value_or(0);
    if (number >> 63 == 0) return std::nullopt;
    return static_cast<std::int64_t>(number);
}

std::string lvalue_of(const Parameter& parameter, const Field& field, std::size_t position) {
    if (field.access == Field::Access::none) return "";
    if (field.access == Field::Access::by_offset)
        return fmt::format("*reinterpret_cast<{}*>(reinterpret_cast<char*>(&{}) + {})",
                           cpp_name(field.scalar), parameter.name,
                           field.offset_bytes + position * size_bytes(field.scalar));
    return parameter.name + field.code + (field.count > 1 ? fmt::format("[{}]", position) : "");
}

class Binder {
public:
    Binder(const Problem& problem, const Signature& signature)
        : problem_(problem), signature_(signature), first_values_(problem.first_values()) {
        known_names_ = names_of(problem.sizes);
        for (const Knob& param : problem.params) known_names_.push_back(param.name);
    }

    BoundCall bind() {
        Call& call = bound_.call;
        call.kernel = problem_.reference().kernel;
        call.sizes = problem_.sizes;
        call.parameters = signature_.parameters;
        call.tolerance = problem_.tolerance;
        call.launch = problem_.reference().launch;
        for (Expression& dimension : call.launch.grid) dimension = dimension.simplify(first_values_);
        for (Expression& dimension : call.launch.block) dimension = dimension.simplify(first_values_);
        call.launch.shared_bytes = call.launch.shared_bytes.simplify(first_values_);

        bind_extra_arguments();
        for (std::size_t index = 0; index < call.parameters.size(); index++) bind_parameter(index);
        for (const Node& entry : problem_.symbols.children) bind_symbol(entry);
        mark_varying();
        resolve_aliases(call.buffers, bound_.where, problem_.sizes);
        for (const Node& entry : problem_.regions.children) bind_region(entry);
        require_distinct_addresses(call, bound_.where);
        for (const auto& [entry, texture] : textures_)
            call.textures.push_back(read_texture(*entry, call, texture));
        return std::move(bound_);
    }

private:
    // Only a tuned kernel that is not the original can take more than the original does.
    void bind_extra_arguments() {
        std::vector<std::string> names;
        names.reserve(signature_.parameters.size());
        for (const Parameter& parameter : signature_.parameters) names.push_back(parameter.name);
        for (const Node& entry : problem_.args.children) {
            if (std::ranges::find(names, entry.key) != names.end()) continue;
            if (!problem_.original || entry.kind != Node::Kind::value)
                entry.fail(fmt::format("{} has no parameter '{}' (it has: {}){}", bound_.call.kernel,
                                       entry.key, fmt::join(names, ", "), did_you_mean(entry.key, names)));
            bound_.computed[entry.key] = scalar_expression(entry);
        }
    }

    void mark_varying() {
        std::vector<std::string> names;
        names.reserve(bound_.call.settings.size());
        for (const Setting& setting : bound_.call.settings) names.push_back(setting.name);
        for (const Node& entry : problem_.varying) {
            const auto found = std::ranges::find(bound_.call.settings, entry.string(), &Setting::name);
            if (found == bound_.call.settings.end())
                entry.fail(fmt::format("'varying' must name scalar arguments, and {} has no '{}'{}",
                                       bound_.call.kernel, entry.string(),
                                       did_you_mean(entry.string(), names)));
            found->varies = true;
        }
    }

    Expression scalar_expression(const Node& entry) const {
        Expression value = entry.expression();
        require_names(value, known_names_);
        return value;
    }

    void bind_parameter(std::size_t index) {
        const Parameter& parameter = signature_.parameters[index];
        const Node* entry = problem_.args.find(parameter.name);
        if (!entry)
            problem_.args.fail(fmt::format("[args] has no '{}', which {} takes as {}", parameter.name,
                                           bound_.call.kernel, parameter.type.spelling));
        if (is_pitched(parameter.type) && !entry->find("ptr")) {
            bind_buffer(*entry,
                        {.name = parameter.name, .place = Buffer::Place::pitched, .parameter = index});
            return;
        }
        const std::vector<Field>& fields = parameter.type.fields;
        if (fields.empty() || !fields.front().path.empty()) check_struct(*entry, parameter);

        const std::vector<Slot> slots = slots_of(parameter, index);
        for (Slot slot : slots) {
            const Node* given = node_for_field(*entry, slot.path);
            if (!given && has_other_value(*entry, slots, slot.path)) continue;
            if (!given)
                entry->fail(fmt::format("'{}' has no value for its field '{}'", parameter.name, slot.path));
            bind_scalar(item_of(*given, slot.position, slot.total), std::move(slot.setting));
        }
    }

    static void check_struct(const Node& entry, const Parameter& parameter) {
        if (entry.kind != Node::Kind::table)
            entry.fail(
                fmt::format("'{}' is a struct ({}); give its fields, as in {{ {} = 0 }}", parameter.name,
                            parameter.type.spelling,
                            parameter.type.fields.empty() ? "field" : parameter.type.fields.front().path));
        check_field_names(entry, parameter.type, "");
    }

    // One value serves a whole array.
    static const Node& item_of(const Node& entry, std::size_t position, std::size_t total) {
        if (entry.kind != Node::Kind::list || total == 1) return entry;
        if (entry.children.size() != total)
            entry.fail(
                fmt::format("'{}' needs {} values, and has {}", entry.key, total, entry.children.size()));
        return entry.children[position];
    }

    void bind_scalar(const Node& entry, Setting setting) {
        if (setting.scalar == Scalar::pointer && entry.value == Value(std::string(null_pointer))) {
            bound_.call.settings.push_back(std::move(setting));
            return;
        }
        if (setting.scalar == Scalar::pointer) {
            bind_buffer(
                entry,
                {.name = setting.name, .parameter = setting.parameter, .offset_bytes = setting.offset_bytes});
            return;
        }
        if (describes_texture(entry)) {
            if (size_bytes(setting.scalar) != 8 || is_float(setting.scalar))
                entry.fail(fmt::format("'{}' is {}, and cannot hold a texture or surface object",
                                       setting.name, cpp_name(setting.scalar)));
            textures_.push_back({&entry,
                                 {.name = setting.name,
                                  .parameter = setting.parameter,
                                  .offset_bytes = setting.offset_bytes}});
            return;
        }
        if (entry.kind != Node::Kind::value)
            entry.fail(fmt::format("'{}' is a scalar ({}); give a number, or an expression in quotes",
                                   setting.name, cpp_name(setting.scalar)));
        if (const auto bits = setting.scalar == Scalar::u64 ? huge_unsigned(entry.value) : std::nullopt) {
            // Expressions end at 2^63, so it goes on as the signed number with the same bits.
            setting.scalar = Scalar::i64;
            setting.value = Expression(Value(*bits));
            bound_.call.settings.push_back(std::move(setting));
            return;
        }
        const Expression value = scalar_expression(entry);
        setting.value = value.simplify(first_values_);
        if (setting.value.names() != value.names()) {
            if (setting.name.find('.') != std::string::npos)
                entry.fail(
                    fmt::format("'{}' is a field of a struct, and cannot depend on params", setting.name));
            bound_.computed[setting.name] = value;
        }
        const Value number = setting.value.evaluate(problem_.sizes);
        try {
            encode(setting.scalar, number);
        } catch (const InputError& error) {
            entry.fail(fmt::format("'{}': {}", setting.name, error.what()));
        }
        bound_.call.settings.push_back(std::move(setting));
    }

    Type element_type(const Node& entry, const std::string& name) const {
        if (const Node* type = entry.find("type")) {
            if (!signature_.named_types.contains(type->string()))
                entry.fail(fmt::format("'{}' has a type, and needs a shape or a file too", name));
            return signature_.named_types.at(type->string());
        }
        const Type* pointee = signature_.pointee(name);
        if (!pointee)
            entry.fail(fmt::format(
                "the kernel does not say what '{}' points to; add type = \"float\" or the like", name));
        return *pointee;
    }

    void bind_buffer(const Node& entry, Buffer buffer) {
        if (entry.kind != Node::Kind::table)
            entry.fail(fmt::format("'{}' is a pointer; give a buffer, such as {{ shape = [1024], fill = 0 }}",
                                   buffer.name));
        entry.allow_only({"shape", "fill", "file", "same_as", "offset_bytes", "page_offset_bytes", "expect",
                          "type", "load", "texture_as", "align", "memory", "address", "holds_pointers"});
        if (entry.find("offset_bytes") && entry.find("load"))
            entry.fail(fmt::format("'{}' cannot have both offset_bytes and load", buffer.name));
        buffer.element = element_type(entry, buffer.name);
        bound_.access[buffer.name] = read_access(entry);
        add_buffer(entry, std::move(buffer), bound_.call.buffers);
    }

    BufferAccess read_access(const Node& entry) const {
        BufferAccess access;
        if (const Node* align = entry.find("align")) access.align_bytes = scalar_expression(*align);
        if (const Node* load = entry.find("load")) {
            access.load_param = load->string();
            if (!first_values_.contains(access.load_param))
                load->fail(fmt::format("'load' must name a param, and there is no '{}'{}", access.load_param,
                                       did_you_mean(access.load_param, names_of(first_values_))));
        }
        if (const Node* parameter = entry.find("texture_as")) {
            if (!problem_.original || access.load_param.empty())
                parameter->fail("'texture_as' needs a 'load' beside it, and an [original]");
            access.texture_parameter = parameter->string();
        }
        return access;
    }

    void bind_symbol(const Node& entry) {
        const SymbolType& type = signature_.symbols.at(entry.key);
        if (entry.kind == Node::Kind::table && entry.children.empty()) {
            bound_.where[entry.key] = entry.where;
            bound_.call.buffers.push_back({.name = entry.key,
                                           .place = Buffer::Place::symbol,
                                           .element = type.element,
                                           .shape = {Expression(Value(type.length))},
                                           .keeps_initialiser = true});
            return;
        }
        // A bare value is the fill, and so is a struct's table of fields.
        Node contents = entry;
        if (entry.kind != Node::Kind::table ||
            !(entry.find("fill") || entry.find("file") || entry.find("shape"))) {
            contents = {.key = entry.key, .where = entry.where, .children = {entry}};
            contents.children.front().key = "fill";
        }
        contents.allow_only({"shape", "fill", "file", "expect", "holds_pointers"});
        if (!contents.find("fill") && !contents.find("file"))
            entry.fail(fmt::format("symbol '{}' needs a fill or a file", entry.key));
        if (!contents.find("shape")) contents.set(value_node("shape", type.length, entry.where));
        add_buffer(contents, {.name = entry.key, .place = Buffer::Place::symbol, .element = type.element},
                   bound_.call.buffers);
        if (length(bound_.call.buffers.back(), problem_.sizes) > type.length)
            entry.fail(fmt::format("symbol '{}' has only {} elements", entry.key, type.length));
    }

    void bind_region(const Node& entry) {
        entry.allow_only({"shape", "fill", "file", "expect", "type", "page_offset_bytes", "memory", "address",
                          "holds_pointers"});
        if (!is_identifier(entry.key) || bound_.where.contains(entry.key))
            entry.fail(fmt::format(
                "a region needs a name of its own, in letters, digits and underscores, unlike '{}'",
                entry.key));
        if (bound_.call.regions.size() == most_regions)
            entry.fail(fmt::format("over {} regions; join those that lie next to each other", most_regions));
        if (!entry.find("shape") && !entry.find("file"))
            entry.fail(fmt::format("'{}' needs a shape or a file", entry.key));
        const Node* type = entry.find("type");
        add_buffer(entry,
                   {.name = entry.key,
                    .element = type ? signature_.named_types.at(type->string()) : scalar_type(Scalar::u8)},
                   bound_.call.regions);
    }

    void add_buffer(const Node& entry, Buffer buffer, std::vector<Buffer>& to) {
        read_buffer(entry, problem_.sizes, buffer);
        // Other data gives other results.
        if (const Node* expected = entry.find("expect");
            expected && problem_.input == problem_.inputs.front())
            read_expectation(*expected, problem_.file.parent_path(), problem_.sizes, buffer);
        bound_.where[buffer.name] = entry.where;
        to.push_back(std::move(buffer));
    }

    const Problem& problem_;
    const Signature& signature_;
    Scope first_values_;
    std::vector<std::string> known_names_;
    BoundCall bound_;
    std::vector<std::pair<const Node*, TextureObject>> textures_;  // read once all memory is known
};

void collect_types(const Node& table, std::vector<std::string>& types) {
    for (const Node& child : table.children) {
        if (child.kind == Node::Kind::table && child.find("type") && child.at("type").value.is_string() &&
            (child.find("shape") || child.find("file") || child.find("same_as"))) {
            const Node& type = child.at("type");
            if (type.string().find_first_of(";{}#\"\n\\/") != std::string::npos)
                type.fail("'type' must be a C++ type");
            types.push_back(type.string());
        }
        collect_types(child, types);
    }
}

}  // namespace

const Type* Signature::pointee(const std::string& name) const {
    // The pointers of an array, "view.planes.0" and so on, share an entry.
    const std::size_t last_letter = name.find_last_not_of("0123456789");
    const auto found = pointees.find(name[last_letter] == '.' ? name.substr(0, last_letter) : name);
    return found == pointees.end() ? nullptr : &found->second;
}

std::vector<Slot> slots_of(const Parameter& parameter, std::size_t index) {
    std::map<std::string, std::size_t> totals;
    std::map<std::string, std::size_t> seen;
    for (const Field& field : parameter.type.fields) totals[field.path] += field.count;
    std::vector<Slot> slots;
    for (const Field& field : parameter.type.fields) {
        const std::string name = field.path.empty() ? parameter.name : parameter.name + "." + field.path;
        for (std::size_t k = 0; k < field.count; k++) {
            const std::size_t position = seen[field.path]++;
            const std::size_t total = totals[field.path];
            slots.push_back({{.name = total == 1 ? name : fmt::format("{}.{}", name, position),
                              .parameter = index,
                              .offset_bytes = field.offset_bytes + k * size_bytes(field.scalar),
                              .scalar = field.scalar,
                              .code = lvalue_of(parameter, field, k)},
                             field.path,
                             position,
                             total});
        }
    }
    return slots;
}

std::vector<std::string> named_types(const Problem& problem) {
    std::vector<std::string> types;
    collect_types(problem.args, types);
    collect_types(problem.regions, types);
    for (const Problem& other : problem.other_launches)
        for (const std::string& type : named_types(other))
            if (std::ranges::count(types, type) == 0) types.push_back(type);
    return types;
}

std::vector<std::string> loaded_arguments(const Problem& problem) {
    std::vector<std::string> names;
    for (const Node& entry : problem.args.children)
        if (entry.kind == Node::Kind::table && entry.find("load") && entry.find("shape"))
            names.push_back(entry.key);
    return names;
}

BoundCall bind_call(const Problem& problem, const Signature& signature) {
    if (!problem.ordered_arguments) return Binder(problem, signature).bind();
    Problem renamed = problem;
    Signature retyped = signature;
    match_ordered_arguments(renamed, retyped);
    return Binder(renamed, retyped).bind();
}

}  // namespace warptune
