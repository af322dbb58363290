#include "tuner/variant/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/input_error.hpp"
#include "kernel_templates/embedded.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/variant/built_in_types.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {

std::span<const EmbeddedFile> probe_files();

namespace {

constexpr std::string_view probed_unit = "probed";
constexpr std::size_t max_fields = 65536;

// A type that NVRTC is asked about, and its answer.
struct Probed {
    std::string expression;  // that names the type
    std::string offset = "0";
    std::string member;  // in its struct

    std::string spelling;
    std::string inner;  // without array bounds; an enumeration's integer type
    std::size_t size_bytes = 0, align_bytes = 1, inner_bytes = 0, offset_bytes = 0;
    Probed* pointee = nullptr;
    std::vector<Probed*> members;
};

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

bool is_pointer(const Probed& type) {
    return type.inner.ends_with('*') || type.inner.find("(*)") != std::string::npos;
}

class Prober {
public:
    Prober(Compiler& compiler, const SignatureRequest& request)
        : compiler_(compiler),
          request_(request),
          program_({{std::string(probed_unit), request.source.unit}}) {}

    std::string qualify(std::string_view name) const { return program_.qualify(probed_unit, name); }

    // Most pointers point at scalars, so asking for the pointee at once saves a compile.
    Probed& ask(Probed question) {
        Probed& type = add(std::move(question));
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
        for (std::vector<Probed*> level = std::exchange(unanswered_, {}); !level.empty();) {
            std::vector<Probed*> next;
            for (Probed* type : level) {
                ask_members(*type);
                const std::vector<Probed*> questions = std::exchange(unanswered_, {});
                // Private members cannot be named; such a struct is left as plain bytes.
                if (!questions.empty() && !compile(questions).built())
                    type->members.clear();
                else
                    next.insert(next.end(), questions.begin(), questions.end());
            }
            level = std::move(next);
        }
    }

private:
    Probed& add(Probed question) {
        unanswered_.push_back(&types_.emplace_back(std::move(question)));
        return types_.back();
    }

    void ask_members(Probed& type) {
        if (type.size_bytes == 0 || is_pointer(type) || !built_in_fields(type.inner).empty()) return;
        // A struct met again, also through a pointer to itself, shares its members.
        const auto [first, is_new] = structs_.try_emplace(type.inner, &type);
        if (!is_new) {
            type.members = first->second->members;
            return;
        }
        const std::string inner = fmt::format("warptune_probe::innermost<{}>::type", type.expression);
        for (const std::string& member : request_.source.unit.member_names(type.inner)) {
            const std::string access = fmt::format("(({}*)0)->{}", inner, member);
            type.members.push_back(&ask({.expression = fmt::format("decltype({})", access),
                                         .offset = fmt::format("__INTADDR__(&{})", access),
                                         .member = member}));
        }
    }

    Binary compile(const std::vector<Probed*>& questions) {
        CompileRequest request{.source = program_.text() + std::string(probe_files().front().text),
                               .options = request_.options,
                               .arch = request_.arch,
                               .ptx_only = true,
                               .with_nvcc = program_.needs_nvcc()};
        for (const Probed* type : questions) {
            const std::size_t k = request.names.size();
            // NVRTC 11.8 does not take __INTADDR__ in a template argument.
            request.source +=
                fmt::format("constexpr unsigned long long warptune_offset_{} = {};\n", k, type->offset);
            request.names.push_back(
                fmt::format("warptune_probe::show<{0}, warptune_probe::describe<{1}, warptune_offset_{0}>>",
                            k, type->expression));
        }
        Binary binary = compiler_.compile(request);
        if (binary.outcome == Binary::Outcome::lost) throw std::runtime_error(binary.log);
        for (std::size_t k = 0; binary.built() && k < questions.size(); k++) {
            const std::vector<std::string> facts = fact_list(demangle(binary.symbols[k]));
            Probed& type = *questions[k];
            type.spelling = declarable(facts.at(0));
            type.inner = facts.at(1);
            type.size_bytes = std::stoull(facts.at(2));
            type.align_bytes = std::stoull(facts.at(3));
            type.inner_bytes = std::stoull(facts.at(4));
            type.offset_bytes = std::stoull(facts.at(5));
        }
        return binary;
    }

    Compiler& compiler_;
    const SignatureRequest& request_;
    Program program_;
    std::deque<Probed> types_;
    std::vector<Probed*> unanswered_;
    std::map<std::string, Probed*> structs_;
};

std::string joined(const std::string& path, const std::string& member) {
    return path.empty() || member.empty() ? path + member : path + "." + member;
}

// False if some part of the type cannot be seen into.
bool add_fields(const Probed& type, const std::string& path, std::size_t offset_bytes,
                std::vector<Field>& fields) {
    if (type.inner_bytes == 0) return false;
    const std::size_t count = type.size_bytes / type.inner_bytes;
    const std::vector<Field> parts =
        is_pointer(type) ? std::vector<Field>{{.scalar = Scalar::pointer}} : built_in_fields(type.inner);
    if (parts.size() == 1 && parts.front().path.empty()) {
        fields.push_back({path, parts.front().scalar, offset_bytes, count});
        if (!path.empty()) fields.back().code = "." + path;
        return true;
    }
    if (parts.empty() && type.members.empty()) return false;
    for (std::size_t k = 0; k < count; k++, offset_bytes += type.inner_bytes) {
        if (fields.size() > max_fields) return false;
        for (const Field& part : parts)
            fields.push_back({joined(path, part.path), part.scalar, offset_bytes + part.offset_bytes, 1,
                              Field::Access::by_name, "." + joined(path, part.path)});
        for (const Probed* member : type.members)
            if (!add_fields(*member, joined(path, member->member), offset_bytes + member->offset_bytes,
                            fields))
                return false;
    }
    return true;
}

Type type_of(const Probed& probed) {
    Type type{
        .spelling = probed.spelling, .size_bytes = probed.size_bytes, .align_bytes = probed.align_bytes};
    if (!add_fields(probed, "", 0, type.fields)) type.fields.clear();
    return type;
}

void add_pointees(const Probed& type, const std::string& name, Signature& signature) {
    if (is_pointer(type) && type.pointee->size_bytes > 0) signature.pointees[name] = type_of(*type.pointee);
    for (const Probed* member : type.members) add_pointees(*member, joined(name, member->member), signature);
}

}  // namespace

Signature find_signature(Compiler& compiler, const SignatureRequest& request) {
    Prober prober(compiler, request);
    std::vector<std::pair<std::string, Probed*>> parameters, symbols, named_types;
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
        signature.parameters.push_back({name, type_of(*type)});
        add_pointees(*type, name, signature);
    }
    for (std::size_t k = 0; k < symbols.size(); k += 2) {
        const Probed& whole = *symbols[k].second;
        signature.symbols[symbols[k].first] = {
            type_of(*symbols[k + 1].second),
            static_cast<std::int64_t>(whole.size_bytes / std::max<std::size_t>(whole.inner_bytes, 1))};
    }
    for (const auto& [name, type] : named_types) {
        if (type->size_bytes == 0) throw InputError(fmt::format("the type '{}' has no size", name));
        signature.named_types[name] = type_of(*type);
    }
    return signature;
}

}  // namespace warptune
