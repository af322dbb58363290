// Reads a launch's block and grid from the numbers in the function that makes it.
#pragma once

#include "tuner/patch/launch_sites.hpp"

namespace warptune::patch {

class SiteNumbers {
public:
    // A variable counts only if nothing but this launch uses it.
    explicit SiteNumbers(const LaunchSite& site);

    // The literal that gives the block's threads along an axis. Its token is no_token where that is 1 by
    // default.
    std::optional<std::pair<std::size_t, unsigned>> block(std::size_t axis) const;

    // New texts for tokens that give the axis `threads` a block, if its grid is then as many blocks as cover
    // the kernel's argument `bound`, as it is now.
    std::optional<std::map<std::size_t, std::string>> resized(std::size_t axis, std::size_t bound,
                                                              unsigned threads) const;

private:
    struct Definition {
        std::size_t name = 0;
        std::vector<TokenRange> values;
    };

    std::vector<TokenRange> split(TokenRange range) const;
    std::optional<Definition> definition_of(Symbol name) const;
    std::optional<TokenRange> component(TokenRange shape, std::size_t axis,
                                        std::vector<Definition>& used) const;
    std::optional<std::size_t> literal(TokenRange value, std::vector<Definition>& used) const;
    bool is_only_for_site(const std::vector<Definition>& used) const;
    bool stays_until_launch(TokenRange value) const;

    const LaunchSite& site_;
    TokenSpan tokens_;
    TokenRange function_;
    std::vector<TokenRange> shape_;
};

}  // namespace warptune::patch
