#include "db/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "db/explanation_members.hpp"
#include "db/json_members.hpp"
#include "db/names.hpp"
#include "db/stored_plan.hpp"

namespace warptune {
namespace {

using nlohmann::json;

// Plans nest 7 deep. The limit keeps a damaged file from overflowing the stack.
constexpr int max_json_depth = 64;

// The bytes in the character that starts the text, or 0 if that is not UTF-8.
std::size_t character_bytes(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return 1;
    const std::size_t count = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < count) return 0;
    unsigned point = lead & (0x7Fu >> count);
    for (std::size_t i = 1; i < count; i++) {
        const auto next = static_cast<unsigned char>(text[i]);
        if (next >> 6 != 2) return 0;
        point = point << 6 | (next & 0x3Fu);
    }
    const bool overlong = (count == 3 && point < 0x800) || (count == 4 && point < 0x10000);
    return overlong || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) ? 0 : count;
}

std::string to_hex(std::string_view bytes) {
    std::string hex;
    hex.reserve(2 * bytes.size());
    for (const char byte : bytes)
        for (const int shift : {4, 0})
            hex += "0123456789abcdef"[static_cast<unsigned char>(byte) >> shift & 15];
    return hex;
}

std::string from_hex(std::string_view hex) {
    std::string bytes(hex.size() / 2, '\0');
    for (std::size_t i = 0; i < bytes.size(); i++) {
        unsigned char byte = 0;
        const char* digits = hex.data() + 2 * i;
        if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
            throw InputError("bytes in JSON are not hexadecimal");
        bytes[i] = static_cast<char>(byte);
    }
    return bytes;
}

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

struct MemberWriter {
    json& out;

    template <class T>
    MemberWriter& operator()(const char* key, const T& member) {
        if constexpr (std::is_enum_v<T>)
            out[key] = enum_name(member);
        else if constexpr (std::is_same_v<T, std::string>)
            out[key] = valid_utf8(member);
        else if constexpr (is_optional<T>)
            out[key] = member ? json(*member) : json();
        else if constexpr (std::is_same_v<T, std::vector<std::string>>)
            for (const std::string& text : member) out[key].push_back(valid_utf8(text));
        else
            out[key] = member;
        return *this;
    }

    void bytes(const char* key, const std::string& member) {
        if (valid_utf8(member) == member)
            out[key] = member;
        else
            out[key]["hex"] = to_hex(member);
    }
};

struct MemberReader {
    const json& in;

    template <class T>
    MemberReader& operator()(const char* key, T& member) {
        const auto found = in.find(key);
        if (found == in.end()) return *this;
        if (found->is_null()) {
            // That is how a number that is not finite gets written.
            if constexpr (std::is_same_v<T, double>) member = std::numeric_limits<double>::quiet_NaN();
            return *this;
        }
        if constexpr (std::is_enum_v<T>) {
            member = enum_named<T>(found->template get_ref<const std::string&>());
        } else if constexpr (is_optional<T>) {
            member = found->template get<typename T::value_type>();
        } else {
            found->get_to(member);
        }
        return *this;
    }

    void bytes(const char* key, std::string& member) {
        if (in.contains(key) && in[key].is_object())
            member = from_hex(in[key].at("hex").get_ref<const std::string&>());
        else
            (*this)(key, member);
    }
};

template <class Record>
void write_members(json& out, const Record& record) {
    out = json::object();
    MemberWriter writer{out};
    json_members::members(record, writer);
}

template <class Record>
void read_members(const json& in, Record& record) {
    if (!in.is_object()) throw InputError(std::string("expected a JSON object, not ") + in.type_name());
    MemberReader reader{in};
    json_members::members(record, reader);
}

struct StoredPlan {
    Plan plan;
};

void from_json(const json& in, StoredPlan& value) {
    value.plan = read_stored_plan(in);
}

struct StoredEnergy {
    std::optional<Energy> energy;
};

void from_json(const json& in, StoredEnergy& value) {
    MemberReader{in}(energy_key, value.energy);
}

template <class Record>
Record parse_json(std::string_view text) {
    const auto limit_depth = [](int depth, json::parse_event_t, json&) {
        if (depth > max_json_depth) throw InputError("JSON is nested too deeply");
        return true;
    };
    try {
        return json::parse(text, limit_depth).template get<Record>();
    } catch (const json::exception& error) {
        throw InputError(valid_utf8(error.what()));
    }
}

}  // namespace

std::string valid_utf8(std::string_view text) {
    std::string valid;
    valid.reserve(text.size());
    while (!text.empty()) {
        const std::size_t count = character_bytes(text);
        valid += count ? text.substr(0, count) : "\xEF\xBF\xBD";
        text.remove_prefix(count ? count : 1);
    }
    return valid;
}

