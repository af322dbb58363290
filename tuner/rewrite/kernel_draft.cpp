#include "tuner/rewrite/kernel_draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/wrap.hpp"

namespace warptune {
namespace {

std::string or_else(const std::string& text, const std::string& otherwise) {
    return text.empty() ? otherwise : text;
}

class KernelWriter {
public:
    KernelWriter(const Unit& unit, const KernelDraft& draft)
        : unit_(unit), parts_(unit.kernel_parts()), draft_(draft) {}

    // `void dsp::blur() {}` is written inside its namespace, since its first declaration is not kept.
    Listing write(std::vector<CodeEdit> body_edits) {
        std::vector<std::string_view> namespaces;
        const Declaration& kernel = unit_.kernel();
        for (auto scope = kernel.home; scope && key_of(scope) != key_of(kernel.scope); scope = scope->parent)
            namespaces.insert(namespaces.begin(), scope->name->text());
        for (const std::string_view name : namespaces) out_.add(fmt::format("namespace {} {{\n", name));
        out_.add(own_comment(kernel.written.front()->lead()));
        const bool has_wrapper = draft_.needs_wrapper();
        const std::string function = fresh_name(unit_, std::string(parts_.name->text()) + "_thread");
        if (draft_.together) write_rehearsal(body_edits);
        if (has_wrapper)
            signature("__device__ __forceinline__ void " + function, body_parameters(), draft_.deduced_type);
        else
            signature(kernel_head(), kernel_parameters());
        const std::size_t end = kernel.expanded.size();
        add_edited(out_, kernel, end - parts_.body.size(), end, std::move(body_edits), " ");
        if (has_wrapper) {
            out_.blank_line();
            signature(kernel_head(), kernel_parameters());
            out_.add(" {\n" + statements(function) + "}\n");
        }
        for (std::size_t k = 0; k < namespaces.size(); k++) out_.add("}\n");
        return std::move(out_);
    }

private:
    std::string rehearsal_name() const {
        return fresh_name(unit_, std::string(parts_.name->text()) + "_addresses");
    }

    void write_rehearsal(const std::vector<CodeEdit>& body_edits) {
        signature("__device__ __forceinline__ bool " + rehearsal_name(), body_parameters());
        out_.add(" {\n");
        for (const QuotedLine& line : draft_.together->rehearsal) {
            const std::string indentation(4 * line.depth, ' ');
            if (line.begin == line.end) {
                out_.add(indentation + line.before + "\n");
                continue;
            }
            std::vector<CodeEdit> edits{{0, line.begin, line.end, line.before, line.after}};
            std::ranges::copy(line.edits, std::back_inserter(edits));
            std::ranges::copy_if(body_edits, std::back_inserter(edits), [&](const CodeEdit& edit) {
                return edit.begin >= line.begin && edit.end <= line.end;
            });
            add_edited(out_, unit_.kernel(), line.begin, line.end, std::move(edits), indentation);
        }
        out_.add("}\n");
        out_.blank_line();
    }

    std::string kernel_head() const {
        std::string head = "__global__ void ";
        const TokenSpan specifiers = parts_.specifiers;
        for (std::size_t at = 0; at < specifiers.size(); at++) {
            if (id_at(specifiers, at + 1) != "("_id) continue;
            const std::size_t end = skip_group(specifiers, at + 1);
            if (specifiers[at]->id != "__launch_bounds__"_id || !draft_.launch_bounds)
                head += spell(specifiers.subspan(at, end - at)) + " ";
            at = end - 1;
        }
        if (const std::string bounds = draft_.launch_bounds.value_or(""); !bounds.empty())
            head += fmt::format("__launch_bounds__({}) ", bounds);
        return head.append(parts_.name->text());
    }

    std::vector<std::string> kernel_parameters() const {
        std::vector<std::string> declared;
        for (const KernelParameter& parameter : parts_.parameters) {
            const ParameterDraft& own = draft_.parameters[declared.size()];
            declared.push_back(or_else(own.in_kernel, spell(bare_parameter(parameter, own.is_assigned))));
        }
        declared.insert(declared.end(), draft_.further_parameters.begin(), draft_.further_parameters.end());
        return declared;
    }

    std::vector<std::string> body_parameters() const {
        std::vector<std::string> declared;
        for (std::size_t index = 0; index < parts_.parameters.size(); index++)
            if (const KernelParameter& parameter = parts_.parameters[index]; parameter.name)
                declared.push_back(
                    or_else(draft_.parameters[index].in_body, spell(bare_parameter(parameter))));
        for (const Handed& one : draft_.handed) declared.push_back(one.type + " " + one.name);
        return declared;
    }

