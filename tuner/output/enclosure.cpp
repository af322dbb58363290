#include "tuner/output/enclosure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <unordered_set>

#include "core/input_error.hpp"
#include "core/steps.hpp"
#include "tuner/output/arch_guards.hpp"
#include "tuner/output/cpp_text.hpp"
#include "tuner/output/stored_source.hpp"
#include "tuner/source/headers.hpp"
#include "tuner/source/program.hpp"
#include "tuner/source/writer.hpp"

namespace warptune {
namespace {

std::string_view outermost_name(const NamespaceScope* scope) {
    return !scope ? "" : scope->parent ? outermost_name(scope->parent) : scope->name->text();
}

Symbol identity_of(const Declaration& declaration) {
    return join_symbols(key_of(declaration.scope), declaration.hash);
}

bool names_a_namespace(const Declaration& declaration) {
    return declaration.kind == DeclarationKind::using_directive ||
           declaration.kind == DeclarationKind::namespace_alias;
}

std::vector<std::string> type_spellings(const Call& call) {
    std::vector<std::string> spellings;
    for (const Parameter& parameter : call.parameters) spellings.push_back(parameter.type.spelling);
    for (const Buffer& buffer : call.buffers) spellings.push_back(buffer.element.spelling);
    return spellings;
}

// Tells the declarations of a stored source apart by who wrote them.
class Authors {
public:
    explicit Authors(const Plan& plan) {
        add_spaces(plan.original);
        for (const Route& route : plan.routes) add_spaces(route);
        const Unit original = stored_unit(plan, {&plan.original, 1}, type_spellings(plan.call));
        for (const Declaration& declaration : original.declarations())
            originals_.insert(identity_of(declaration));
    }

    bool is_of_a_route(const Declaration& declaration) const {
        return spaces_.contains(outermost_name(declaration.scope));
    }
    // As the user's files have it, and the same for every route.
    bool is_users(const Declaration& declaration) const {
        return originals_.contains(identity_of(declaration)) && !is_of_a_route(declaration);
    }

private:
    // A merged plan has "tuned_1" around "tuned", and may have some of the latter by itself.
    void add_spaces(const Route& route) {
        const std::string_view name = first_launch(route).entry.name;
        spaces_.insert({name.substr(0, name.find("::")),
                        std::string_view(route.label).substr(0, route.label.find('_'))});
    }

