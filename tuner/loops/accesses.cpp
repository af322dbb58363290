#include "tuner/loops/accesses.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace warptune::loops {
namespace {

using syntax::Type;

constexpr const char* this_pointer = "this";

struct Place {
    Memory memory;
    std::optional<Polynomial> address;
};

Place somewhere_in(Place place) {
    place.address.reset();
    return place;
}

// Says where lvalues lie and where pointers point.
class Locator {
public:
    Locator(const Unit& unit, const syntax::Variables& variables)
        : unit_(unit), variables_(variables), tree_(variables.tree()) {}

    bool is(const Node& node, Type::Kind kind) const { return tree_.type_of(node).kind == kind; }

    Place place(const Node& node) {
        switch (node.kind) {
            case Node::Kind::parentheses: return place(node.children[0]);
            case Node::Kind::implicit:
                return tree_.type_of(node).bare == tree_.type_of(node.children[0]).bare
                           ? place(node.children[0])
                           : somewhere_in(place(node.children[0]));
            case Node::Kind::name: return named(node);
            case Node::Kind::member: return member(node);
            case Node::Kind::subscript: return moved(node, 1);
            case Node::Kind::unary: return node.text == "*" ? pointee(node.children[0]) : Place{};
            default: return {};
        }
    }

    Place pointee(const Node& node) {
        switch (node.kind) {
            case Node::Kind::parentheses: return pointee(node.children[0]);
            case Node::Kind::implicit:
            case Node::Kind::cast: return converted(node);
            case Node::Kind::self: return {{Memory::Kind::buffer, nullptr, this_pointer}};
            case Node::Kind::name: return pointee_of(variables_.find(node));
            case Node::Kind::member: return pointee_of_field(node);
            case Node::Kind::unary:
                if (node.text == "&") return place(node.children[0]);
                return is_increment(node) ? somewhere_in(pointee(node.children[0])) : Place{};
            case Node::Kind::binary:
                return node.text == "+" || node.text == "-" ? moved(node, node.text == "+" ? 1 : -1)
                                                            : Place{};
            case Node::Kind::conditional: {
                const Memory memory = pointee(node.children[1]).memory;
                return memory == pointee(node.children[2]).memory ? Place{memory} : Place{};
            }
            default: return {};
        }
    }

private:
    // A base class may lie anywhere in its object.
    Place converted(const Node& node) {
        const Node& from = node.children[0];
        if (is(from, Type::Kind::array)) return place(from);
        if (!is(from, Type::Kind::pointer) || !is(node, Type::Kind::pointer)) return {};
        const Type& before = tree_.types[tree_.type_of(from).element];
        const Type& after = tree_.types[tree_.type_of(node).element];
        const bool may_move = before.kind == Type::Kind::record && after.kind == Type::Kind::record &&
                              before.bare != after.bare;
        return may_move ? somewhere_in(pointee(from)) : pointee(from);
    }

    Place moved(const Node& node, std::int64_t sign) {
        const bool is_left = is(node.children[0], Type::Kind::pointer);
        const Node& pointer = node.children[is_left ? 0 : 1];
        if (!is(pointer, Type::Kind::pointer)) return {};
        Place result = pointee(pointer);
        const Polynomial index = polynomial(variables_, node.children[is_left ? 1 : 0]);
        const auto size_bytes =
            static_cast<std::int64_t>(tree_.types[tree_.type_of(pointer).element].size_bytes);
        if (!result.address || index.bits < 32 || size_bytes == 0) return somewhere_in(result);
        result.address = *result.address + index * Polynomial::of(sign * size_bytes);
        return result;
    }

    Place member(const Node& node) {
        const std::vector<syntax::Field>& fields = tree_.types[node.target].fields;
        const auto field = std::ranges::find(fields, node.text, &syntax::Field::name);
        if (field == fields.end() || tree_.types[field->type].kind == Type::Kind::reference) return {};
        if (node.children.empty()) return {{Memory::Kind::buffer, nullptr, this_pointer}};
        const Node& whole = node.children[0];
        Place result = is(whole, Type::Kind::pointer) ? pointee(whole) : place(whole);
        if (!result.address || node.is_packed || node.text.empty()) return somewhere_in(result);
        result.address = *result.address + Polynomial::of(static_cast<std::int64_t>(field->offset_bytes));
        return result;
    }

    bool is_constant(const Type& type) const {
        return type.is_const || (type.kind == Type::Kind::array && is_constant(tree_.types[type.element]));
    }

    bool is_in_constant_memory(const Node& name) const {
        bool is_declared = false;
        for (const Declaration& declaration : unit_.declarations()) {
            if (!contains_token(declaration.names, symbol_of(name.text))) continue;
            if (!contains_token(declaration.expanded, "__constant__"_id)) return false;
            is_declared = true;
        }
        return is_declared;
    }

