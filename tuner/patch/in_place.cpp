#include "tuner/patch/in_place.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/patch/generated.hpp"
#include "tuner/patch/site_numbers.hpp"
#include "tuner/transforms/knob_names.hpp"
#include "tuner/variant/target.hpp"

namespace warptune::patch {
namespace {

// A kernel of more threads a block might lack the registers.
constexpr unsigned threads_that_always_fit = 256;
constexpr std::string_view loop_knob = "unroll.line";

// Also true of the knobs that mean nothing until another is set.
bool changes_nothing(const std::string& knob, const Value& value) {
    if (knob == knob::items || knob == knob::blocks) return value == Value(1);
    if (knob == knob::order) return std::ranges::is_sorted(value.text());
    for (const char* dependent : {knob::item_axis, knob::adjacent, knob::members, knob::along,
                                  knob::team_blocks, knob::team_block, knob::blocks_run, knob::staging_loads})
        if (knob == dependent) return true;
    return !value.truthy() ||
           std::ranges::count(words_of("as_written none plain constant default"), value.text()) > 0;
}

bool names_built_in(const Token* token) {
    return is_built_in(token->text());
}

// The axis of `blockIdx.x * blockDim.x + threadIdx.x`, in any order.
std::optional<std::size_t> position_axis(TokenSpan value) {
    std::string text = spell(value);
    std::erase(text, ' ');
    for (std::size_t axis = 0; axis < 3; axis++)
        for (const char* product : {"blockIdx.{0}*blockDim.{0}", "blockDim.{0}*blockIdx.{0}"})
            for (const char* sum :
                 {"{0}+threadIdx.{1}", "({0})+threadIdx.{1}", "threadIdx.{1}+{0}", "threadIdx.{1}+({0})"})
                if (text == fmt::format(fmt::runtime(sum), fmt::format(fmt::runtime(product), "xyz"[axis]),
                                        "xyz"[axis]))
                    return axis;
    return std::nullopt;
}

// Whether the tokens are one statement that has no `else` of its own.
bool is_one_statement(TokenSpan tokens) {
    std::size_t at = 0;
    while (id_at(tokens, at) == "for"_id || id_at(tokens, at) == "while"_id) at = skip_group(tokens, at + 1);
    if (id_at(tokens, at) == "{"_id) return skip_group(tokens, at) == tokens.size();
    const TokenSpan rest = tokens.subspan(std::min(at, tokens.size()));
    return std::ranges::count(rest, ";"_id, &Token::id) == 1 && !contains_token(rest, "{"_id) &&
           rest.back()->id == ";"_id;
}

// By axis, the parameter at which threads stop, for a kernel that begins by working out its place and doing
// nothing from there on. Any block gives the same result then, on a grid that covers that parameter.
std::map<std::size_t, std::size_t> thread_bounds(const Unit& unit) {
    for (const Declaration& declaration : unit.declarations())
        if (&declaration != &unit.kernel() && std::ranges::any_of(declaration.expanded, names_built_in))
            return {};
    for (const Symbol asking : {"this_grid"_id, "this_thread_block"_id, "asm"_id, "__asm__"_id})
        if (unit.data().mentioned.contains(asking) || contains_token(unit.kernel().expanded, asking))
            return {};
    const TokenSpan body = unit.kernel_parts().body;
    std::map<Symbol, std::size_t> axes;
    std::size_t at = 1;
    while (body[at]->id != "if"_id) {
        const std::size_t start = at;
        for (const Symbol word : {"const"_id, "unsigned"_id, "int"_id, "size_t"_id})
            at += body[at]->id == word;
        const std::size_t end = std::ranges::find(body.subspan(at), ";"_id, &Token::id) - body.begin();
        if (at == start || end == body.size()) return {};
        for (const TokenSpan declarator : split_at_commas(body.subspan(at, end - at))) {
            const auto axis =
                id_at(declarator, 1) == "="_id ? position_axis(declarator.subspan(2)) : std::nullopt;
            if (!axis) return {};
            axes[declarator[0]->id] = *axis;
        }
        at = end + 1;
    }
    const std::size_t end = skip_group(body, at + 1);
    const bool returns = id_at(body, end) == "return"_id && id_at(body, end + 1) == ";"_id;
    if (std::ranges::any_of(body.subspan(at), names_built_in) ||
        (!returns && !is_one_statement(body.subspan(end, body.size() - 1 - end))))
        return {};
    const std::vector<std::string> parameters = unit.parameter_names();
    std::map<std::size_t, std::size_t> bounds;
    for (at += 2; at < end; at += 4) {
        const auto parameter = std::ranges::find(parameters, body[at + 2]->text());
        if (!axes.contains(body[at]->id) || body[at + 1]->id != (returns ? ">="_id : "<"_id) ||
            parameter == parameters.end() ||
            (at + 4 != end && id_at(body, at + 3) != (returns ? "||"_id : "&&"_id)))
            return {};
        bounds[axes.at(body[at]->id)] = parameter - parameters.begin();
    }
    return bounds;
}

class InPlace {
public:
    InPlace(const KernelWinners& winners, const TunedSource& source, const Launches& launches)
        : source_(source),
          launches_(launches),
          plan_(winners.answers.front().winner.plan),
          config_(plan_.routes.front().config),
          comment_(gain_comment(winners)),
          name_(source.spot_of(source.name())),
          old_block_(evaluate(plan_.call.launch, plan_.call.sizes).block),
          block_(old_block_) {}