    std::set<std::string_view> spaces_;
    std::unordered_set<Symbol> originals_;
};

// A template may call the copy of a helper that follows it, and find that by its arguments' types. Once the
// copy has left those types' namespace, it has to come first.
Unit with_copies_first(const Unit& unit, const Authors& authors) {
    const std::vector<Declaration>& all = unit.declarations();
    std::vector<std::size_t> order;
    std::vector<bool> is_seen(all.size());
    const auto is_copy = [&](const Declaration& one) {
        return one.kind == DeclarationKind::function && !one.is_library && !authors.is_users(one) &&
               !authors.is_of_a_route(one) && outermost_name(one.home) != "warptune";
    };
    const auto is_declared = [&](const Declaration& copy) {
        return std::ranges::any_of(
            order, [&](std::size_t k) { return contains_token(all[k].names, copy.names[0]->id); });
    };
    const std::function<void(std::size_t, bool)> add = [&](std::size_t index, bool is_early) {
        if (is_seen[index]) return;
        is_seen[index] = true;
        for (const std::size_t needed : all[index].needs)
            if (is_early ? !authors.is_of_a_route(all[needed])
                         : is_copy(all[needed]) && !is_declared(all[needed]))
                add(needed, true);
        order.push_back(index);
    };
    for (std::size_t index = 0; index < all.size(); index++) add(index, false);

    const auto new_index = [&](std::size_t old) {
        return static_cast<std::size_t>(std::ranges::find(order, old) - order.begin());
    };
    Unit::Data data = unit.data();
    data.kernel = new_index(data.kernel);
    for (std::size_t at = 0; at < order.size(); at++) {
        data.declarations[at] = all[order[at]];
        for (std::size_t& needed : data.declarations[at].needs) needed = new_index(needed);
    }
    return Unit(std::make_shared<const Unit::Data>(std::move(data)));
}

// Whether a call could find the function through its arguments' types, and so only beside those types.
bool may_be_found_by_argument(const Declaration& function) {
    if (function.kind != DeclarationKind::function) return false;
    if (function.is_operator || may_be_built_in_function(function.names[0]->text())) return true;
    const Code code(function.expanded);
    const Outline outline = outline_declaration(code, 0, code.tokens.size(), false);
    if (outline.parameters == no_token) return false;
    const TokenSpan template_header = code.tokens.first(outline.specifiers);
    return std::ranges::any_of(parameters_of(code, outline), [&](TokenSpan parameter) {
        return std::ranges::any_of(parameter, [&](const Token* token) {
            return token->is_name() && token != declared_name(parameter) && !token->text().ends_with("_t") &&
                   !contains_token(template_header, token->id);
        });
    });
}

// Picks what must stay where the user put it, with all that it needs.
Sharing staying_declarations(const Unit& unit, const Call& call, const Authors& authors) {
    TokenStore store;
    const Tokens types = store.tokenize(fmt::format("{}", fmt::join(type_spellings(call), " ")));
    const std::set<std::string_view> libraries{"std", "cuda", "cub", "thrust", "cooperative_groups"};
    const auto is_in_a_type = [&](const Token* name) { return contains_token(types, name->id); };
    const std::vector<Declaration>& all = unit.declarations();
    // Moved, it could hide the other, or be seen where only the other was.
    const auto has_a_namesake = [&](const Declaration& function) {
        return function.kind == DeclarationKind::function &&
               std::ranges::any_of(all, [&](const Declaration& other) {
                   return other.kind == DeclarationKind::function &&
                          other.names[0]->id == function.names[0]->id &&
                          key_of(other.home) != key_of(function.home) && authors.is_users(other) &&
                          outermost_name(other.home) != "warptune";
               });
    };
    std::set<const Declaration*> stay;
    for (const Declaration& one : all) {
        if (!authors.is_users(one) || outermost_name(one.home) == "warptune") continue;
        const bool specialises_a_library = libraries.contains(outermost_name(one.home));
        if (specialises_a_library || std::ranges::any_of(one.names, is_in_a_type) ||
            may_be_found_by_argument(one) || has_a_namesake(one))
            stay.insert(&one);
    }
    for (;;) {
        Sharing picked(unit, [&](const Declaration& one) { return stay.contains(&one); });
        const std::size_t before = stay.size();
        for (const Declaration& one : all) {
            if (!picked.is_own(one)) continue;
            for (const std::size_t needed : one.needs)
                if (!authors.is_of_a_route(all[needed])) stay.insert(&all[needed]);
        }
        if (stay.size() == before) return picked;
    }
}

std::string guarded_declarations(const Unit& unit, const Sharing& staying, const Authors& authors) {
    Listing out;
    DeclarationWriter writer(out);
    for (const Declaration& declaration : unit.declarations()) {
        if (names_a_namespace(declaration) && authors.is_users(declaration)) {
            writer.write(declaration);
        } else if (staying.is_own(declaration)) {
            writer.prepare(declaration);
            out.add(fmt::format("#ifndef WARPTUNE_HAS_{0:016X}\n#define WARPTUNE_HAS_{0:016X}\n",
                                identity_of(declaration)));
            writer.write(declaration);
            out.add("#endif\n");
        }
    }
    writer.finish();
    return out.text();
}

// Lets the including file use the user's other definitions by their own names. The first export to offer a
// name has it. A using-directive, unlike a using-declaration, hides them from other exports' calls.
std::string offered_names(const Unit& unit, const std::string& space,
                          const std::function<bool(const Declaration&)>& is_offered) {
    Listing out;
    DeclarationWriter writer(out);
    std::set<std::string> offered;
    for (const Declaration& declaration : unit.declarations()) {
        if (!is_offered(declaration)) continue;
        for (const Token* name : declaration.names) {
            const std::string qualified = prefix_of(declaration.home).append(name->text());
            if (!offered.insert(qualified).second) continue;
            writer.write_line(
                declaration.home,
                fmt::format("#ifndef WARPTUNE_OFFERS_{0:016X}\n#define WARPTUNE_OFFERS_{0:016X}\n"
                            "namespace warptune_{0:016x} {{ using ::{1}::{2}; }}\n"
                            "using namespace warptune_{0:016x};\n#endif",
                            symbol_of(qualified), space, qualified));
        }
    }
    writer.finish();
    return out.text();
}

// The stored source undefines its macros when it is done with them, which must not reach the file around it.
std::string with_own_macros(const std::string& code) {
    static const std::regex undefinition("#undef (\\w+)");
    std::set<std::string> macros;
    for (std::sregex_iterator match(code.begin(), code.end(), undefinition), end; match != end; ++match)
        macros.insert((*match)[1]);
    return with_macros_aside(macros, code);
}

std::string includes_of(const NamedUnit& named) {
    Listing out;
    write_includes({named}, out);
    return out.text();
}

// Names the routes' kernels and variables as the program has them, and gives its text.
std::string move_routes(const Program& program, const std::string& space, std::span<Route> routes,
                        const ArchGuards& guards) {
    std::vector<std::pair<std::string, int>> kernels;
    for (std::size_t k = 0; k < routes.size(); k++) {
        move_into(program, space, routes[k]);
        for (const Step& step : routes[k].steps)
            if (step.kind == Step::Kind::launch && k < guards.least_archs.size())
                kernels.emplace_back(step.entry.name, guards.least_archs[k]);
    }
    return with_arch_guards(program.text(), kernels, guards.covers_helpers);
}

// "vision::box<3>" for "fallback::original::vision::box<3>".
std::string in_users_code(const Plan& plan, const std::string& name) {
    const std::string_view kernel = first_launch(plan.original).entry.name;
    constexpr std::string_view last = "original::";
    const std::string prefix(kernel.substr(0, kernel.find(last) + last.size()));
    return std::regex_replace(name, std::regex("\\b" + prefix), "");
}

}  // namespace

Enclosure enclose_whole(const Plan& plan, const std::string& space, const std::vector<int>& least_archs) {
    std::vector<Route> routes = plan.routes;
    routes.push_back(plan.original);
    std::vector<std::string> names = type_spellings(plan.call);
    std::vector<std::string> conversions;
    std::set<std::string> index_functions;
    for (const Layout& layout : plan.layouts) {
        names.push_back(layout.index_function);
        index_functions.insert(layout.index_function);
        conversions.insert(conversions.end(), {layout.to_relaid.name, layout.to_plain.name});
    }
    const Authors authors(plan);
    const NamedUnit named{space, with_copies_first(stored_unit(plan, routes, names, conversions), authors)};
    const Sharing staying = staying_declarations(named.unit, plan.call, authors);
    const Program program(named,
                          Sharing(named.unit, [&](const Declaration& one) { return !staying.is_own(one); }));
    const auto is_offered = [&](const Declaration& one) {
        if (one.names.empty() || staying.is_own(one) || names_a_namespace(one)) return false;
        return (authors.is_users(one) && outermost_name(one.home) != "warptune") ||
               index_functions.contains(prefix_of(one.home).append(one.names[0]->text()));
    };

    Enclosure made{plan, includes_of(named)};
    made.plan.source = with_own_macros(guarded_declarations(named.unit, staying, authors) +
                                       move_routes(program, space, routes, {least_archs}) +
                                       offered_names(named.unit, space, is_offered));
    made.plan.original = routes.back();
    made.plan.routes.assign(routes.begin(), routes.end() - 1);
    for (Layout& layout : made.plan.layouts)
        for (std::string* name : {&layout.index_function, &layout.to_relaid.name, &layout.to_plain.name})
            *name = program.qualify(space, *name);
    for (Parameter& parameter : made.plan.call.parameters)
        parameter.type.spelling = program.qualify(space, parameter.type.spelling);
    for (Buffer& buffer : made.plan.call.buffers)
        buffer.element.spelling = program.qualify(space, buffer.element.spelling);
    return made;
}

Enclosure enclose_tuned(const Plan& plan, const std::string& space, const ArchGuards& guards,
                        bool is_internal) {
    Enclosure made{plan};
    made.plan.source.clear();
    Route& original = made.plan.original;
    std::string& kernel = first_launch(original).entry.name;
    kernel = in_users_code(plan, kernel);
    // The stored source has a specialisation as a plain function.
    if (const std::size_t open = plan.call.kernel.find('<');
        kernel.find('<') == kernel.npos && open < plan.call.kernel.find('('))
        kernel +=
            plan.call.kernel.substr(open, plan.call.kernel.rfind('>', plan.call.kernel.find('(')) + 1 - open);
    for (auto& symbol : original.symbols) symbol.second.name = in_users_code(plan, symbol.second.name);
    if (plan.routes.empty()) return made;

    const Authors authors(plan);
    const NamedUnit named{space, with_copies_first(stored_unit(plan, plan.routes), authors)};
    const Program program(
        named, Sharing(named.unit, [&](const Declaration& one) { return !authors.is_users(one); }));
    const std::string code = move_routes(program, space, made.plan.routes, guards);
    for (const Route& route : made.plan.routes)
        for (const auto& [buffer, variable] : route.symbols)
            if (variable.name.starts_with(space + "::"))
                throw InputError(
                    fmt::format("the winner of {} declares the variable '{}' otherwise than the original "
                                "does, and so cannot "
                                "use yours. Its standalone export has a copy of its own",
                                plan.call.kernel, buffer));
    made.includes = includes_of(named);
    made.plan.source = with_own_macros(is_internal ? "namespace {\n" + code + "}  // namespace\n" : code);
    return made;
}

std::string with_macros_aside(const std::set<std::string>& macros, const std::string& code) {
    std::string before;
    std::string after;
    for (const std::string& macro : macros) {
        before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
        after += fmt::format("#pragma pop_macro(\"{}\")\n", macro);
    }
    return macros.empty() ? code : fmt::format("{}\n{}{}", before, code, after);
}

}  // namespace warptune