    Place named(const Node& name) {
        const Variable* variable = variables_.find(name);
        if (!variable || variable->declaration->is_static) {
            const bool is_fixed =
                is_constant(tree_.type_of(name)) || (!variable && is_in_constant_memory(name));
            return {{is_fixed ? Memory::Kind::constant : Memory::Kind::unknown}};
        }
        const Node& declaration = *variable->declaration;
        if (!is(declaration, Type::Kind::reference)) return {{Memory::Kind::local, variable}, Polynomial{}};
        if (variable->is_parameter) return {{Memory::Kind::buffer, variable, declaration.text}};
        if (declaration.children.empty() || is_within(name, declaration)) return {};
        const Node& bound = declaration.children[0];
        const Place result = place(bound);
        return result.address && lasts(variables_, *result.address, *variable, bound) ? result
                                                                                      : somewhere_in(result);
    }

    Place pointee_of(const Variable* variable) {
        if (!variable || variable->escapes || std::ranges::count(open_, variable) > 0) return {};
        if (const auto known = pointees_.find(variable); known != pointees_.end()) return known->second;
        open_.push_back(variable);
        Place result{memory_of(*variable), Polynomial::of(atom_of(*variable))};
        if (const Node* value = only_value(variables_, *variable)) {
            const Place set = pointee(*value);
            if (set.address && lasts(variables_, *set.address, *variable, *value))
                result = set;
            else if (result.memory.kind != Memory::Kind::buffer)
                result.address.reset();
        } else if (result.memory.kind != Memory::Kind::buffer) {
            result.address.reset();
        }
        open_.pop_back();
        return pointees_[variable] = result;
    }

    // The one that all of a pointer's values lie in.
    Memory memory_of(const Variable& variable) {
        std::vector<Memory> all;
        if (variable.is_parameter)
            all.push_back({Memory::Kind::buffer, &variable, variable.declaration->text});
        for (const Node& initialiser : variable.declaration->children)
            all.push_back(pointee(initialiser).memory);
        for (const Node* change : variable.changes) {
            if (change->text != "=") continue;
            const Node& value = stripped(change->children[1]);
            const bool only_moves = value.kind == Node::Kind::binary &&
                                    (value.text == "+" || value.text == "-") &&
                                    variables_.find(value.children[0]) == &variable;
            if (!only_moves) all.push_back(pointee(change->children[1]).memory);
        }
        return !all.empty() && std::ranges::count(all, all[0]) == std::ssize(all) ? all[0] : Memory{};
    }

    Place pointee_of_field(const Node& node) {
        const Node* whole = &node;
        std::string path;
        for (; whole->kind == Node::Kind::member; whole = &stripped(whole->children[0])) {
            if (whole->children.empty() || is(whole->children[0], Type::Kind::pointer)) return {};
            path.insert(0, "." + whole->text);
        }
        const Variable* variable = variables_.find(*whole);
        if (!variable || !variable->is_parameter || !variable->is_fixed()) return {};
        const std::string name = whole->text + path;
        return {{Memory::Kind::buffer, variable, name},
                Polynomial::of(syntax::Atom{syntax::Atom::Kind::field, name, whole->target, &node})};
    }

    const Unit& unit_;
    const syntax::Variables& variables_;
    const syntax::Tree& tree_;
    std::vector<const Variable*> open_;
    std::map<const Variable*, Place> pointees_;
};

// What a helper does outside its own variables.
struct OuterAccess {
    std::size_t argument = syntax::none;  // that it goes through, if that is known; an object is the first
    bool writes = false;
    std::string atomic;
    bool is_discarded = false;

    bool operator<(const OuterAccess& other) const {
        return std::tie(argument, writes, atomic, is_discarded) <
               std::tie(other.argument, other.writes, other.atomic, other.is_discarded);
    }
};

using Summaries = std::map<std::size_t, std::set<OuterAccess>>;

class AccessFinder {
public:
    AccessFinder(const Unit& unit, const syntax::Variables& variables, Summaries& summaries)
        : unit_(unit),
          variables_(variables),
          tree_(variables.tree()),
          locator_(unit, variables),
          summaries_(summaries) {}

    std::vector<Access> find() {
        run(variables_.function().body);
        return std::move(found_);
    }

private:
    Access& add(const Node& node, Place place, bool reads, bool writes) {
        return found_.emplace_back(Access{.node = &node,
                                          .memory = std::move(place.memory),
                                          .address = std::move(place.address),
                                          .size_bytes = tree_.type_of(node).size_bytes,
                                          .reads = reads,
                                          .writes = writes,
                                          .at = at_});
    }