    std::optional<Edits> edits() {
        std::vector<std::tuple<int, std::string, std::int64_t>> factors;  // by line
        for (const auto& [knob, value] : config_) {
            const auto axis = std::ranges::find(knob::block, knob);
            const auto own = plan_.original.config.find(knob);
            if (axis != knob::block.end())
                block_.at(axis - knob::block.begin()) = static_cast<unsigned>(value.as_int());
            else if (knob.starts_with(loop_knob))
                factors.emplace_back(std::stoi(knob.substr(loop_knob.size())), knob, value.as_int());
            else if (own != plan_.original.config.end()
                         ? own->second != value
                         : knob != knob::bounds && !changes_nothing(knob, value))
                return std::nullopt;
        }
        std::ranges::sort(factors);
        std::vector<std::int64_t> by_loop;
        by_loop.reserve(factors.size());
        for (const auto& factor : factors) by_loop.push_back(std::get<2>(factor));
        const std::string bounds =
            config_.contains(knob::bounds) ? config_.at(knob::bounds).text() : "as_written";
        const bool unrolls = std::ranges::any_of(by_loop, std::identity()),
                   bounds_block = bounds != "as_written";
        if (!name_ || source_.declared(source_.name().id, DeclarationKind::kernel).size() > 1 ||
            !name_->file->is_in_reach() || (!unrolls && !bounds_block && block_ == old_block_) ||
            (unrolls && !unroll(by_loop)) || ((bounds_block || block_ != old_block_) && !resize_blocks()) ||
            (bounds_block && !bound_block(bounds)))
            return std::nullopt;
        return std::move(edits_);
    }

private:
    std::uint64_t threads() const { return volume(block_); }

    bool has_bounds() const {
        const TokenSpan specifiers = source_.unit().kernel_parts().specifiers;
        return contains_token(specifiers, "("_id);
    }

    // With other macros the kernel would be other code, which might need the block as it is.
    bool has_other_branches() const {
        const WrittenHeads heads(*name_->file);
        const auto is_namesake = [&](const Outline& one) {
            return one.kind == DeclarationKind::kernel && contains_token(one.names, source_.name().id);
        };
        const TokenSpan tokens = name_->file->tokens();
        for (auto [at, end] = name_->file->passage_of(name_->token); at < end; at++)
            if (tokens[at]->id == "#"_id && id_at(tokens, at + 1) != "pragma"_id) return true;
        return std::ranges::count_if(heads.outlines, is_namesake) > 1;
    }

    // At the end of the token's line, in place of an earlier one.
    void comment_on(const UsersFile& file, std::size_t token) {
        if (std::exchange(has_comment_, true)) return;
        const std::size_t after = file.end_of(file.line_end(token) - 1);
        const std::size_t end = std::min(file.bytes().find_first_of("\r\n", after), file.bytes().size());
        const std::string_view rest = std::string_view(file.bytes()).substr(after, end - after);
        if (rest.find("/*") != std::string_view::npos) return;
        edits_[&file].insert(
            {after + std::min(rest.find("  // warptune:"), rest.size()), end, "  " + comment_});
    }

