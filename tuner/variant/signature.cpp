#include "tuner/variant/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/input_error.hpp"
#include "kernel_templates/embedded.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/variant/built_in_types.hpp"
#include "tuner/variant/fields.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {

std::span<const EmbeddedFile> probe_files();

namespace {

constexpr std::string_view probed_unit = "probed";

// The symbol of `show<question, ...>`, where the PTX first has it.
std::string answer_in(std::string_view ptx, std::size_t question) {
    const std::size_t at = ptx.find(fmt::format("14warptune_probe4showILi{}E", question));
    if (at == std::string_view::npos) throw std::runtime_error("the compiler does not describe a type");
    const std::size_t begin = ptx.rfind("_ZN", at);
    return std::string(ptx.substr(begin, ptx.find_first_of("( \t\n", at) - begin));
}

// The arguments of facts<...> in a demangled name.
std::vector<std::string> fact_list(std::string_view name) {
    constexpr std::string_view opening = "warptune_probe::facts<";
    std::vector<std::string> facts(1);
    int depth = 0;
    for (const char c : name.substr(name.find(opening) + opening.size())) {
        depth += (c == '<' || c == '(') - (c == '>' || c == ')');
        if (depth < 0) break;
        if (depth == 0 && c == ',')
            facts.emplace_back();
        else if (c != ' ' || !facts.back().empty())
            facts.back() += c;
    }
    return facts;
}

// As people write it, and in a form that a name can follow.
std::string declarable(std::string spelling) {
    for (constexpr std::string_view hidden = "(anonymous namespace)::";
         spelling.find(hidden) != std::string::npos;)
        spelling.erase(spelling.find(hidden), hidden.size());
    if (spelling.ends_with(']') && spelling.find("(*)") != std::string::npos)
        return fmt::format("decltype(static_cast<{}>(nullptr))", spelling);
    constexpr std::string_view to_const = " const*";
    if (spelling.ends_with(to_const) && spelling.find('*') == spelling.size() - 1)
        return fmt::format("const {}*", spelling.substr(0, spelling.size() - to_const.size()));
    return spelling;
}

class Prober {
public:
    Prober(Compiler& compiler, const SignatureRequest& request)
        : compiler_(compiler),
          request_(request),
          program_({{std::string(probed_unit), request.source.unit}}) {}

    std::string qualify(std::string_view name) const { return program_.qualify(probed_unit, name); }

    // Most pointers point at scalars, so asking for the pointee at once saves a compile.
    ProbedType& ask(ProbedType question) {
        ProbedType& type = add(std::move(question));
        type.pointee = &add(
            {.expression = fmt::format("warptune_probe::pointee<warptune_probe::innermost<{}>::type>::type",
                                       type.expression)});
        return type;
    }

    // One compile for each level of nested structs.
    void answer() {
        const Binary first = compile(unanswered_);
        if (!first.built())
            throw InputError(fmt::format("{} does not compile: {}", request_.source.name,
                                         main_error(program_.cite(first.log))));
        for (std::vector<ProbedType*> level = std::exchange(unanswered_, {}); !level.empty();) {
            std::vector<ProbedType*> next;
            for (ProbedType* type : level) {
                ask_members(*type);
                const std::vector<ProbedType*> questions = std::exchange(unanswered_, {});
                // Such as a reference, which has no offset to ask for.
                if (!questions.empty() && !compile(questions).built()) {
                    type->members.clear();
                    type->has_other_members = true;
                } else {
                    next.insert(next.end(), questions.begin(), questions.end());
                }
            }
            level = std::move(next);
        }
    }

private:
    ProbedType& add(ProbedType question) {
        unanswered_.push_back(&types_.emplace_back(std::move(question)));
        return types_.back();
    }

    void ask_members(ProbedType& type) {
        if (type.size_bytes == 0 || type.is_empty || type.is_pointer() ||
            !built_in_fields(type.inner).empty())
            return;
        // A struct met again, also through a pointer to itself, shares its members.
        const auto [first, is_new] = structs_.try_emplace(type.inner, &type);
        if (!is_new) {
            type.members = first->second->members;
            type.has_other_members = first->second->has_other_members;
            return;
        }
        const std::string inner = fmt::format("warptune_probe::innermost<{}>::type", type.expression);
        const DataMembers members = type.member.of_unnamed_type
                                        ? *type.member.of_unnamed_type
                                        : data_members(request_.source.unit, type.inner);
        type.has_other_members = !members.is_complete || members.named.empty();
        for (const DataMember& member : members.named) {
            const std::string access = fmt::format("(({}*)0)->{}", inner, member.name);
            type.members.push_back(&ask({.expression = fmt::format("decltype({})", access),
                                         .offset = fmt::format("__INTADDR__(&{})", access),
                                         .member = member}));
        }
    }

