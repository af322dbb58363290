#include "tuner/problem/t1_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "core/text_file.hpp"
#include "tuner/problem/tree_limits.hpp"

namespace warptune {
namespace {

class JsonTree final : public nlohmann::json::json_sax_t {
public:
    JsonTree(std::string text, std::string file)
        : text_(std::move(text)), stream_(text_), file_(std::move(file)) {}

    Node read() {
        open_.push_back({{.kind = Node::Kind::list}, {}});
        nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                                  /*ignore_comments=*/true);
        std::vector<Node>& found = open_.front().node.children;
        if (found.empty() || found.front().kind != Node::Kind::table)
            throw InputError(file_ + ":1: the file must hold a JSON object, in braces");
        found.front().where = file_;
        return std::move(found.front());
    }

    bool null() override { return true; }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(std::int64_t value) override { return add(value); }
    bool number_unsigned(std::uint64_t value) override {
        if (value > INT64_MAX) fail(fmt::format("{} is too large; the limit is 2**63 - 1", value));
        return add(static_cast<std::int64_t>(value));
    }
    bool number_float(double value, const std::string& /*text*/) override { return add(value); }
    bool string(std::string& value) override { return add(value); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Node::Kind::table); }
    bool start_array(std::size_t /*size*/) override { return open(Node::Kind::list); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        if (name.size() > max_key_bytes) fail(fmt::format("a key is over {} bytes long", max_key_bytes));
        if (!open_.back().keys.insert(name).second) fail(fmt::format("'{}' is given twice", name));
        key_ = name;
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const nlohmann::json::exception& error) override {
        fail(json_complaint(error));
    }

private:
    struct Open {
        Node node;
        std::set<std::string> keys;
    };

    // The last character read does not count: after a number it may be the line's end.
    std::string where() {
        const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
        for (; counted_ + 1 < read; counted_++) line_ += text_[static_cast<std::size_t>(counted_)] == '\n';
        return fmt::format("{}:{}", file_, line_);
    }

    [[noreturn]] void fail(std::string_view message) {
        throw InputError(fmt::format("{}: {}", where(), message));
    }

    const std::string& next_key() const {
        const Node& parent = open_.back().node;
        return parent.kind == Node::Kind::list ? parent.key : key_;
    }

    bool add(Value value) {
        add_within_limits(open_.back().node, value_node(next_key(), std::move(value), where()));
        return true;
    }

    bool open(Node::Kind kind) {
        if (open_.size() > max_tree_depth)
            fail(fmt::format("the JSON is nested over {} deep", max_tree_depth));
        open_.push_back({{.kind = kind, .key = next_key(), .where = where()}, {}});
        return true;
    }

    bool close() {
        Node node = std::move(open_.back().node);
        open_.pop_back();
        add_within_limits(open_.back().node, std::move(node));
        return true;
    }

    std::string text_;
    std::istringstream stream_;
    std::string file_;
    std::streamoff counted_ = 0;
    int line_ = 1;
    std::string key_;
    std::vector<Open> open_;
};

}  // namespace

Node read_json(const std::filesystem::path& file) {
    return JsonTree(read_text_file(file, max_tree_file_bytes), file.string()).read();
}

}  // namespace warptune