    // Every launch must be seen to have the tuned block, or the winner's.
    bool resize_blocks() {
        if (launches_.escapes || launches_.sites.empty()) return false;
        // A grid is short along y and z, so their blocks may only grow.
        if (block_ != old_block_ &&
            (has_bounds() || has_other_branches() || block_[1] < old_block_[1] || block_[2] < old_block_[2] ||
             threads() > std::max<std::uint64_t>(threads_that_always_fit, volume(old_block_)) ||
             !source_.unit().kernel_parts().template_header.empty()))
            return false;
        const std::map<std::size_t, std::size_t> bounds = thread_bounds(source_.unit());
        for (const LaunchSite& site : launches_.sites) {
            const SiteNumbers numbers(site);
            for (std::size_t axis = 0; axis < 3; axis++) {
                const auto now = site.names_kernel ? numbers.block(axis) : std::nullopt;
                if (now && now->second == block_[axis]) continue;
                if (!now || now->second != old_block_[axis] || !bounds.contains(axis)) return false;
                const auto texts = numbers.resized(axis, bounds.at(axis), block_[axis]);
                if (!texts) return false;
                for (const auto& [token, text] : *texts)
                    edits_[site.file].insert({site.file->begin_of(token), site.file->end_of(token), text});
                comment_on(*site.file, now->first);
            }
        }
        return true;
    }

    bool bound_block(const std::string& kind) {
        if (has_bounds() || launches_.has_other_users) return false;
        const auto [file, token] = *name_;
        if (file->tokens()[token - 1]->id != "void"_id) return false;
        const std::string blocks = kind == "block" ? ""
                                   : kind == "max_registers"
                                       ? ", 1"
                                       : fmt::format(", {}", most_resident_blocks(plan_.arch, threads()));
        edits_[file].insert({file->begin_of(token), file->begin_of(token),
                             fmt::format("__launch_bounds__({}{}) ", threads(), blocks)});
        comment_on(*file, token);
        return true;
    }

    // The factors must be those of all the body's loops, each of which starts a line.
    bool unroll(const std::vector<std::int64_t>& factors) {
        const auto is_loop = [](const Token* token) {
            return token->id == "for"_id || token->id == "while"_id || token->id == "do"_id;
        };
        const UsersFile& file = *name_->file;
        const TokenSpan tokens = file.tokens();
        std::vector<std::size_t> loops;
        for (std::size_t at = name_->token, end = file.passage_of(at).second; at < end; at++) {
            if (tokens[at]->id == "do"_id ||
                (tokens[at]->id == "#"_id && id_at(tokens, at + 2) != "unroll"_id))
                return false;
            if (is_loop(tokens[at])) loops.push_back(at);
        }
        const TokenSpan body = source_.unit().kernel_parts().body;
        if (loops.size() != factors.size() || std::ranges::count_if(body, is_loop) != std::ssize(loops) ||
            std::ranges::count(body, TokenKind::directive, &Token::kind) >
                std::ranges::count_if(
                    loops, [&](std::size_t at) { return tokens[file.line_start(at - 1)]->id == "#"_id; }))
            return false;
        for (std::size_t k = 0; k < loops.size(); k++) {
            if (factors[k] == 0) continue;
            const std::size_t loop = loops[k], above = file.line_start(loop - 1), byte = file.begin_of(loop);
            const std::string indentation =
                file.bytes().substr(file.line_begin_byte(byte), byte - file.line_begin_byte(byte));
            if (!tokens[loop]->starts_line || !trimmed(indentation).empty()) return false;
            const std::string pragma = fmt::format("#pragma unroll {}", factors[k]);
            if (tokens[above]->id == "#"_id) {
                edits_[&file].insert({file.begin_of(above), file.end_of(loop - 1), pragma});
                comment_on(file, above);
            } else {
                const bool comments = !std::exchange(has_comment_, true);
                edits_[&file].insert(
                    {byte, byte,
                     fmt::format("{}{}\n{}", pragma, comments ? "  " + comment_ : "", indentation)});
            }
        }
        return true;
    }

    const TunedSource& source_;
    const Launches& launches_;
    const Plan& plan_;
    const Scope& config_;
    const std::string comment_;
    const std::optional<Spot> name_;
    const std::array<unsigned, 3> old_block_;
    std::array<unsigned, 3> block_;
    Edits edits_;
    bool has_comment_ = false;
};

}  // namespace

std::optional<Edits> edits_in_place(const KernelWinners& winners, const TunedSource& source,
                                    const Launches& launches) {
    // Such edits hold on every device and at every size.
    const auto is_the_same = [&](const Answer& answer) {
        return !answer.winner.plan.routes.empty() &&
               answer.winner.config == winners.answers.front().winner.config;
    };
    if (!std::ranges::all_of(winners.answers, is_the_same)) return std::nullopt;
    return InPlace(winners, source, launches).edits();
}

}  // namespace warptune::patch