    static bool is_lvalue(const Node& node) {
        return node.kind == Node::Kind::name || node.kind == Node::Kind::member ||
               node.kind == Node::Kind::subscript || (node.kind == Node::Kind::unary && node.text == "*");
    }

    static const Node& without_parentheses(const Node& node) {
        return node.kind == Node::Kind::parentheses ? without_parentheses(node.children[0]) : node;
    }

    static bool discards(const Node& statement, std::size_t child) {
        switch (statement.form) {
            case Node::Form::block:
            case Node::Form::label: return true;
            case Node::Form::for_loop: return child != 1;
            case Node::Form::do_loop: return child == 0;
            case Node::Form::branch:
            case Node::Form::while_loop: return child > 0;
            default: return false;
        }
    }

    // Of what a function returned by value.
    bool is_part_of_result(const Node& node) const {
        if (node.kind != Node::Kind::member || node.children.empty() ||
            locator_.is(node.children[0], Type::Kind::pointer))
            return false;
        return stripped(node.children[0]).kind == Node::Kind::call ||
               is_part_of_result(stripped(node.children[0]));
    }

    void run(const Node& node, bool is_discarded = false) {
        if (node.has_value || !variables_.built_in(node).empty()) return;
        if (node.begin != node.end) at_ = node.begin;
        if (is_lvalue(node)) {
            if (!is_part_of_result(node)) add(node, locator_.place(node), true, false);
            return locate(node);
        }
        if (is_assignment(node) || is_increment(node) ||
            (node.kind == Node::Kind::copy && node.children.size() == 2))
            return assign(node, is_discarded);
        if (node.kind == Node::Kind::call) return call(node, is_discarded);
        if (node.kind == Node::Kind::other || node.kind == Node::Kind::opaque ||
            node.kind == Node::Kind::lambda || node.text == ".*" || node.text == "->*")
            add(node, {}, true, true);
        for (std::size_t k = 0; k < node.children.size(); k++) {
            const Node& child = node.children[k];
            const bool only_locates =
                (node.kind == Node::Kind::unary && node.text == "&") ||
                (node.kind == Node::Kind::variable && locator_.is(node, Type::Kind::reference) &&
                 !tree_.type_of(child).is_const) ||
                (node.kind == Node::Kind::implicit && locator_.is(child, Type::Kind::array));
            // A cast to a reference reads as much as its own type has.
            if (node.kind == Node::Kind::cast && is_lvalue(without_parentheses(child)) && !child.has_value)
                add(node, somewhere_in(locator_.place(child)), true, false);
            if (only_locates)
                locate(child);
            else
                run(child, discards(node, k) ||
                               (is_discarded && (node.kind == Node::Kind::parentheses || node.text == ",")));
        }
    }

    // Does what it takes to find an lvalue, without reading it.
    void locate(const Node& wrapped) {
        const Node& node = without_parentheses(wrapped);
        if (node.kind == Node::Kind::implicit && locator_.is(node, Type::Kind::record))
            return locate(node.children[0]);
        if (!is_lvalue(node)) return run(node);
        for (const Node& child : node.children)
            if (node.kind == Node::Kind::member && !locator_.is(child, Type::Kind::pointer))
                locate(child);
            else
                run(child);
    }

    void assign(const Node& node, bool is_discarded) {
        const Node& target = without_parentheses(node.children[0]);
        Access& access =
            add(target, locator_.place(target), node.kind != Node::Kind::copy && node.text != "=", true);
        access.assignment = &node;
        access.is_discarded = is_discarded;
        locate(target);
        if (node.children.size() > 1) run(node.children[1]);
    }

    Place reached_by(const Node& argument) {
        const bool is_pointer =
            locator_.is(argument, Type::Kind::pointer) || argument.kind == Node::Kind::self;
        // A reference to a pointer leads both to the pointer and to wherever that points.
        if (is_pointer && argument.is_bound) return {};
        if (is_pointer) return somewhere_in(locator_.pointee(argument));
        const Node& bare = stripped(argument);
        const bool is_temporary =
            bare.kind == Node::Kind::inert || bare.kind == Node::Kind::call ||
            (bare.kind == Node::Kind::binary && !is_assignment(bare) && bare.text != ",");
        const bool is_reference = bare.kind == Node::Kind::call && !tree_.type_of(argument).is_const;
        return is_temporary && !is_reference ? Place{{Memory::Kind::constant}}
                                             : somewhere_in(locator_.place(argument));
    }

    void call(const Node& node, bool is_discarded) {
        if (node.target == syntax::none)
            call_library(node, is_discarded);
        else
            call_helper(node);
        for (const Node& argument : node.children) run(argument);
    }

