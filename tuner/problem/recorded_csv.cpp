// A recorded space in CSV, as programs and spreadsheets write it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "tuner/problem/recorded_file.hpp"
#include "tuner/problem/recorded_number.hpp"
#include "tuner/problem/recorded_table.hpp"
#include "tuner/problem/tree_limits.hpp"

namespace warptune::recorded_file {
namespace {

constexpr std::size_t max_cells = 20'000'000;
constexpr std::size_t max_columns = 20'000;  // past a spreadsheet's last

std::string_view trim(std::string_view text) {
    constexpr std::string_view no_break_space = "\xC2\xA0";
    for (std::size_t before = text.size() + 1; text.size() < before;) {
        before = text.size();
        for (const std::string_view space : {std::string_view(" "), std::string_view("\t"), no_break_space}) {
            if (text.starts_with(space)) text.remove_prefix(space.size());
            if (text.ends_with(space)) text.remove_suffix(space.size());
        }
    }
    return text;
}

template <class Number>
std::optional<Number> number_in(const std::optional<std::string>& plain) {
    if (!plain) return std::nullopt;
    Number number = 0;
    const char* end = plain->data() + plain->size();
    const auto [stop, error] = std::from_chars(plain->data(), end, number);
    return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

// Cuts CSV into rows of trimmed fields, without comments and blank rows.
class CsvRows {
public:
    CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    // Where the last row began.
    std::size_t line() const { return row_line_; }
    char separator() const { return separator_; }
    bool quote_left_open() const { return quote_left_open_; }

    // Empty at the end.
    std::vector<std::string> next() {
        while (!rest_.empty()) {
            row_line_ = line_;
            if (trim(rest_.substr(0, rest_.find('\n'))).starts_with('#')) take_until("\n");
            std::vector<std::string> fields{field()};
            while (fields.size() <= max_columns && skip(separator_)) fields.push_back(field());
            if (skip('\n')) line_++;
            const bool malformed = quote_left_open_ || fields.size() > max_columns;
            if (malformed || !std::ranges::all_of(fields, &std::string::empty)) return fields;
        }
        return {};
    }

private:
    bool skip(char c) {
        if (!rest_.starts_with(c)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    std::string_view take_until(std::string_view stops) {
        const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string field() {
        std::string text;
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(' ')));
        for (bool first = true; skip('"'); first = false) {
            if (!first) text += '"';
            text += take_until("\"");
            quote_left_open_ = !skip('"');
        }
        line_ += static_cast<std::size_t>(std::ranges::count(text, '\n'));
        text += take_until(std::string{separator_, '\n'});
        return std::string(trim(text));
    }

    std::string_view rest_;
    char separator_;
    std::size_t line_ = 1;
    std::size_t row_line_ = 1;
    bool quote_left_open_ = false;
};

void refuse_wide_row(const std::vector<std::string>& fields, const std::string& where) {
    if (fields.size() > max_columns)
        throw InputError(fmt::format("{}: the row has over {} fields", where, max_columns));
}

// The header is the first row with a time column. Rows above it are titles.
std::pair<CsvRows, std::vector<std::string>> find_header(std::string_view text, const std::string& file) {
    constexpr int most_title_rows = 100;
    std::array readings{CsvRows(text, ','), CsvRows(text, ';'), CsvRows(text, '\t')};
    std::string misspelling;
    for (int titles = 0; titles <= most_title_rows; titles++) {
        for (CsvRows& rows : readings) {
            std::vector<std::string> header = rows.next();
            const std::string where = fmt::format("{}:{}", file, rows.line());
            refuse_wide_row(header, where);
            if (header.size() > 1 && std::ranges::any_of(header, is_time_column))
                return {rows, std::move(header)};
            for (std::size_t i = 0; header.size() > 1 && i < header.size() && misspelling.empty(); i++) {
                const std::string advice = did_you_mean(header[i], {"time_ms", "time_us"});
                if (!advice.empty())
                    misspelling =
                        fmt::format("{}: no time column, but one named '{}'{}", where, header[i], advice);
            }
        }
    }
    if (!misspelling.empty()) throw InputError(misspelling);
    throw InputError(
        file + ": no header row; it needs a column for each parameter and one named time_ms or time_us");
}

// Turns rows into values. What "1,024" means shows only in other cells, so it first looks through them all.
class CsvCells {
public:
    CsvCells(CsvRows rows, const std::vector<std::string>& header)
        : header_(header), separator_(rows.separator()), columns_(header.size()) {
        std::vector<std::size_t> used;
        for (std::size_t i = 0; i < header.size(); i++)
            if (is_time_column(header[i]) || is_param_column(header[i])) used.push_back(i);
        for (auto fields = rows.next(); !fields.empty(); fields = rows.next()) {
            if (fields == header) continue;
            fewest_fields_ = std::min(fewest_fields_, fields.size());
            for (const std::size_t i : used) {
                if (i >= fields.size()) break;
                columns_[i].learn_from(fields[i]);
            }
        }
        for (const NumberStyle& column : columns_) {
            file_.decimal_point = file_.decimal_point || column.decimal_point;
            file_.decimal_comma = file_.decimal_comma || column.decimal_comma;
        }
    }

    void add_row(std::vector<std::string> fields, const std::string& where, Table& table) const {
        const bool may_be_shifted = may_hold_a_split_number(fields);
        while (!may_be_shifted && fields.size() > header_.size() && fields.back().empty()) fields.pop_back();
        if (fields.size() > header_.size()) {
            throw InputError(
                fmt::format("{}: {} fields, but the header has {}; put quotes around a field that holds the "
                            "separator",
                            where, fields.size(), header_.size()));
        }
        fields.resize(header_.size());
        Scope& row = table.rows.emplace_back();
        std::optional<double> time;
        for (std::size_t i = 0; i < header_.size(); i++) {
            if (is_time_column(header_[i])) time = time_us(fields[i], i, where);
            if (!is_param_column(header_[i])) continue;
            if (fields[i].empty()) throw InputError(fmt::format("{}: no value for '{}'", where, header_[i]));
            row.emplace(header_[i], value(fields[i], i, where));
        }
        table.times_us.push_back(time);
    }

private:
    // 1,024 with no quotes makes a row longer than others, which an empty last cell would hide.
    bool may_hold_a_split_number(const std::vector<std::string>& fields) const {
        const auto are_one_number = [](const std::string& left, const std::string& right) {
            return ambiguous_mark(left + ',' + right).has_value();
        };
        return separator_ == ',' && fields.size() > std::max(fewest_fields_, header_.size()) &&
               std::ranges::adjacent_find(fields, are_one_number) != fields.end();
    }

    std::optional<char> decimal_mark(std::size_t column, char ambiguous) const {
        const NumberStyle& own = columns_[column];
        if (own.decimal_point || own.decimal_comma) return own.decimal_mark();
        if (file_.decimal_mark()) return file_.decimal_mark();
        if (separator_ == ',') return ambiguous == '.' ? std::optional('.') : std::nullopt;
        // Times that all have three decimals keep their ratios either way.
        if (is_time_column(header_[column]) && !own.unmarked) return ambiguous;
        return std::nullopt;
    }

    std::optional<std::string> number(const std::string& cell, std::size_t column,
                                      const std::string& where) const {
        const std::optional<char> ambiguous = ambiguous_mark(cell);
        const std::optional<char> mark = ambiguous ? decimal_mark(column, *ambiguous) : '.';
        if (mark) return plain_number(cell, *mark);
        throw InputError(fmt::format(
            "{}: {} is '{}', and the other numbers do not show whether its '{}' separates thousands or "
            "decimals; write {} or {}0",
            where, header_[column], cell, *ambiguous, *plain_number(cell, *ambiguous == '.' ? ',' : '.'),
            cell));
    }

    Value value(const std::string& cell, std::size_t column, const std::string& where) const {
        const std::optional<std::string> plain = number(cell, column, where);
        if (const auto integer = number_in<std::int64_t>(plain)) return *integer;
        if (const auto real = number_in<double>(plain); real && std::isfinite(*real)) return *real;
        if (lower_case(cell) == "true" || lower_case(cell) == "false") return lower_case(cell) == "true";
        return cell;
    }

    std::optional<double> time_us(const std::string& cell, std::size_t column,
                                  const std::string& where) const {
        const std::optional<double> time = number_in<double>(number(cell, column, where));
        if (cell.empty() || (time && std::isnan(*time))) return std::nullopt;
        const double scaled = time.value_or(0) * (lower_case(header_[column]) == "time_ms" ? 1000 : 1);
        if (!std::isfinite(scaled) || scaled <= 0) {
            throw InputError(
                fmt::format("{}: {} is {}; give a number above 0, or leave it empty for a failure", where,
                            header_[column], Value(cell).brief()));
        }
        return scaled;
    }

    const std::vector<std::string>& header_;
    char separator_;
    std::vector<NumberStyle> columns_;
    NumberStyle file_;
    std::size_t fewest_fields_ = SIZE_MAX;
};

void check_header(const std::vector<std::string>& header, const std::string& where) {
    if (std::ranges::count_if(header, is_time_column) > 1)
        throw InputError(where + ": two time columns; keep one");
    std::set<std::string> names;
    for (const std::string& name : header) {
        if (name.size() > max_key_bytes)
            throw InputError(fmt::format("{}: a column's name is over {} bytes long", where, max_key_bytes));
        if (is_param_column(name) && !names.insert(name).second) {
            throw InputError(fmt::format("{}: two columns are named '{}'", where, name));
        }
    }
    if (names.empty()) throw InputError(where + ": no column holds a parameter");
}

}  // namespace

Table read_csv(std::string_view text, const std::string& file) {
    auto [rows, header] = find_header(text, file);
    check_header(header, fmt::format("{}:{}", file, rows.line()));
    Table table;
    const CsvCells cells(rows, header);
    for (auto fields = rows.next(); !fields.empty(); fields = rows.next()) {
        const std::string where = fmt::format("{}:{}", file, rows.line());
        refuse_wide_row(fields, where);
        if (rows.quote_left_open()) throw InputError(where + ": a quote is never closed");
        if (table.rows.size() * header.size() > max_cells) {
            throw InputError(fmt::format("{}: the table has over {} cells", where, max_cells));
        }
        if (fields != header) cells.add_row(std::move(fields), where, table);
    }
    return table;
}

}  // namespace warptune::recorded_file
