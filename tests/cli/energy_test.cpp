// Energy a launch, and the winner for it. The joules are simulated, and the Jetsons are files.
#include "tests/cli/tuning_test.hpp"
#include "tuner/device/meter.hpp"

namespace warptune::testing {
namespace {

class EnergyTuning : public TuningTest {
protected:
    // A load is 32 sectors, which the test driver prices at 256 mJ. Mode 1 is the fastest, and mode 2 spends
    // a little longer on far fewer loads.
    void SetUp() override {
        environment["WARPTUNE_LIBNVML"] = WARPTUNE_TEST_DRIVER;
        write_problem(R"(
__global__ void k(const volatile float* in, float* out) {
#pragma unroll 1
    for (int r = 0; r < (MODE == 0 ? 200 : MODE == 1 ? 100 : 25); r++) in[threadIdx.x * 32];
#pragma unroll 1
    for (int r = 0; r < (MODE == 2 ? 2800 : 0); r++) __syncwarp();
    out[threadIdx.x] += 1;
})",
                      "params = { MODE = [0, 1, 2] }\nlaunch = { grid = [1], block = [32] }\n[args]\n"
                      "in = { shape = [1024], fill = 1 }\nout = { shape = [32], fill = 0 }");
    }

    nlohmann::json mode_for(const std::string& objective, const std::string& database = "warptune.db") const {
        return json({"query", "p", "--objective", objective, "--db", database})["config"]["MODE"];
    }
};

TEST_F(EnergyTuning, TheWinnerForEnergyStandsBesideTheFastestAndIsServedOnlyOnRequest) {
    // One reading that fails costs nothing.
    environment["WARPTUNE_TEST_CUE"] = "nvmlDeviceGetFieldValues:60:error=3";
    const nlohmann::json result = tune({"--budget", "all", "--objective", "energy"});
    EXPECT_EQ(result["best"]["config"]["MODE"], 1);
    ASSERT_EQ(result["best_energy"]["config"]["MODE"], 2) << result.dump(1);
    // Neither the flush nor restoring `out` counts.
    for (const auto& [key, loads] : {std::pair{"original", 200}, {"best", 100}, {"best_energy", 25}}) {
        const nlohmann::json& figures = result[key];
        EXPECT_NEAR(figures["energy_j"].get<double>(), 0.256 * loads + 0.5, 0.05 * loads + 1) << key;
        EXPECT_LT(figures["energy_interval_j"][0], figures["energy_j"]);
        EXPECT_GT(figures["energy_interval_j"][1], figures["energy_j"]);
    }
    EXPECT_EQ(json({"query", "p"})["energy_j"], result["best"]["energy_j"]);
    EXPECT_EQ(mode_for("time"), 1);
    EXPECT_THAT(run({"export", "p", "-o", "-"}).out, HasSubstr("MODE=1"));
    EXPECT_THAT(run({"export", "p", "--objective", "energy", "-o", "-"}).out,
                AllOf(HasSubstr("MODE=2"), HasSubstr("CHOSEN FOR ENERGY")));
    EXPECT_THAT(run({"export", "p", "--objective", "energy", "--all", "-o", "-"}).out, HasSubstr("MODE=2"));
    EXPECT_THAT(refusal({"query", "p", "--objective", "energy", "--relaid"}), HasSubstr("never re-laid"));

    // A short run spends nothing on energy, and keeps that winner.
    const nlohmann::json again = tune({"--budget", "3s"});
    EXPECT_EQ(again["energy_s"], 0);
    EXPECT_EQ(again["best"]["energy_j"], nullptr);
    EXPECT_THAT(again["why_no_energy"].get<std::string>(), HasSubstr("--energy"));
    EXPECT_EQ(mode_for("energy"), 2);
    json({"db", "merge", "warptune.db", "--db", "copy.db"});
    json({"db", "prune", "--losers", "--db", "copy.db"});
    EXPECT_EQ(mode_for("energy", "copy.db"), 2);
    EXPECT_EQ(json({"db", "list", "--db", "copy.db"})[0]["measurements"], 2);
    EXPECT_EQ(json({"db", "prune", "p", "--db", "copy.db"})["removed"]["winners"], 2);

    scratch.write("k.cu",
                  "__global__ void k(const volatile float* in, float* out) { out[threadIdx.x] += 2; }");
    tune({"--budget", "1"});
    EXPECT_THAT(refusal({"query", "p", "--objective", "energy"}), HasSubstr("no winner for energy"));
    const Finished reported = run({"report", "p", "-o", "p.html"});
    EXPECT_EQ(reported.status, 0) << reported.err;
}

TEST_F(EnergyTuning, SaysWhyThereIsNoMeter) {
    environment["WARPTUNE_TEST_DEVICES"] = "3";
    EXPECT_THAT(refusal({"tune", "p.toml", "--objective", "energy", "--device", "1"}),
                AllOf(HasSubstr("needs a meter"), HasSubstr("no card with this GPU's UUID")));
    const Finished tuned = run({"tune", "p.toml", "--budget", "all", "--energy", "--device", "2"});
    EXPECT_EQ(tuned.status, 0);
    EXPECT_THAT(tuned.out, HasSubstr("there is no meter: NVML does not give this GPU's present power"));
    EXPECT_THAT(refusal({"query", "p", "--objective", "energy"}), HasSubstr("no winner for energy"));
    EXPECT_THAT(refusal({"query", "p", "--objective", "watts"}), HasSubstr("time or energy"));
}

class JetsonRails : public ::testing::Test {
protected:
    using Channels = std::vector<std::pair<std::string, int>>;  // a label and its milliwatts

