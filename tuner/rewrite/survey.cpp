#include "tuner/rewrite/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/arguments.hpp"
#include "core/input_error.hpp"
#include "tuner/rewrite/hazards.hpp"

namespace warptune {
namespace {

constexpr int first_version_with_assume = 11020;
constexpr std::ptrdiff_t most_fixed_fields = 64;

// A launcher compares numbers, so it cannot tell 0.0 from -0.0.
bool has_literal(Scalar scalar, const Value& value) {
    if (scalar == Scalar::f32 || scalar == Scalar::f64) return std::isnormal(value.as_float());
    return !is_float(scalar) && std::fabs(value.as_float()) < 0x1p62;
}

bool is_arithmetic(const std::string& spelling) {
    TokenStore store;
    return store.tokenize(spelling).back()->kind == TokenKind::type_keyword;
}

class Surveyor {
public:
    Surveyor(Compiler& compiler, const SurveyRequest& request)
        : compiler_(compiler),
          request_(request),
          call_(request.call),
          parts_(request.source.unit.kernel_parts()) {}

    KernelSurvey run() {
        survey_.unit = request_.source.unit;
        survey_.why_not_at_all = why_not_rewritable(survey_.unit);
        if (!survey_.why_not_at_all.empty()) return survey_;
        const std::optional<PtxFacts> facts = request_.facts ? *request_.facts : facts_of({request_.source});
        if (!facts) return {.why_not_at_all = "it does not compile"};

        survey_.conduct = std::make_shared<Conduct>(facts->conduct);
        survey_.why_no_remap = why_threads_are_tied(survey_.unit, *facts);
        survey_.can_assume = compiler_.info().version >= first_version_with_assume;
        survey_.can_fix_block = contains_token(parts_.body, "blockDim"_id);
        if (contains_token(parts_.specifiers, "__maxnreg__"_id)) survey_.why_no_bounds = "it has __maxnreg__";
        survey_.loops = find_loops(parts_);
        for (std::size_t index = 0; index < parts_.parameters.size(); index++) {
            const Token* name = parts_.parameters[index].name;
            if (request_.bindings[index].kind != Binding::Kind::forward || !name ||
                !contains_token(parts_.body, name->id))
                continue;
            add_scalars(index);
            for (const Buffer& buffer : call_.buffers)
                if (buffer.place == Buffer::Place::pointer &&
                    buffer.parameter == request_.bindings[index].parameter)
                    add_pointer(index, buffer, *facts);
        }
        confirm();
        return survey_;
    }

private:
    // Of the first source, if they all compile.
    std::optional<PtxFacts> facts_of(const std::vector<KernelSource>& sources) {
        std::vector<NamedSource> named;
        named.reserve(sources.size());
        for (const KernelSource& source : sources)
            named.push_back({fmt::format("trial{}", named.size()), source});
        const KernelProgram program(std::move(named));
        CompileRequest request = program.request(request_.options, request_.arch);
        request.ptx_only = true;
        const Binary binary = compiler_.compile(request);
        if (!binary.built()) return std::nullopt;
        return analyse_ptx(binary.ptx, binary.symbols.front());
    }

    std::optional<PtxFacts> try_recipes(const std::vector<Recipe>& recipes) {
        std::vector<KernelSource> sources;
        try {
            for (const Recipe& recipe : recipes)
                sources.push_back(rewrite_kernel(request_.source, recipe).source);
        } catch (const InputError&) {
            return std::nullopt;
        }
        return facts_of(sources);
    }

    void add_scalars(std::size_t index) {
        const std::size_t parameter = request_.bindings[index].parameter;
        const auto add = [&](const std::string& name, const std::string& code, Scalar scalar,
                             const Value& value, bool varies = false) {
            const bool is_field = name.find('.') != std::string::npos;
            const std::string last = name.substr(name.rfind('.') + 1);
            const bool is_indexed = std::isdigit(static_cast<unsigned char>(last[0]));
            const auto mentions = [&](const Declaration& one) {
                return std::ranges::count(one.expanded, symbol_of(last), &Token::id) >
                       (one.kind == DeclarationKind::type);
            };
            if (!code.empty() && has_literal(scalar, value) &&
                (is_indexed || std::ranges::any_of(survey_.unit.declarations(), mentions)))
                survey_.scalars.push_back(
                    {index, name, code, scalar, value, is_field,
                     !is_field && !is_arithmetic(call_.parameters[parameter].type.spelling), varies});
        };
        if (std::ranges::count(call_.settings, parameter, &Setting::parameter) > most_fixed_fields) return;
        for (const Setting& setting : call_.settings) {
            if (setting.parameter != parameter || setting.scalar == Scalar::pointer) continue;
            const std::uint64_t bits = encode(setting.scalar, setting.value.evaluate(call_.sizes));
            add(setting.name, setting.code, setting.scalar, decode(setting.scalar, &bits), setting.varies);
        }
        for (const Buffer& buffer : call_.buffers)
            if (buffer.place == Buffer::Place::pitched && buffer.parameter == parameter)
                add(buffer.name + ".pitch", buffer.name + ".pitch", Scalar::u64,
                    launcher_scope(call_, call_.sizes).at(buffer.name + ".pitch"));
    }

