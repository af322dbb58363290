// A recorded space in CSV.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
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

// Commas, unless the first row has a time column only between semicolons or tabs.
char separator_of(std::string_view text) {
    for (const char separator : {',', ';', '\t'})
        if (std::ranges::any_of(CsvRows(text, separator).next(), is_time_column)) return separator;
    return ',';
}

// With a decimal point or a decimal comma.
std::optional<double> decimal_in(std::string cell) {
    if (cell.starts_with('+')) cell.erase(0, 1);
    std::ranges::replace(cell, ',', '.');
    return parse_number<double>(cell);
}

// "1,024", "1.048.576" or "1 024,5": one to three digits, a separator, and a last group of three.
bool may_have_thousands(std::string_view cell) {
    constexpr std::string_view digits = "0123456789";
    if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
    const std::size_t first = cell.find_first_not_of(digits);
    const auto is_foreign = [](char c) {
        return static_cast<unsigned char>(c) < 0x80 && !is_digit(c) && !std::strchr(",. '", c);
    };
    if (first == 0 || first > 3 || cell[0] == '0' || std::ranges::any_of(cell, is_foreign)) return false;
    const std::size_t last = cell.find_last_not_of(digits);
    if (cell[last] != cell[first] && std::strchr(",.", cell[last])) cell = cell.substr(0, last);
    return cell.size() - cell.find_last_not_of(digits) == 4;
}

// Turns rows into values. Thousands separators are refused, so "1,024" is a number only where the file's
// other numbers have decimal commas.
class CsvCells {
public:
    CsvCells(CsvRows rows, const std::vector<std::string>& header)
        : header_(header), separator_(rows.separator()), column_marks_(header.size()) {
        for (auto fields = rows.next(); !fields.empty(); fields = rows.next()) {
            for (std::size_t i = 0; i < std::min(fields.size(), header.size()); i++) {
                const bool is_time = is_time_column(header[i]);
                if (!(is_time || is_param_column(header[i])) || !decimal_in(fields[i])) continue;
                const std::size_t mark = fields[i].find_first_of(".,");
                if (mark == std::string::npos) {
                    has_whole_time_ = has_whole_time_ || (is_time && is_digit(fields[i][0]));
                } else if (!may_have_thousands(fields[i])) {
                    column_marks_[i].insert(fields[i][mark]);
                    file_marks_.insert(fields[i][mark]);
                }
            }
        }
    }

    void add_row(std::vector<std::string> fields, const std::string& where, Table& table) const {
        // Between commas, an empty field too many may come from 1,024 or 1,5 without quotes.
        while (separator_ != ',' && fields.size() > header_.size() && fields.back().empty())
            fields.pop_back();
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
    bool is_decimal_mark(char mark, std::size_t column) const {
        const std::set<char>& shown = column_marks_[column].empty() ? file_marks_ : column_marks_[column];
        if (!shown.empty()) return shown == std::set{mark};
        if (separator_ == ',') return mark == '.';
        return separator_ == ';' && mark == ',' && is_time_column(header_[column]) && !has_whole_time_;
    }

    std::optional<double> number(const std::string& cell, std::size_t column,
                                 const std::string& where) const {
        const std::optional<double> decimal = decimal_in(cell);
        if (!may_have_thousands(cell)) return decimal;
        if (decimal && is_decimal_mark(cell[cell.find_first_of(".,")], column)) return decimal;
        throw InputError(fmt::format("{}: {} is {}; write numbers without thousands separators{}", where,
                                     header_[column], Value(cell).brief(),
                                     decimal ? fmt::format(", or {}0 if those are decimals", cell) : ""));
    }

    Value value(const std::string& cell, std::size_t column, const std::string& where) const {
        if (const auto integer = parse_number<std::int64_t>(cell.substr(cell.starts_with('+') ? 1 : 0)))
            return *integer;
        if (const auto real = number(cell, column, where); real && std::isfinite(*real)) return *real;
        if (lower_case(cell) == "true" || lower_case(cell) == "false") return lower_case(cell) == "true";
        return cell;
    }

    std::optional<double> time_us(const std::string& cell, std::size_t column,
                                  const std::string& where) const {
        const std::optional<double> time = number(cell, column, where);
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
    // The marks of the numbers that can only be decimals.
    std::vector<std::set<char>> column_marks_;
    std::set<char> file_marks_;
    bool has_whole_time_ = false;
};

[[noreturn]] void refuse_header(const std::vector<std::string>& header, const std::string& where) {
    for (const std::string& name : header)
        if (const std::string advice = did_you_mean(name, {"time_ms", "time_us"}); !advice.empty())
            throw InputError(fmt::format("{}: no time column, but one named '{}'{}", where, name, advice));
    throw InputError(where +
                     ": no header row; the first row needs a column for each parameter and one named time_ms "
                     "or time_us, between commas, semicolons or tabs. Put # before a title");
}

void check_header(const std::vector<std::string>& header, const std::string& where) {
    refuse_wide_row(header, where);
    if (std::ranges::none_of(header, is_time_column)) refuse_header(header, where);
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
    CsvRows rows(text, separator_of(text));
    const std::vector<std::string> header = rows.next();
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