    void write_iio(const std::string& at, const Channels& channels) const {
        const std::string folder = "sys/bus/i2c/drivers/ina3221x/" + at;
        for (std::size_t k = 0; k < channels.size(); k++) {
            board.write(fmt::format("{}/rail_name_{}", folder, k), channels[k].first + "\n");
            board.write(fmt::format("{}/in_power{}_input", folder, k),
                        fmt::format("{}\n", channels[k].second));
        }
        board.write("sys/bus/i2c/drivers/ina3221x/uevent", "");
    }

    void write_hwmon(const std::string& at, const Channels& channels) const {
        const std::string folder = "sys/bus/i2c/drivers/ina3221/" + at;
        for (std::size_t k = 0; k < channels.size(); k++) {
            board.write(fmt::format("{}/in{}_label", folder, k + 1), channels[k].first + "\n");
            board.write(fmt::format("{}/in{}_input", folder, k + 1), "5000\n");
            board.write(fmt::format("{}/curr{}_input", folder, k + 1),
                        fmt::format("{}\n", channels[k].second / 5));
        }
        board.write(folder + "/in7_label", "sum of shunt voltages\n");
        board.write(folder + "/curr4_input", "9999\n");
    }

    void expect_meter(const std::string& rails, double watts) const {
        const std::unique_ptr<Meter> meter = open_jetson_rails(board.folder());
        EXPECT_THAT(meter->name(), ::testing::EndsWith(rails));
        const Stopwatch clock;
        const MeterReading first = meter->read_after(clock, 0), last = meter->read_after(clock, 0.03);
        EXPECT_GE(last.at_s - first.at_s, 0.03);
        EXPECT_NEAR((last.joules - first.joules) / (last.at_s - first.at_s), watts, 1e-6);
    }

    Scratch board;
};

TEST_F(JetsonRails, Nano) {
    write_iio("6-0040/iio:device0", {{"POM_5V_IN", 4200}, {"POM_5V_GPU", 1800}, {"POM_5V_CPU", 500}});
    expect_meter("rail POM_5V_IN", 4.2);
}

TEST_F(JetsonRails, Tx2) {
    write_iio("0-0040/iio:device0", {{"VDD_SYS_GPU", 3000}, {"VDD_SYS_SOC", 900}, {"VDD_4V0_WIFI", 20}});
    write_iio("0-0041/iio_device", {{"VDD_IN", 8500}, {"VDD_SYS_CPU", 700}, {"VDD_SYS_DDR", 1900}});
    expect_meter("rail VDD_IN", 8.5);
}

TEST_F(JetsonRails, AgxXavier) {
    write_iio("1-0040/iio:device0", {{"GPU", 9000}, {"CPU", 1000}, {"SOC", 3000}});
    write_iio("1-0041/iio:device1", {{"CV", 0}, {"VDDRQ", 2000}, {"SYS5V", 2500}});
    expect_meter("rails CPU + CV + GPU + SOC + SYS5V + VDDRQ", 17.5);
}

TEST_F(JetsonRails, XavierNxAndTheSmallOrins) {
    write_hwmon("7-0040/hwmon/hwmon4", {{"VDD_IN", 11000}, {"VDD_CPU_GPU_CV", 5000}, {"VDD_SOC", 2500}});
    expect_meter("rail VDD_IN", 11);
}

TEST_F(JetsonRails, AgxOrin) {
    write_hwmon("1-0040/hwmon/hwmon1", {{"VDD_GPU_SOC", 20000}, {"VDD_CPU_CV", 2000}, {"VIN_SYS_5V0", 7500}});
    write_hwmon("1-0041/hwmon/hwmon2", {{"NC", 50}, {"VDDQ_VDD2_1V8AO", 2500}, {"NC", 50}});
    expect_meter("rails VDD_CPU_CV + VDD_GPU_SOC + VIN_SYS_5V0", 29.5);
}

TEST_F(JetsonRails, XavierNxByItsManual) {
    write_iio("7-0040/iio:device0", {{"5V_IN", 9000}, {"VDD_CPU_GPU", 4000}, {"VDD_SOC", 2000}});
    expect_meter("rail 5V_IN", 9);
}

TEST_F(JetsonRails, Thor) {
    write_hwmon("2-0040/hwmon/hwmon4",
                {{"VDD_GPU", 40000}, {"VDD_CPU_SOC_MSS", 15000}, {"VIN_SYS_5V0", 9000}});
    expect_meter("rails VDD_CPU_SOC_MSS + VDD_GPU + VIN_SYS_5V0", 64);
}

TEST_F(JetsonRails, SayWhyTheyAreNoMeter) {
    const auto expect_refused = [&](const char* why) {
        EXPECT_THAT([&] { open_jetson_rails(board.folder()); },
                    ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(why)));
    };
    expect_refused("no INA3221");
    write_hwmon("1-0040/hwmon/hwmon1", {{"VDD_IN", 0}});
    expect_refused("read 0");
    board.write("sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1/curr1_input", "");
    expect_refused("curr1_input gives no number");
}

}  // namespace
}  // namespace warptune::testing