    std::string why_not_read_only(const Buffer& buffer, const MemoryUse& use) const {
        const auto alias = std::ranges::find(call_.buffers, buffer.name, &Buffer::same_as);
        if (!buffer.same_as.empty() || alias != call_.buffers.end())
            return fmt::format("it shares its memory with '{}'",
                               buffer.same_as.empty() ? alias->name : buffer.same_as);
        if (use.written || !buffer.read_only) return "the kernel may write it";
        if (use.ordered) return "it is read with volatile or ordered loads";
        if (!use.read) return "the kernel does not read it";
        return buffer.name.find('.') == std::string::npos
                   ? ""
                   : "it is a field of a struct; pass it as an argument";
    }

    std::string why_no_transpose(const Buffer& buffer, const PtxFacts& facts) const {
        const std::int64_t columns = buffer.shape.empty() ? 1 : buffer.shape.back().evaluate_int(call_.sizes);
        if (columns == 1 || columns == length(buffer, call_.sizes)) return "its shape has one dimension";
        if (buffer.lead_bytes != 0) return "it points into the middle of its memory";
        if (16 % buffer.element.size_bytes != 0) return "its elements are not of 1, 2, 4, 8 or 16 bytes";
        return facts.unknown.read ? "the kernel reads through pointers that could lead into it" : "";
    }

    void add_pointer(std::size_t index, const Buffer& buffer, const PtxFacts& facts) {
        const KernelParameter& parameter = parts_.parameters[index];
        const MemoryUse use = pointer_use(facts, index, buffer.offset_bytes);
        PointerSurvey pointer{.parameter = index, .buffer = buffer};
        pointer.has_restrict = contains_token(parameter.tokens, "__restrict__"_id) ||
                               contains_token(parameter.tokens, "__restrict"_id);
        pointer.can_align =
            survey_.can_assume && !use.ordered && buffer.name.find('.') == std::string::npos &&
            buffer.element.align_bytes < assumed_align_bytes && buffer.lead_bytes % assumed_align_bytes == 0;
        std::string why = pointer.why_not_read_only = why_not_read_only(buffer, use);
        if (why.empty()) why = why_pointer_is_needed(survey_.unit, *parameter.name, buffer.element);
        pointer.why_no_accessor = why;
        pointer.why_no_transpose = why.empty() ? why_no_transpose(buffer, facts) : why;
        survey_.pointers.push_back(std::move(pointer));
    }

    static PointerRecipe trial_of(const PointerSurvey& pointer) {
        return {.element = pointer.buffer.element.spelling,
                .restricted = pointer.why_not_read_only.empty() && !pointer.has_restrict,
                .aligned = pointer.can_align,
                .load = pointer.why_no_accessor.empty() ? "ldg" : "plain"};
    }

    // With the built-ins as arguments, a register that is still read is read by code that no token showed.
    void confirm() {
        const Recipe handed{.built_ins_are_arguments = true};
        Recipe all{.constants = survey_.scalars};
        for (const PointerSurvey& pointer : survey_.pointers)
            all.pointers[pointer.parameter] = trial_of(pointer);
        std::optional<PtxFacts> facts = try_recipes({handed, all});
        if (!facts) {
            facts = try_recipes({handed});
            confirm_singly();
        }
        if (!facts) survey_.can_fix_block = false;
        if (!survey_.why_no_remap.empty()) return;
        if (!facts)
            survey_.why_no_remap =
                "a lambda without a default capture, or a local class, reads a built-in such as threadIdx";
        else if (!facts->special_registers.empty())
            survey_.why_no_remap =
                fmt::format("code outside the kernel's body reads %{}", *facts->special_registers.begin());
    }

    void confirm_singly() {
        if (!try_recipes({Recipe{}}))
            survey_.why_not_at_all = "the kernel does not compile once its signature is written anew";
        if (!survey_.scalars.empty() && !try_recipes({{.constants = survey_.scalars}}))
            survey_.why_no_constants = "one of its scalars cannot be assigned to";
        for (PointerSurvey& pointer : survey_.pointers) {
            const auto compiles = [&] {
                return try_recipes({{.pointers = {{pointer.parameter, trial_of(pointer)}}}}).has_value();
            };
            if (!trial_of(pointer).changes() || compiles()) continue;
            const std::string why = "the body does not compile with an accessor in the pointer's place";
            if (pointer.why_no_accessor.empty()) pointer.why_no_accessor = pointer.why_no_transpose = why;
            if (compiles()) continue;
            pointer.can_align = false;
            if (pointer.why_not_read_only.empty())
                pointer.why_not_read_only = "its declaration cannot take __restrict__";
        }
    }

    Compiler& compiler_;
    const SurveyRequest& request_;
    const Call& call_;
    const KernelParts parts_;
    KernelSurvey survey_;
};

}  // namespace

KernelSurvey survey_kernel(Compiler& compiler, const SurveyRequest& request) {
    return Surveyor(compiler, request).run();
}

}  // namespace warptune
