// Compiling is batched, done once for each source, and kept on disk within a bound.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"
#include "tuner/compile/builder.hpp"
#include "tuner/compile/nvrtc.hpp"

namespace warptune::testing {
namespace {

class CountingCompiler final : public Compiler {
public:
    const CompilerInfo& info() override { return real_->info(); }
    Binary compile(const CompileRequest& request) override {
        programs++;
        return real_->compile(request);
    }

    int programs = 0;

private:
    std::unique_ptr<Compiler> real_ = open_nvrtc();
};

class CompileCache : public ::testing::Test {
protected:
    std::vector<Kernel> build(const std::vector<std::string>& values) {
        const SourceFiles files(scratch.write("k.cu", "__global__ void k(int* out) { *out = VALUE; }"), {});
        std::vector<KernelSource> sources;
        sources.reserve(values.size());
        for (const std::string& value : values)
            sources.push_back({extract(files, {{"k"}, {{"VALUE", value}}, 90, 13000}), "k"});
        DiskCache cache(scratch / "cache", default_cache_bytes);
        return Builder(compiler, cache, 90, {}).build(sources);
    }

    Scratch scratch;
    CountingCompiler compiler;
};

TEST_F(CompileCache, ABatchIsOneProgramAndIsFoundAgainOnDisk) {
    const std::vector<Kernel> kernels = build({"1", "2", "1", "1 + 1"});
    EXPECT_EQ(compiler.programs, 1);
    EXPECT_EQ(kernels[0].entry.symbol, kernels[2].entry.symbol);
    EXPECT_EQ(kernels[1].code_hash, kernels[3].code_hash);
    EXPECT_NE(kernels[0].code_hash, kernels[1].code_hash);
    EXPECT_EQ(build({"2"}).front().module->image, kernels[1].module->image);
    EXPECT_EQ(compiler.programs, 1);
}

TEST_F(CompileCache, ABrokenVariantCostsOnlyItself) {
    const std::vector<Kernel> kernels = build({"1", "nonsense", "3"});
    EXPECT_EQ(kernels[0].status, Status::ok);
    EXPECT_EQ(kernels[1].status, Status::compile_error);
    EXPECT_EQ(kernels[2].status, Status::ok);
}

TEST_F(CompileCache, DamagedFilesAreCompiledAgain) {
    const std::string image = build({"1"}).front().module->image;
    const std::filesystem::path file = *std::filesystem::directory_iterator(scratch / "cache");
    const std::string whole = read_bytes(file);
    std::string flipped = whole;
    flipped[whole.size() - 20] ^= 1;
    int programs = 1;
    for (const std::string& damaged :
         {whole.substr(0, whole.size() - 1), flipped, std::string(), std::string(whole.size(), '\0')}) {
        scratch.write("cache/" + file.filename().string(), damaged);
        EXPECT_EQ(build({"1"}).front().module->image, image);
        EXPECT_EQ(compiler.programs, ++programs);
    }
    build({"1"});
    EXPECT_EQ(compiler.programs, programs) << "the file was mended";
}

TEST_F(CompileCache, OneThatCannotBeWrittenIsDoneWithout) {
    scratch.write("cache", "a file, where the folder should be");
    EXPECT_EQ(build({"1"}).front().status, Status::ok);
}

TEST_F(CompileCache, StaysWithinItsBoundAndTouchesNothingElse) {
    scratch.write("cache/notes.txt", std::string(50000, 'x'));
    {
        DiskCache cache(scratch / "cache", 10000);
        for (int k = 0; k < 100; k++)
            cache.put({fmt::format("a{}", k), fmt::format("b{}", k)}, fmt::format("{:1000}", k));
    }
    const DiskCache cache(scratch / "cache", 10000);
    int kept = 0;
    for (int k = 0; k < 100; k++)
        kept += cache.get(fmt::format("a{}", k)) && cache.get(fmt::format("b{}", k));
    EXPECT_GE(kept, 1);
    EXPECT_LE(kept, 10);
    EXPECT_FALSE(cache.get("a0"));
    EXPECT_TRUE(std::filesystem::exists(scratch / "cache/notes.txt"));
}

}  // namespace
}  // namespace warptune::testing
