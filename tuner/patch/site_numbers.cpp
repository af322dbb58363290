#include "tuner/patch/site_numbers.hpp"

#include <algorithm>

namespace warptune::patch {
namespace {

bool holds(TokenRange range, std::size_t at) {
    return range.begin <= at && at < range.end;
}

bool is_whole_number_type(const Token& token) {
    return token.id == "int"_id || token.id == "unsigned"_id || token.id == "size_t"_id ||
           token.id == "auto"_id || token.id == "dim3"_id;
}

}  // namespace

SiteNumbers::SiteNumbers(const LaunchSite& site)
    : site_(site), tokens_(site.file->tokens()), shape_(split(site.shape)) {
    std::tie(function_.begin, function_.end) = site.file->passage_of(site.kernel.begin);
    const TokenSpan function = tokens_.subspan(function_.begin, function_.end - function_.begin);
    if (contains_token(function, "#"_id) || shape_.size() < 2) shape_.clear();
}

std::vector<TokenRange> SiteNumbers::split(TokenRange range) const {
    std::vector<TokenRange> parts;
    for (const TokenSpan part : split_at_commas(tokens_.subspan(range.begin, range.end - range.begin))) {
        const auto begin = static_cast<std::size_t>(part.data() - tokens_.data());
        parts.push_back({begin, begin + part.size()});
    }
    return parts;
}

// `int name = value` or `dim3 name(values)`, also after a comma, where the function first has the name.
std::optional<SiteNumbers::Definition> SiteNumbers::definition_of(Symbol name) const {
    std::size_t at = function_.begin;
    while (at < site_.kernel.begin && tokens_[at]->id != name) at++;
    std::size_t first = at;
    while (first > function_.begin && tokens_[first - 1]->id != ";"_id && tokens_[first - 1]->id != "{"_id &&
           tokens_[first - 1]->id != "}"_id)
        first--;
    if (at == site_.kernel.begin || first == function_.begin) return std::nullopt;
    while (tokens_[first]->id == "const"_id || tokens_[first]->id == "constexpr"_id) first++;
    if (!is_whole_number_type(*tokens_[first])) return std::nullopt;
    while (is_whole_number_type(*tokens_[first]) || tokens_[first]->id == "const"_id) first++;
    // Its block must hold the launch.
    for (std::size_t k = at; k < site_.kernel.begin; k++) {
        if (tokens_[k]->id == "}"_id) return std::nullopt;
        if (tokens_[k]->id == "{"_id && skip_group(tokens_, k) <= site_.kernel.begin)
            k = skip_group(tokens_, k) - 1;
    }
    std::size_t end = at;
    while (end < function_.end && tokens_[end]->id != ";"_id) end++;
    for (const TokenRange declarator : split({first, end})) {
        if (declarator.begin != at) continue;
        if (id_at(tokens_, at + 1) == "="_id) return Definition{at, {{at + 2, declarator.end}}};
        if (id_at(tokens_, at + 1) == "("_id) return Definition{at, split({at + 2, declarator.end - 1})};
    }
    return std::nullopt;
}

// Empty where it is left out.
std::optional<TokenRange> SiteNumbers::component(TokenRange shape, std::size_t axis,
                                                 std::vector<Definition>& used) const {
    std::vector<TokenRange> values{shape};
    if (shape.end == shape.begin + 1 && tokens_[shape.begin]->is_name()) {
        const std::optional<Definition> defined = definition_of(tokens_[shape.begin]->id);
        if (!defined || defined->values.empty()) return std::nullopt;
        used.push_back(*defined);
        values = defined->values;
        const bool is_copy = values.size() == 1 && values[0].end == values[0].begin + 1;
        if (is_copy && values[0].begin < shape.begin) return component(values[0], axis, used);
    }
    if (const TokenRange one = values[0]; values.size() == 1 && tokens_[one.begin]->id == "dim3"_id) {
        if (id_at(tokens_, one.begin + 1) != "("_id || skip_group(tokens_, one.begin + 1) != one.end)
            return std::nullopt;
        values = split({one.begin + 2, one.end - 1});
    }
    return axis < values.size() ? values[axis] : TokenRange{};
}

// Of `256`, of a variable that is set to one, or of `block.x`.
std::optional<std::size_t> SiteNumbers::literal(TokenRange value, std::vector<Definition>& used) const {
    const std::size_t count = value.end - value.begin;
    if (count == 1 && parse_number<unsigned>(tokens_[value.begin]->text()) &&
        *tokens_[value.begin]->start != '0')
        return value.begin;
    const bool is_member =
        count == 3 && tokens_[value.begin + 1]->id == "."_id && tokens_[value.begin + 2]->size == 1;
    if ((count != 1 && !is_member) || !tokens_[value.begin]->is_name() || used.size() > 32)
        return std::nullopt;
    const std::size_t axis = is_member ? std::string_view("xyz").find(*tokens_[value.begin + 2]->start) : 0;
    const std::optional<TokenRange> inner = component({value.begin, value.begin + 1}, axis, used);
    return inner ? literal(*inner, used) : std::nullopt;
}

bool SiteNumbers::is_only_for_site(const std::vector<Definition>& used) const {
    std::vector<TokenRange> known{{shape_[0].begin, shape_[1].end}};
    for (const Definition& one : used) known.push_back({one.name, one.values.back().end});
    const auto is_known = [&](std::size_t at) {
        return std::ranges::any_of(known, [&](TokenRange range) { return holds(range, at); });
    };
    for (const Definition& definition : used)
        for (std::size_t at = function_.begin; at < function_.end; at++)
            if (tokens_[at]->id == tokens_[definition.name]->id && !is_known(at)) return false;
    return true;
}

// Whether it is a product of names that mean the same at the launch: no other statement comes between.
bool SiteNumbers::stays_until_launch(TokenRange value) const {
    for (std::size_t at = value.begin; at < value.end; at++) {
        const Symbol id = tokens_[at]->id;
        if (!tokens_[at]->is_name() && tokens_[at]->kind != TokenKind::number && id != "*"_id && id != "."_id)
            return false;
    }
    if (holds(site_.shape, value.begin)) return true;
    std::size_t next = value.end;
    while (next < function_.end && tokens_[next]->id != ";"_id) next++;
    return next + 1 == site_.kernel.begin;
}

std::optional<std::pair<std::size_t, unsigned>> SiteNumbers::block(std::size_t axis) const {
    std::vector<Definition> used;
    const std::optional<TokenRange> value = shape_.empty() ? std::nullopt : component(shape_[1], axis, used);
    if (value && value->empty()) return std::pair(no_token, 1U);
    const std::optional<std::size_t> at = value ? literal(*value, used) : std::nullopt;
    // The grid may use them too.
    if (at) component(shape_[0], 0, used);
    if (!at || !is_only_for_site(used)) return std::nullopt;
    return std::pair(*at, parse_number<unsigned>(tokens_[*at]->text()).value());
}

std::optional<std::map<std::size_t, std::string>> SiteNumbers::resized(std::size_t axis, std::size_t bound,
                                                                       unsigned threads) const {
    const auto old = block(axis);
    if (!old || old->first == no_token) return std::nullopt;
    std::vector<Definition> used;
    literal(component(shape_[1], axis, used).value(), used);
    const std::optional<TokenRange> grid = component(shape_[0], axis, used);
    const std::vector<TokenRange> arguments =
        split({site_.arguments + 1, skip_group(tokens_, site_.arguments) - 1});
    if (!grid || grid->empty() || bound >= arguments.size()) return std::nullopt;

    // (count + 255) / 256, or (count + block - 1) / block
    const std::size_t close = skip_group(tokens_, grid->begin) - 1;
    const TokenRange count{grid->begin + 1, grid->begin + 1 + arguments[bound].end - arguments[bound].begin};
    if (tokens_[grid->begin]->id != "("_id || close + 2 >= grid->end || tokens_[close + 1]->id != "/"_id ||
        count.end + 1 >= close || tokens_[count.end]->id != "+"_id || !stays_until_launch(count) ||
        hash_of(tokens_.subspan(count.begin, count.end - count.begin)) !=
            hash_of(tokens_.subspan(arguments[bound].begin, count.end - count.begin)))
        return std::nullopt;
    const bool takes_one = tokens_[close - 2]->id == "-"_id && tokens_[close - 1]->id == "1"_id;
    const auto addend = literal({count.end + 1, takes_one ? close - 2 : close}, used);
    const auto divisor = literal({close + 2, grid->end}, used);
    const auto is = [&](std::optional<std::size_t> at, unsigned value) {
        return at && tokens_[*at]->text() == std::to_string(value);
    };
    if (!is(addend, old->second - !takes_one) || !is(divisor, old->second) || !is_only_for_site(used))
        return std::nullopt;

    // A variable that changes must reach no other axis.
    std::set<Symbol> names;
    for (const Definition& definition : used) names.insert(tokens_[definition.name]->id);
    std::map<std::size_t, std::string> texts{{old->first, std::to_string(threads)},
                                             {*addend, std::to_string(threads - !takes_one)},
                                             {*divisor, std::to_string(threads)}};
    for (std::size_t other = 0; other < 3; other++)
        for (const TokenRange shape : {shape_[0], shape_[1]}) {
            const TokenRange value = other == axis ? count : component(shape, other, used).value_or(count);
            for (std::size_t at = value.begin; at < value.end; at++) {
                if (!names.contains(tokens_[at]->id)) continue;
                const auto reached = literal({at, at + (id_at(tokens_, at + 1) == "."_id ? 3 : 1)}, used);
                if (!reached || texts.contains(*reached)) return std::nullopt;
            }
        }
    return texts;
}

}  // namespace warptune::patch
