// A recorded space in CSV, as programs and spreadsheets write it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "search/input_error.hpp"
#include "search/lower_case.hpp"
#include "search/suggest.hpp"
#include "tuner/problem/recorded_file.hpp"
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
std::optional<Number> number_in(std::string text) {
    std::ranges::replace(text, ',', '.');
    Number number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + text.starts_with('+'), end, number);
    return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

// Cuts CSV into rows of trimmed fields, without comments and blank rows.
class CsvRows {
public:
    CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    // Where the last row began.
    std::size_t line() const { return row_line_; }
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

Value cell_value(const std::string& cell) {
    if (const auto integer = number_in<std::int64_t>(cell)) return *integer;
    if (const auto real = number_in<double>(cell); real && std::isfinite(*real)) return *real;
    if (lower_case(cell) == "true" || lower_case(cell) == "false") return lower_case(cell) == "true";
    return cell;
}

std::optional<double> cell_time_us(const std::string& cell, const std::string& column,
                                   const std::string& where) {
    const std::optional<double> time = number_in<double>(cell);
    if (cell.empty() || (time && std::isnan(*time))) return std::nullopt;
    const double time_us = time.value_or(0) * (lower_case(column) == "time_ms" ? 1000 : 1);
    if (!std::isfinite(time_us) || time_us <= 0) {
        throw InputError(fmt::format("{}: {} is {}; give a number above 0, or leave it empty for a failure",
                                     where, column, Value(cell).brief()));
    }
    return time_us;
}

void add_csv_row(std::vector<std::string> fields, const std::vector<std::string>& header,
                 const std::string& where, Table& table) {
    while (fields.size() > header.size() && fields.back().empty()) fields.pop_back();
    if (fields.size() > header.size()) {
        throw InputError(
            fmt::format("{}: {} fields, but the header has {}; put quotes around a field that holds the "
                        "separator",
                        where, fields.size(), header.size()));
    }
    fields.resize(header.size());
    Scope& row = table.rows.emplace_back();
    std::optional<double> time_us;
    for (std::size_t i = 0; i < header.size(); i++) {
        if (is_time_column(header[i])) time_us = cell_time_us(fields[i], header[i], where);
        if (!is_param_column(header[i])) continue;
        if (fields[i].empty()) throw InputError(fmt::format("{}: no value for '{}'", where, header[i]));
        row.emplace(header[i], cell_value(fields[i]));
    }
    table.times_us.push_back(time_us);
}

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
    const auto time_column =
        static_cast<std::size_t>(std::ranges::find_if(header, is_time_column) - header.begin());
    bool has_points = false, has_thousands = false;
    for (auto fields = rows.next(); !fields.empty(); fields = rows.next()) {
        const std::string where = fmt::format("{}:{}", file, rows.line());
        refuse_wide_row(fields, where);
        const std::string time = time_column < fields.size() ? fields[time_column] : "";
        has_points = has_points || time.find('.') != std::string::npos;
        has_thousands = has_thousands || (time.size() > 4 && time[time.size() - 4] == ',');
        if (has_points && has_thousands)
            throw InputError(where +
                             ": times have both points and commas; write them with no thousands separator");
        if (rows.quote_left_open()) throw InputError(where + ": a quote is never closed");
        if (table.rows.size() * header.size() > max_cells) {
            throw InputError(fmt::format("{}: the table has over {} cells", where, max_cells));
        }
        if (fields != header) add_csv_row(std::move(fields), header, where, table);
    }
    return table;
}

}  // namespace warptune::recorded_file