void to_json(json& out, const Value& value) {
    if (value.is_bool()) {
        out = value.truthy();
    } else if (value.is_int()) {
        out = value.as_int();
    } else if (value.is_string()) {
        out = valid_utf8(value.as_string());
    } else if (value.is_list()) {
        out = json::array();
        for (const Value& item : value.as_list()) to_json(out.emplace_back(), item);
    } else if (std::isfinite(value.as_float())) {
        out = value.as_float();
    } else {
        out = json::object();
        out["float"] = std::isnan(value.as_float()) ? "nan" : value.as_float() > 0 ? "inf" : "-inf";
    }
}

void from_json(const json& in, Value& value) {
    if (in.is_boolean()) {
        value = in.get<bool>();
    } else if (in.is_number_integer() && !(in.is_number_unsigned() && in.get<std::uint64_t>() >> 63)) {
        value = in.get<std::int64_t>();
    } else if (in.is_number()) {
        value = in.get<double>();
    } else if (in.is_string()) {
        value = in.get<std::string>();
    } else if (in.is_array()) {
        Value::List items;
        for (const json& item : in) from_json(item, items.emplace_back());
        value = std::move(items);
    } else {
        value = std::strtod(in.at("float").get_ref<const std::string&>().c_str(), nullptr);
    }
}

void to_json(json& out, const Scope& value) {
    out = json::object();
    for (const auto& [name, item] : value) to_json(out[valid_utf8(name)], item);
}

void from_json(const json& in, Scope& value) {
    value.clear();
    for (const auto& [name, item] : in.get_ref<const json::object_t&>()) from_json(item, value[name]);
}

void to_json(json& out, const Expression& value) {
    out = valid_utf8(value.text());
}

void from_json(const json& in, Expression& value) {
    value = Expression::parse(in.get_ref<const std::string&>());
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPTUNE_DEFINE_JSON(Record)                \
    void to_json(json& out, const Record& value) {  \
        write_members(out, value);                  \
    }                                               \
    void from_json(const json& in, Record& value) { \
        read_members(in, value);                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

WARPTUNE_DEFINE_JSON(Estimate)
WARPTUNE_DEFINE_JSON(Field)
WARPTUNE_DEFINE_JSON(Type)
WARPTUNE_DEFINE_JSON(Parameter)
WARPTUNE_DEFINE_JSON(Setting)
WARPTUNE_DEFINE_JSON(Buffer)
WARPTUNE_DEFINE_JSON(TextureObject)
WARPTUNE_DEFINE_JSON(Launch)
WARPTUNE_DEFINE_JSON(Call)
WARPTUNE_DEFINE_JSON(TextureBinding)
WARPTUNE_DEFINE_JSON(Binding)
WARPTUNE_DEFINE_JSON(Entry)
WARPTUNE_DEFINE_JSON(ScratchBuffer)
WARPTUNE_DEFINE_JSON(Step)
WARPTUNE_DEFINE_JSON(Check)
WARPTUNE_DEFINE_JSON(Route)
WARPTUNE_DEFINE_JSON(Variation)
WARPTUNE_DEFINE_JSON(KnobCredit)
WARPTUNE_DEFINE_JSON(Layout)
WARPTUNE_DEFINE_JSON(Plan)
WARPTUNE_DEFINE_JSON(Energy)
WARPTUNE_DEFINE_JSON(Device)
WARPTUNE_DEFINE_JSON(Toolchain)
WARPTUNE_DEFINE_JSON(Measurement)
WARPTUNE_DEFINE_JSON(Traffic)
WARPTUNE_DEFINE_JSON(Diagnosis)
WARPTUNE_DEFINE_JSON(Explanation)

#undef WARPTUNE_DEFINE_JSON

std::string json_text(const Scope& scope) {
    return json(scope).dump();
}

std::string json_text(const Plan& plan) {
    return json(plan).dump();
}

std::string json_text(const Explanation& explanation) {
    return json(explanation).dump();
}

Scope parse_json_scope(std::string_view text) {
    return parse_json<Scope>(text);
}

Plan parse_json_plan(std::string_view text) {
    return parse_json<StoredPlan>(text).plan;
}

std::optional<Energy> parse_json_energy(std::string_view stored_plan) {
    // Most plans have none, and are spared a second parse.
    if (stored_plan.find(energy_key) == std::string_view::npos) return std::nullopt;
    return parse_json<StoredEnergy>(stored_plan).energy;
}

Explanation parse_json_explanation(std::string_view text) {
    return parse_json<Explanation>(text);
}

}  // namespace warptune
