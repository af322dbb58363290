// Drives headless Chromium over a pair of pipes, so that clicks and keys reach a page as a user's do.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch.hpp"

namespace warptune::testing {

// Nothing if PATH has no `chromium`, or only Ubuntu's snap, which cannot read the tests' folders.
std::optional<std::filesystem::path> find_chromium();

// Every member throws if the browser ends, refuses, or is silent for two minutes.
class Browser {
public:
    explicit Browser(const std::filesystem::path& chromium);
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;
    ~Browser();

    void emulate(int width_px, bool dark);
    // These four return once the outcome has been drawn.
    void open(const std::filesystem::path& file);
    void click(const std::string& selector);
    void press(const std::string& key, int key_code, const std::string& text = "");
    void type(const std::string& text);

    // The value of a JavaScript expression, awaited if it is a promise.
    nlohmann::json evaluate(const std::string& expression);
    // The text of each element that matches.
    std::vector<std::string> texts(const std::string& selector);

    // The pages' uncaught exceptions and logged errors, and their requests for anything but themselves.
    const std::vector<std::string>& complaints() const { return complaints_; }

private:
    nlohmann::json call(const std::string& method, const nlohmann::json& params = nlohmann::json::object());
    nlohmann::json receive();
    void await_drawing();
    void stop();

    Scratch profile_;
    pid_t process_ = -1;
    int commands_ = -1;
    int answers_ = -1;
    std::string unread_;
    std::string session_;
    int calls_ = 0;
    bool loaded_ = false;
    std::vector<std::string> complaints_;
};

}  // namespace warptune::testing