    Binary compile(const std::vector<ProbedType*>& questions) {
        CompileRequest request{.source = program_.text() + std::string(probe_files().front().text),
                               .options = request_.options,
                               .arch = request_.arch,
                               .ptx_only = true,
                               .with_nvcc = program_.needs_nvcc()};
        std::string calls;
        for (std::size_t k = 0; k < questions.size(); k++) {
            // NVRTC 11.8 does not take __INTADDR__ in a template argument.
            request.source += fmt::format("constexpr unsigned long long warptune_offset_{} = {};\n", k,
                                          questions[k]->offset);
            calls += fmt::format(
                "warptune_probe::show<{0}, warptune_probe::describe<{1}, warptune_offset_{0}>>();\n", k,
                questions[k]->expression);
        }
        request.source += fmt::format("__global__ void warptune_ask() {{\n{}}}\n", calls);
        request.names = {"warptune_ask"};
        Binary binary = compiler_.compile(request);
        if (binary.outcome == Binary::Outcome::lost) throw std::runtime_error(binary.log);
        for (std::size_t k = 0; binary.built() && k < questions.size(); k++) {
            const std::vector<std::string> facts = fact_list(demangle(answer_in(binary.ptx, k)));
            ProbedType& type = *questions[k];
            type.spelling = declarable(facts.at(0));
            type.inner = facts.at(1);
            type.size_bytes = std::stoull(facts.at(2));
            type.align_bytes = std::stoull(facts.at(3));
            type.inner_bytes = std::stoull(facts.at(4));
            type.offset_bytes = std::stoull(facts.at(5));
            type.is_empty = facts.at(6) == "true";
        }
        return binary;
    }

    Compiler& compiler_;
    const SignatureRequest& request_;
    Program program_;
    std::deque<ProbedType> types_;
    std::vector<ProbedType*> unanswered_;
    std::map<std::string, ProbedType*> structs_;
};

void add_pointees(const ProbedType& type, const std::string& name, Signature& signature) {
    if (type.is_pointer() && type.pointee->size_bytes > 0)
        signature.pointees[name] = element_type_of(*type.pointee);
    for (const ProbedType* member : type.members)
        add_pointees(*member, joined_path(name, member->member.name), signature);
}

}  // namespace

Signature find_signature(Compiler& compiler, const SignatureRequest& request) {
    Prober prober(compiler, request);
    std::vector<std::pair<std::string, ProbedType*>> parameters, symbols, named_types;
    for (const std::string& name : request.source.unit.parameter_names()) {
        std::string expression = fmt::format("warptune_probe::parameter<{}, decltype(&{})>::type",
                                             parameters.size(), prober.qualify(request.source.name));
        if (std::ranges::find(request.inputs, name) != request.inputs.end())
            expression = fmt::format("warptune_probe::as_pointer<{}>", expression);
        parameters.emplace_back(name, &prober.ask({expression}));
    }
    for (const std::string& name : request.source.symbols) {
        const std::string declared = fmt::format("decltype({})", prober.qualify(name));
        symbols.emplace_back(name, &prober.ask({declared}));
        symbols.emplace_back(name,
                             &prober.ask({fmt::format("warptune_probe::innermost<{}>::type", declared)}));
    }
    for (const std::string& name : request.named_types)
        named_types.emplace_back(name, &prober.ask({prober.qualify(name)}));
    prober.answer();

    Signature signature;
    for (const auto& [name, type] : parameters) {
        signature.parameters.push_back(
            {name, parameter_type_of(*type, request.facts, signature.parameters.size())});
        add_pointees(*type, name, signature);
    }
    for (std::size_t k = 0; k < symbols.size(); k += 2) {
        const ProbedType& whole = *symbols[k].second;
        signature.symbols[symbols[k].first] = {
            element_type_of(*symbols[k + 1].second),
            static_cast<std::int64_t>(whole.size_bytes / std::max<std::size_t>(whole.inner_bytes, 1))};
    }
    for (const auto& [name, type] : named_types) {
        if (type->size_bytes == 0) throw InputError(fmt::format("the type '{}' has no size", name));
        signature.named_types[name] = element_type_of(*type);
    }
    return signature;
}

}  // namespace warptune
