#include "tests/report/browser.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace warptune::testing {
namespace {

constexpr int patience_ms = 120'000;

// With --remote-debugging-pipe, Chromium reads messages from descriptor 3 and writes them to 4.
[[noreturn]] void become_chromium(const std::filesystem::path& chromium, const Scratch& profile, int commands,
                                  int answers) {
    setpgid(0, 0);
    const int input = fcntl(commands, F_DUPFD_CLOEXEC, 5);
    const int output = fcntl(answers, F_DUPFD_CLOEXEC, 5);
    dup2(creat((profile / "log").c_str(), 0600), STDERR_FILENO);
    dup2(input, 3);
    dup2(output, 4);
    for (const char* variable : {"HOME", "TMPDIR"}) setenv(variable, profile.folder().c_str(), 1);
    const std::string data_option = "--user-data-dir=" + (profile / "data").string();
    execl(chromium.c_str(), chromium.c_str(), "--headless", "--no-sandbox", "--no-zygote", "--disable-gpu",
          "--no-first-run", "--disable-background-networking", "--disable-component-update",
          "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
          data_option.c_str(), "--no-startup-window", nullptr);
    _exit(127);
}

}  // namespace

std::optional<std::filesystem::path> find_chromium() {
    const char* path = std::getenv("PATH");
    std::istringstream folders(path ? path : "");
    for (std::string folder; std::getline(folders, folder, ':');)
        if (!folder.starts_with("/snap") && access((folder + "/chromium").c_str(), X_OK) == 0)
            return folder + "/chromium";
    return std::nullopt;
}

Browser::Browser(const std::filesystem::path& chromium) {
    std::signal(SIGPIPE, SIG_IGN);
    std::array<int, 2> commands{};
    std::array<int, 2> answers{};
    if (pipe2(commands.data(), O_CLOEXEC) != 0 || pipe2(answers.data(), O_CLOEXEC) != 0 ||
        (process_ = fork()) < 0)
        throw std::runtime_error("cannot start " + chromium.string());
    if (process_ == 0) become_chromium(chromium, profile_, commands[0], answers[1]);
    close(commands[0]);
    close(answers[1]);
    commands_ = commands[1];
    answers_ = answers[0];
    try {
        const nlohmann::json target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
        session_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
        for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
        emulate(1280, false);
    } catch (...) {
        stop();
        throw;
    }
}

Browser::~Browser() {
    stop();
}

// Chromium's other processes are in its group.
void Browser::stop() {
    kill(-process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    close(commands_);
    close(answers_);
}

nlohmann::json Browser::receive() {
    while (unread_.find('\0') == std::string::npos) {
        std::array<char, 65536> bytes{};
        pollfd waiting{answers_, POLLIN};
        const ssize_t count =
            poll(&waiting, 1, patience_ms) > 0 ? read(answers_, bytes.data(), bytes.size()) : 0;
        if (count <= 0) throw std::runtime_error("Chromium does not answer: " + read_bytes(profile_ / "log"));
        unread_.append(bytes.data(), static_cast<std::size_t>(count));
    }
    const std::size_t end = unread_.find('\0');
    nlohmann::json message = nlohmann::json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);

    const std::string event = message.value("method", "");
    nlohmann::json& params = message["params"];
    if (event == "Page.loadEventFired") loaded_ = true;
    if (event == "Runtime.exceptionThrown" ||
        (event == "Log.entryAdded" && params["entry"]["level"] == "error") ||
        (event == "Network.requestWillBeSent" && params["type"] != "Document"))
        complaints_.push_back(params.dump());
    return message;
}

nlohmann::json Browser::call(const std::string& method, const nlohmann::json& params) {
    nlohmann::json request{{"id", ++calls_}, {"method", method}, {"params", params}};
    if (!session_.empty()) request["sessionId"] = session_;
    const std::string bytes = request.dump() + '\0';
    if (write(commands_, bytes.data(), bytes.size()) != std::ssize(bytes))
        throw std::runtime_error("Chromium has ended: " + read_bytes(profile_ / "log"));
    nlohmann::json answer = receive();
    while (answer["id"] != calls_) answer = receive();
    if (answer.contains("error")) throw std::runtime_error(method + ": " + answer["error"].dump());
    return answer["result"];
}

nlohmann::json Browser::evaluate(const std::string& expression) {
    nlohmann::json result = call(
        "Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
    if (result.contains("exceptionDetails"))
        throw std::runtime_error(expression + ": " + result["exceptionDetails"].dump());
    return result["result"]["value"];
}

std::vector<std::string> Browser::texts(const std::string& selector) {
    return evaluate(fmt::format("Array.from(document.querySelectorAll({}), (node) => node.textContent)",
                                nlohmann::json(selector).dump()));
}

void Browser::await_drawing() {
    evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

void Browser::emulate(int width_px, bool dark) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", width_px}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
    const nlohmann::json scheme{{"name", "prefers-color-scheme"}, {"value", dark ? "dark" : "light"}};
    call("Emulation.setEmulatedMedia", {{"features", nlohmann::json::array({scheme})}});
    await_drawing();
}

void Browser::open(const std::filesystem::path& file) {
    loaded_ = false;
    call("Page.navigate", {{"url", "file://" + file.string()}});
    while (!loaded_) receive();
    await_drawing();
}

void Browser::click(const std::string& selector) {
    const nlohmann::json middle = evaluate(fmt::format(R"js({{
        const node = document.querySelector({});
        node.scrollIntoView({{block: "nearest", inline: "nearest"}});
        if (node.getBoundingClientRect().top < 100) scrollBy(0, -100);  // from under the navigation bar
        const box = node.getBoundingClientRect();
        [box.x + box.width / 2, box.y + box.height / 2];
    }})js",
                                                       nlohmann::json(selector).dump()));
    for (const char* type : {"mousePressed", "mouseReleased"})
        call("Input.dispatchMouseEvent",
             {{"type", type}, {"x", middle[0]}, {"y", middle[1]}, {"button", "left"}, {"clickCount", 1}});
    await_drawing();
}

void Browser::press(const std::string& key, int key_code, const std::string& text) {
    for (const char* type : {"keyDown", "keyUp"})
        call("Input.dispatchKeyEvent",
             {{"type", type}, {"key", key}, {"windowsVirtualKeyCode", key_code}, {"text", text}});
    await_drawing();
}

void Browser::type(const std::string& text) {
    call("Input.insertText", {{"text", text}});
    await_drawing();
}

}  // namespace warptune::testing
