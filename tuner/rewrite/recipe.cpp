#include "tuner/rewrite/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/loops.hpp"
#include "tuner/rewrite/wrapper.hpp"

namespace warptune {
namespace {

constexpr std::size_t signature_columns = 110;

std::string accessor_type(const PointerRecipe& pointer) {
    if (pointer.load == "shared")
        return fmt::format("warptune::SharedTable<{}, {}>", pointer.element, pointer.length);
    std::string input = fmt::format("warptune::Input<{}, warptune::{}>", pointer.element, pointer.load);
    if (pointer.columns == 0) return input;
    return fmt::format("warptune::Transposed<{}, {}, {}, {}>", input,
                       pointer.length >> 32 ? "size_t" : "unsigned", pointer.length / pointer.columns,
                       pointer.columns);
}

// Without its default value, and without __grid_constant__, which only a kernel's const parameter can have.
Tokens bare_parameter(const KernelParameter& parameter, bool is_assigned) {
    Tokens tokens;
    int depth = 0;
    for (const Token* token : parameter.tokens) {
        if (token->id == "="_id) break;
        depth += (token->id == "<"_id) - (token->id == ">"_id) - 2 * (token->id == ">>"_id);
        const bool dropped =
            token->id == "__grid_constant__"_id || (is_assigned && depth == 0 && token->id == "const"_id);
        if (!dropped) tokens.push_back(token);
    }
    return tokens;
}

std::string restricted_parameter(TokenSpan tokens, const Token* name) {
    const auto at = static_cast<std::size_t>(std::ranges::find(tokens, name) - tokens.begin());
    const std::string type = spell(tokens.first(at));
    if (id_at(tokens, at + 1) != "["_id)
        return fmt::format("{} __restrict__ {}", type, spell(tokens.subspan(at)));
    const std::string bounds = spell(tokens.subspan(skip_group(tokens, at + 1)));
    return bounds.empty() ? fmt::format("{}* __restrict__ {}", type, name->text())
                          : fmt::format("{} (*__restrict__ {}){}", type, name->text(), bounds);
}

class KernelWriter {
public:
    KernelWriter(const Unit& unit, const Recipe& recipe)
        : unit_(unit), parts_(unit.kernel_parts()), recipe_(recipe) {}

    // `void dsp::blur() {}` is written inside its namespace, since its first declaration is not kept.
    Listing write(const std::optional<Wrapper>& wrapper) {
        std::vector<std::string_view> namespaces;
        const Declaration& kernel = unit_.kernel();
        for (auto scope = kernel.home; scope && key_of(scope) != key_of(kernel.scope); scope = scope->parent)
            namespaces.insert(namespaces.begin(), scope->name->text());
        for (const std::string_view name : namespaces) out_.add(fmt::format("namespace {} {{\n", name));
        out_.add(own_comment(kernel.written.front()->lead()));
        if (wrapper) {
            signature("__device__ __forceinline__ void " + wrapper->function, body_parameters(),
                      wrapper->built_ins);
            add_unrolled_body(out_, parts_, recipe_.unroll);
            out_.blank_line();
            signature(kernel_head(), kernel_parameters(), wrapper->further_parameters);
            out_.add(" {\n" + wrapper->statements + "}\n");
        } else {
            signature(kernel_head(), kernel_parameters(), {});
            add_unrolled_body(out_, parts_, recipe_.unroll);
        }
        for (std::size_t k = 0; k < namespaces.size(); k++) out_.add("}\n");
        return std::move(out_);
    }

private:
    PointerRecipe pointer(std::size_t index) const {
        return recipe_.pointers.contains(index) ? recipe_.pointers.at(index) : PointerRecipe{};
    }

    // The user's own bounds are for the user's block.
    std::string kernel_head() const {
        const bool keeps_bounds = recipe_.launch_bounds.empty() && !recipe_.mapping.moves_any();
        std::string head = "__global__ void ";
        const TokenSpan specifiers = parts_.specifiers;
        for (std::size_t at = 0; at < specifiers.size(); at++) {
            const Symbol id = specifiers[at]->id;
            if (id_at(specifiers, at + 1) != "("_id) continue;
            const std::size_t end = skip_group(specifiers, at + 1);
            if (id != "__launch_bounds__"_id || keeps_bounds)
                head += spell(specifiers.subspan(at, end - at)) + " ";
            at = end - 1;
        }
        if (!recipe_.launch_bounds.empty())
            head += fmt::format("__launch_bounds__({}) ", recipe_.launch_bounds);
        return head.append(parts_.name->text());
    }

    std::vector<std::string> kernel_parameters() const {
        std::vector<std::string> declared;
        for (const KernelParameter& parameter : parts_.parameters) {
            const std::size_t index = declared.size();
            const auto sets_field = [&](const KnownScalar& known) {
                return known.parameter == index && known.is_field;
            };
            const Tokens tokens =
                bare_parameter(parameter, std::ranges::any_of(recipe_.constants, sets_field));
            const PointerRecipe own = pointer(index);
            if (own.is_texture())
                declared.push_back(fmt::format("{} {}",
                                               accessor_type({.element = own.element, .load = own.load}),
                                               parameter.name->text()));
            else
                declared.push_back(own.restricted ? restricted_parameter(tokens, parameter.name)
                                                  : spell(tokens));
        }
        return declared;
    }

    std::vector<std::string> body_parameters() const {
        std::vector<std::string> declared;
        for (std::size_t index = 0; index < parts_.parameters.size(); index++) {
            const KernelParameter& parameter = parts_.parameters[index];
            if (!parameter.name) continue;
            const PointerRecipe own = pointer(index);
            declared.push_back(own.is_accessor()
                                   ? fmt::format("{} {}", accessor_type(own), parameter.name->text())
                                   : spell(bare_parameter(parameter, false)));
        }
        return declared;
    }

    void signature(const std::string& head, std::vector<std::string> parameters,
                   const std::vector<std::string>& further) {
        parameters.insert(parameters.end(), further.begin(), further.end());
        if (!parts_.template_header.empty()) out_.add(spell(parts_.template_header) + "\n");
        std::string text = head + "(";
        for (std::size_t k = 0; k < parameters.size(); k++) {
            const std::size_t column = text.size() - (text.rfind('\n') + 1);
            text += column + parameters[k].size() + 4 > signature_columns ? "\n    " : k > 0 ? " " : "";
            text += parameters[k] + (k + 1 < parameters.size() ? "," : "");
        }
        out_.add(text + ")");
    }

    const Unit& unit_;
    const KernelParts parts_;
    const Recipe& recipe_;
    Listing out_;
};

}  // namespace

bool Recipe::needs_wrapper() const {
    const auto is_passed_differently = [](const auto& one) {
        return one.second.aligned || one.second.is_accessor();
    };
    return mapping.moves_any() || fixes_block || built_ins_are_arguments || !constants.empty() ||
           std::ranges::any_of(pointers, is_passed_differently);
}

Rewritten rewrite_kernel(const KernelSource& source, const Recipe& recipe) {
    std::optional<Wrapper> wrapper;
    if (recipe.needs_wrapper()) wrapper = write_wrapper(source.unit, recipe);
    const Listing code = KernelWriter(source.unit, recipe).write(wrapper);
    return {{source.unit.with_kernel(code, source.name), source.name, source.symbols, true},
            wrapper ? wrapper->grid_axes : std::vector<std::size_t>{}};
}

}  // namespace warptune