    void call_helper(const Node& node) {
        const syntax::Function& helper = tree_.functions[node.target];
        if (tree_.types[helper.result].kind == Type::Kind::reference) add(node, {}, true, false);
        for (const OuterAccess& outer : summary_of(node.target, node.has_object)) {
            Place place =
                outer.argument < node.children.size() ? reached_by(node.children[outer.argument]) : Place{};
            if (outer.writes && place.memory.kind == Memory::Kind::constant) place = {};
            Access& access = add(node, place, true, outer.writes);
            access.atomic = outer.atomic;
            access.is_discarded = outer.is_discarded;
        }
    }

    const std::set<OuterAccess>& summary_of(std::size_t index, bool has_object) {
        // That is what a recursive call finds.
        const auto [known, is_new] = summaries_.try_emplace(index, std::set{OuterAccess{.writes = true}});
        if (!is_new) return known->second;
        const syntax::Function& helper = tree_.functions[index];
        const syntax::Variables variables(unit_, tree_, helper);
        std::set<OuterAccess> summary;
        for (const Access& access : AccessFinder(unit_, variables, summaries_).find()) {
            const Memory& memory = access.memory;
            if (memory.kind == Memory::Kind::local || memory.kind == Memory::Kind::constant) continue;
            OuterAccess outer{syntax::none, access.writes, access.atomic, access.is_discarded};
            if (memory.buffer == this_pointer && has_object) outer.argument = 0;
            if (memory.variable && memory.buffer == memory.variable->declaration->text)
                outer.argument =
                    static_cast<std::size_t>(memory.variable->declaration - helper.parameters.data()) +
                    has_object;
            summary.insert(outer);
        }
        return known->second = std::move(summary);
    }

    bool holds_pointers(const Type& type) const {
        if (type.kind == Type::Kind::array) return holds_pointers(tree_.types[type.element]);
        if (type.kind != Type::Kind::record) return type.kind != Type::Kind::number;
        return std::ranges::any_of(
            type.fields, [&](const syntax::Field& field) { return holds_pointers(tree_.types[field.type]); });
    }

    // It touches only what its arguments lead to. The tree also shows no body for a user's constructor.
    bool is_plain_library(const Node& node) const {
        static const auto others = words_of(
            "printf vprintf malloc free __trap __brkpt __assert __prof_trigger surf "
            "cuda operator()");
        const std::string_view name = std::string_view(node.text).substr(node.text.rfind(':') + 1);
        // Its name, or that of a class or a function that it is declared in.
        const auto declares = [&](const Declaration& one) {
            return !one.is_library && std::ranges::any_of(one.names, [&](const Token* own) {
                return ("::" + node.text + "::").find("::" + std::string(own->text()) + "::") !=
                       std::string::npos;
            });
        };
        const auto hides_pointers = [&](const Node& argument) {
            const Type& type = tree_.type_of(argument);
            const Type& reached = type.kind == Type::Kind::pointer ? tree_.types[type.element] : type;
            return reached.spelling != "void" && reached.spelling != "const void" && holds_pointers(reached);
        };
        return std::ranges::none_of(others, [&](std::string_view one) { return name.starts_with(one); }) &&
               std::ranges::none_of(unit_.declarations(), declares) &&
               std::ranges::none_of(node.children, hides_pointers);
    }

    void call_library(const Node& node, bool is_discarded) {
        if (!is_plain_library(node)) {
            add(node, {}, true, true);
            return;
        }
        for (const Node& argument : node.children) {
            const Type& type = tree_.type_of(argument);
            const bool is_pointer = type.kind == Type::Kind::pointer;
            const bool is_object = node.has_object && &argument == &node.children.front();
            const bool writes = !(is_pointer ? tree_.types[type.element] : type).is_const;
            if (!is_pointer && !(writes && (argument.is_bound || is_object))) continue;
            // As in an assignment to a __half.
            if (const Node& target = without_parentheses(argument); !is_pointer && is_lvalue(target)) {
                add(target, locator_.place(target), true, true);
                continue;
            }
            const Place place = reached_by(argument);
            if (!is_pointer && place.memory.kind == Memory::Kind::constant) continue;
            Access& access = add(node, place, true, writes);
            if (node.text.starts_with("atomic")) access.atomic = node.text;
            access.is_discarded = is_discarded;
        }
    }

    const Unit& unit_;
    const syntax::Variables& variables_;
    const syntax::Tree& tree_;
    Locator locator_;
    Summaries& summaries_;
    std::vector<Access> found_;
    std::size_t at_ = 0;
};

}  // namespace

std::vector<Access> find_accesses(const Unit& unit, const syntax::Variables& variables) {
    Summaries summaries;
    return AccessFinder(unit, variables, summaries).find();
}

}  // namespace warptune::loops