    std::string statements(const std::string& function) const {
        std::vector<std::string> template_arguments, arguments;
        for (const KernelParameter& parameter : parts_.template_parameters)
            template_arguments.emplace_back(parameter.name->text());
        const std::string instance =
            template_arguments.empty() ? "" : fmt::format("<{}>", fmt::join(template_arguments, ", "));
        for (std::size_t index = 0; index < parts_.parameters.size(); index++)
            if (const Token* name = parts_.parameters[index].name)
                arguments.push_back(or_else(draft_.parameters[index].argument, std::string(name->text())));
        for (const Handed& one : draft_.handed) arguments.push_back(one.value);

        Statements out(function + instance, rehearsal_name() + instance, std::move(arguments));
        for (const std::string& statement : draft_.opening) out.line(1, statement);
        if (!draft_.run)
            out.call_body(1);
        else if (draft_.closing.empty())
            draft_.run(draft_, out);
        else
            out.in_lambda([&] { draft_.run(draft_, out); });
        for (const std::string& statement : draft_.closing) out.line(1, statement);
        return out.text();
    }

    void signature(const std::string& head, const std::vector<std::string>& parameters,
                   const std::string& deduced_type = "") {
        std::string header = spell(parts_.template_header);
        if (!deduced_type.empty())
            header = fmt::format("{}class {}>",
                                 header.empty() ? "template <" : header.substr(0, header.size() - 1) + ", ",
                                 deduced_type);
        if (!header.empty()) out_.add(header + "\n");
        std::string text = head + "(";
        for (std::size_t k = 0; k < parameters.size(); k++) {
            const std::size_t column = text.size() - (text.rfind('\n') + 1);
            text += column + parameters[k].size() + 4 > code_width ? "\n    " : k > 0 ? " " : "";
            text += parameters[k] + (k + 1 < parameters.size() ? "," : "");
        }
        out_.add(text + ")");
    }

    const Unit& unit_;
    const KernelParts parts_;
    const KernelDraft& draft_;
    Listing out_;
};

}  // namespace

void Statements::line(std::size_t depth, const std::string& text) {
    text_ += std::string(depth == 0 ? 0 : 4 * (depth + lambdas_), ' ') + text + "\n";
}

void Statements::in_lambda(const std::function<void()>& write) {
    line(1, "[&] {");
    lambdas_++;
    write();
    lambdas_--;
    line(1, "}();");
}

void Statements::call(std::size_t depth, const std::string& opening, const std::string& closing) {
    std::string text = opening + "(";
    const std::size_t indent = text.size();
    for (std::size_t k = 0; k < arguments_.size(); k++) {
        if (k > 0 && 4 * depth + text.size() + arguments_[k].size() + 3 > code_width) {
            line(depth, text);
            text = std::string(indent, ' ');
        } else if (k > 0) {
            text += ' ';
        }
        text += arguments_[k] + (k + 1 < arguments_.size() ? "," : "");
    }
    line(depth, text + ")" + closing);
}

bool KernelDraft::needs_wrapper() const {
    const auto is_passed_differently = [](const ParameterDraft& one) {
        return !one.in_body.empty() || !one.argument.empty();
    };
    return run || !handed.empty() || !opening.empty() || !closing.empty() ||
           std::ranges::any_of(parameters, is_passed_differently);
}

bool KernelDraft::changes() const {
    return needs_wrapper() || !edits.empty() || launch_bounds ||
           !std::ranges::all_of(parameters, &std::string::empty, &ParameterDraft::in_kernel);
}

std::string fresh_name(const Unit& unit, std::string name) {
    const TokenSpan all = unit.kernel().expanded;
    const TokenSpan signature = all.first(all.size() - unit.kernel_parts().body.size());
    const auto declares = [&](const Declaration& one) { return contains_token(one.names, symbol_of(name)); };
    while (contains_token(signature, symbol_of(name)) || std::ranges::any_of(unit.declarations(), declares))
        name += '_';
    return name;
}

std::string unused_name(const Unit& unit, std::string text) {
    const auto uses = [&](const Declaration& one) { return contains_token(one.expanded, symbol_of(text)); };
    while (std::ranges::any_of(unit.declarations(), uses)) text += '_';
    return text;
}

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

KernelSource write_kernel(const KernelSource& source, const CallGraph* graph, const KernelDraft& draft) {
    EditedHelpers helpers =
        graph ? copy_helpers(source.unit, *graph, draft.edits, draft.handed) : EditedHelpers{draft.edits};
    KernelSource written = source;
    written.unit =
        source.unit.with_kernel(KernelWriter(source.unit, draft).write(std::move(helpers.body_edits)),
                                source.name, {}, helpers.copies);
    written.is_rewritten = true;
    return written;
}

}  // namespace warptune
